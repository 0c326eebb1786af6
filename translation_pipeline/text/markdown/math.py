"""Tells math from prices, variables and prose between the same delimiters, and finds the formulas that are no block."""

import re
from collections.abc import Iterator

from translation_pipeline.text.protect.spans import Span
from translation_pipeline.text.segment.passage import UNSPACED, opens_line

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
_AFTER_FORMULA = re.compile(r",?[ \t]*+(?=[\r\n]|[.]|\Z)(\s*+)")
_BLOCK_START = re.compile(r"\n[ \t]*+(?:(?:[-+*#]|\d+[.)])[ \t]|>|[-=]+[ \t]*\n)")
_UNFINISHED_LINE = re.compile(r"[ \t]*+[^#|>\s].*(?:[^\W\d_]|[,$)])")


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


def formulas_within_sentences(text: str, formulas: list[Span]) -> Iterator[range]:
    """Display math with the start of a sentence before it and more of it after, and the line breaks around it."""
    position, is_open = 0, False
    for formula, after in ((one, _AFTER_FORMULA.match(text, one.end)) for one in formulas):
        before = text[position : formula.start].rstrip() if after else ""
        if not after or text.find("\n", start := position + len(before), formula.start) < 0:
            continue
        line = before.rpartition("\n")[2]
        is_open = is_open and line == before and ". " not in line
        runs_on = text[after.end() : after.end() + 1].islower()
        position = after.end() if runs_on else after.start(1)
        is_table = text.startswith(r"\begin{tab", formula.start)  # its words must be reported as untranslated
        is_within = (runs_on or is_open) and not is_table and bool(_UNFINISHED_LINE.fullmatch(line))
        if is_within:
            yield range(start, position)
        is_open = is_within and runs_on


def formulas_like_blocks(text: str, formulas: list[Span]) -> Iterator[range]:
    """Those that open within a line, and have a later line that Markdown would read as a list item or a quote."""
    for one in formulas:
        if _BLOCK_START.search(text, one.start, one.end) and not opens_line(text, one.start):
            yield one.where
