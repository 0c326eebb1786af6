"""Tells math from prices and from escaped brackets."""

import re

from translation_pipeline.text.passage import UNSPACED

_DOLLARS = re.compile(r"(?<![\d$])\$((?:[^$\\`\r\n]|\\.|\r?\n(?!\s*\n)){1,2000}+)\$(?!\d|<<)")
_TEX = re.compile(r"\\[A-Za-z]|[_^]\{|\^")
_WORDS = re.compile(rf"(?<![^\s])[^\W\d_]{{2,}}[.,;:!?]?(?!\S)|[{UNSPACED}]")
_LONG_WORD = re.compile(rf"[^\W\d_]{{3}}|[{UNSPACED}]")
_OPERATOR = re.compile(r"[=+_<>]")
_UNFINISHED = re.compile(r"(?<![\^_])[-–=+*/:(\[~]$")
_NAME = re.compile(r"[A-Za-z{]")
_SHELL_NAME = re.compile(r"[A-Z]{3}|\{")


def dollar_math_end(text: str, start: int) -> int | None:
    """The end of the `$…$` formula that starts there. `$5 and $6`, `$5-$6` and `$HOME/$USER` hold none."""
    found = _DOLLARS.match(text, start)
    if not found or "<<" in (body := found[1]):
        return None
    padded = body[0].isspace()
    if padded != body[-1].isspace():
        return None
    if _NAME.match(text, found.end()) and (_UNFINISHED.search(body[-2:]) or body[-1] == "," or _SHELL_NAME.match(body)):
        return None
    may_be_price = padded or body[0].isdigit() or body[0] == "."
    return None if may_be_price and _reads_as_prose(body.strip()) else found.end()


def _reads_as_prose(body: str) -> bool:
    if _UNFINISHED.search(body[-2:]):
        return True
    words = [] if _TEX.search(body) else _WORDS.findall(body)
    return any(map(_LONG_WORD.search, words)) or bool(words and body[-1].isdigit() and not _OPERATOR.search(body))


def is_formula(body: str) -> bool:
    r"""Whether what stands in `\[…\]` or `\(…\)` is math. Markdown also writes plain brackets that way."""
    return bool(_TEX.search(body) or _OPERATOR.search(body)) or not _LONG_WORD.search(body)
