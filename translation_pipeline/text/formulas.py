"""Tells math from prices and from escaped brackets."""

import re

from translation_pipeline.text.passage import UNSPACED

_DOLLARS = re.compile(r"(?<![\d$])\$((?:[^$\\`\r\n]|\\.|\r?\n(?!\s*\n)){1,2000}+)\$(?!\d|<<)")
_TEX = re.compile(r"\\[A-Za-z]|[_^]\{|\^")
_WORDS = re.compile(rf"(?<![^\s])[^\W\d_]{{2,}}[.,;:!?]?(?!\S)|[{UNSPACED}]")
_LONG_WORD = re.compile(r"[^\W\d_]{3}")
_OPERATOR = re.compile(r"[=+_<>]")
_UNFINISHED = re.compile(r"(?<![\^_])[-–=+*/:,(\[~]$")
_SHELL_VARIABLE = re.compile(r"[A-Z]{2}|\{")


def dollar_math_end(text: str, start: int) -> int | None:
    """The end of the `$…$` formula that starts there. `$5 and $6`, `$5-$6` and `$HOME/$USER` hold none."""
    found = _DOLLARS.match(text, start)
    if not found or "<<" in (body := found[1]):
        return None
    padded = body[0].isspace()
    if padded != body[-1].isspace() or _UNFINISHED.search(body.rstrip()[-2:]):
        return None
    if _SHELL_VARIABLE.match(body) and _SHELL_VARIABLE.match(text, found.end()):
        return None
    may_be_price = padded or body[0].isdigit() or body[0] == "."
    if may_be_price and not _TEX.search(body) and _WORDS.search(body):
        return None
    return found.end()


def is_formula(body: str) -> bool:
    r"""Whether what stands in `\[…\]` or `\(…\)` is math. Markdown also writes plain brackets that way."""
    return bool(_TEX.search(body) or _OPERATOR.search(body)) or not _LONG_WORD.search(body)
