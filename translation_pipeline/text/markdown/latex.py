"""The display math that belongs to a sentence, though it has lines of its own."""

import re
from collections.abc import Iterator

from translation_pipeline.text.markdown.literal import opens_line
from translation_pipeline.text.protect.spans import Span

_AFTER = re.compile(r",?[ \t]*+(?=[\r\n]|[.]|\Z)(\s*+)")
_BLOCK_START = re.compile(r"\n[ \t]*+(?:(?:[-+*#]|\d+[.)])[ \t]|>|[-=]+[ \t]*\n)")
_UNFINISHED_LINE = re.compile(r"[ \t]*+[^#|>\s].*(?:[^\W\d_]|[,$)])")


def formulas_within_sentences(text: str, formulas: list[Span]) -> Iterator[range]:
    """Those with the start of a sentence before them and more of it after. Includes the line breaks around them."""
    position, is_open = 0, False
    for formula, after in ((one, _AFTER.match(text, one.end)) for one in formulas):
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
