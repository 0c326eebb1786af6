"""Prose inside syntax that is masked as a whole: formulas, component tags and ICU messages."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from translation_pipeline.text.markdown.tags import ATTRIBUTES, BRACES, COMPONENT

_MATH_TEXT = re.compile(r"\\(?:text|textrm|textnormal|mbox)\{( *+)([^\W\d_][\w ,.:'’()-]*+)\}")
_LONG_WORD = re.compile(r"[A-Za-z]{4}|[^\W\x00-\x7f]{2}")
_PROSE_ATTRIBUTES = frozenset({"title", "subtitle", "label", "caption", "description", "summary", "header", "heading"})
_BRANCH = rf"\s*+[=\w-]++\s*+(?P<branch>{BRACES})"
ICU_MESSAGE = re.compile(
    rf"\{{\s*+\w++\s*+,\s*+(?:plural|select|selectordinal)\s*+,(?:\s*+offset:\d+)?(?:{_BRANCH})++\s*+\}}"
)
_BRANCHES = re.compile(_BRANCH)
_TEX_ESCAPES = str.maketrans({"\\": r"\backslash ", **{each: "\\" + each for each in "{}$%&#_"}})
_ICU_ESCAPES = str.maketrans("{}#", "｛｝＃")


class Phrase(NamedTuple):
    """Embedded prose, which is translated apart from the sentence around it."""

    where: range
    escapes: dict[int, str] | dict[int, int]  # for the characters that would end it
    patterns: tuple[str, ...] = ()  # of what must be masked in it
    is_delimited: bool = True  # so a whole translation shows where it is
    opening: str | None = None  # of a program, whose comments are the prose: the line of its fence, if any
    source: str = ""  # this and the next are set once it is hidden
    stand_in: str = ""


def formula_words(text: str) -> Iterator[Phrase]:
    r"""A single word with no space beside it, as in `\text{rank}`, is a symbol."""
    for found in _MATH_TEXT.finditer(text) if "\\" in text else ():
        if " " in found[0] and _LONG_WORD.search(found[2]):
            yield Phrase(range(found.start(2), found.start(2) + len(found[2].rstrip())), _TEX_ESCAPES)


def component_titles(text: str) -> Iterator[Phrase]:
    for tag in COMPONENT.finditer(text) if '="' in text or "='" in text else ():
        if " href=" in tag[0] and text[tag.end() : tag.end() + 1].isalnum():
            continue  # a link, whose title is kept as in Markdown
        for attribute in ATTRIBUTES.finditer(text, tag.end("name"), tag.end()):
            if attribute[1] in _PROSE_ATTRIBUTES and attribute[2] and (quote := attribute[2][0]) in "\"'":
                where = range(attribute.start(2) + 1, attribute.end(2) - 1)
                yield Phrase(where, {ord(quote): "&quot;" if quote == '"' else "&#39;"}, (r"&#?\w+;|\{[^{}]*\}+",))


def icu_branches(text: str) -> Iterator[Phrase]:
    for message in ICU_MESSAGE.finditer(text):
        for found in _BRANCHES.finditer(text, message.start() + 1, message.end()):
            where = range(found.start("branch") + 1, found.end("branch") - 1)
            yield Phrase(where, _ICU_ESCAPES, (r"#(?![^{}]*\}\s*(?:\}|[=\w]+\s*\{))|\{\s*\w+\s*(?:,[^{}]*)?\}",))
