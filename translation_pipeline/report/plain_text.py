"""Keeps a corpus's text, and its files' names, from being taken for commands or markup."""

import re

# Control characters but for tab and newline, those that reorder a line, and halves of surrogate pairs.
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def printable(text: str) -> str:
    return _UNPRINTABLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


def markdown_text(text: str) -> str:
    """One line that renders as it reads. An image left in it would make the browser fetch an address."""
    return _PUNCTUATION.sub(r"\\\g<0>", printable(" ".join(text.split())))


def markdown_code(name: str) -> str:
    """The same for a name, which should also be legible in the Markdown's source."""
    return markdown_text(name) if "`" in name else f"`{printable(' '.join(name.split()))}`"
