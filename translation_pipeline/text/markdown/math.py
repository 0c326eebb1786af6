"""Tells math from prices, variables and prose that stand between the same delimiters."""

import re

from translation_pipeline.text.segment.passage import UNSPACED

PROSE_ENVIRONMENT = r"""\{(?:document|abstract|itemize|enumerate|description|quote|quotation|verse|center|flushleft
    |flushright|figure|table|frame|proof|theorem|lemma|corollary|proposition|definition|remark|example|exercise|problem
    |question|solution|answer|claim|conjecture|note|acknowledge?ments?)\*?\}"""
_DOLLARS = re.compile(r"(?<![\d$])\$((?:[^$\\`\r\n]|\\.|\r?\n(?!\s*\n)){1,2000}+)\$(?!\d|<<)")
_TEX = re.compile(r"\\[A-Za-z]|[_^]\{|\^")
_WORDS = re.compile(rf"(?<![^\s])[^\W\d_]{{2,}}[.,;:!?]?(?!\S)|[{UNSPACED}]")
_LONG_WORD = re.compile(rf"[^\W\d_]{{3}}|[{UNSPACED}]")
_OPERATOR = re.compile(r"[=+_<>]")
_UNFINISHED = re.compile(r"(?<![\^_])[-–=+*/:(\[~]$")
_ANY_COMMAND = re.compile(r"\\[A-Za-z]{2}")
_RELATION = re.compile(r"[A-Za-z].*[=<>]|[=<>].*[A-Za-z]")
_PROSE = re.compile(rf"(?<![\\\w{{])[A-Za-z]{{2,}},? [A-Za-z]{{2}}|[{UNSPACED}]|^[\w./]+ -")
_WORD = re.compile(r"(?<![\\\w{])[A-Za-z]{5}")
# Such as `$1 $`, and `$n-$polygon`.
_ONE_SYMBOL = re.compile(r"\$(?: ?(?:\d+|[a-z]) ?\$(?![A-Za-z\d{])|[a-z\d]-\$(?:[a-z]{3}|[^ -~]))")
_NAME = re.compile(r"[A-Za-z{]")
_SHELL_NAME = re.compile(r"[A-Z]{3}|\{")


def dollar_math_end(text: str, start: int) -> int | None:
    """The end of the `$…$` formula that starts there. `$5 and $6`, `$5-$6` and `$HOME/$USER` hold none."""
    found = _DOLLARS.match(text, start)
    if not found or "<<" in (body := found[1]):
        return None
    if _ONE_SYMBOL.match(text, start):
        return found.end()
    padded = body[0].isspace()
    if (padded or body[-1].isspace()) and _is_equation(body.strip(), padded and body[-1].isspace()):
        return found.end()
    if padded != body[-1].isspace():
        return None
    if _NAME.match(text, found.end()) and (_UNFINISHED.search(body[-2:]) or body[-1] == "," or _SHELL_NAME.match(body)):
        return None
    may_be_price = padded or body[0].isdigit() or body[0] == "."
    return None if may_be_price and _reads_as_prose(body.strip()) else found.end()


def _is_equation(body: str, is_evenly_padded: bool) -> bool:
    """It has a command, or a relation between letters, and no two words in a row. A price is not padded evenly."""
    is_math = _ANY_COMMAND.search(body) or (_RELATION.search(body) and not body[0].isdigit())
    has_word = not is_evenly_padded and _WORD.search(body)
    return bool(is_math) and not (_PROSE.search(body) or has_word or _UNFINISHED.search(body[-2:]))


def _reads_as_prose(body: str) -> bool:
    if _UNFINISHED.search(body[-2:]):
        return True
    words = [] if _TEX.search(body) else _WORDS.findall(body)
    return any(map(_LONG_WORD.search, words)) or bool(words and body[-1].isdigit() and not _OPERATOR.search(body))


def is_math(body: str) -> bool:
    r"""Whether what stands in `\[…\]` or `\(…\)` is math. Markdown also writes plain brackets that way."""
    return bool(_TEX.search(body) or _OPERATOR.search(body)) or not _LONG_WORD.search(body)
