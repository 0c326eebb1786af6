"""Tells a line break that only wraps a sentence from one that means something, as in verse or a worked answer."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from translation_pipeline.text.function_words import LEADING_WORDS, any_of
from translation_pipeline.text.protect.spans import Kind, Role, Span
from translation_pipeline.text.segment.passage import NEWLINE, UNSPACED, BlockType, Passage
from translation_pipeline.text.segment.sentences import ends_sentence

_NEWLINE = re.compile(f"({NEWLINE})")
LINE_END = re.compile(r"(?:(?<![ \t])[ \t]++)?([\r\n])\s*+")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_NEEDS_MORE = re.compile(rf"\b(?:{any_of(LEADING_WORDS)}|(?:Mr|Ms|Mrs|Dr)\.)$")
_OWN_LINE = re.compile(r"(?:[-+*•>|]|#+|\(?\w{1,2}[.)]|[A-Z][\w ]{0,20}:)\s|[A-Z]\w{0,20}:$|[-=_*]{3}")
_EQUATION = re.compile(r"[^\s=≈`<\[]*+(?: (?![a-z]{2})[^\s=≈`<\[]++)*+ ?[=≈]")
_OPENERS = "\"'“‘(*_["
_FOLDED = (BlockType.PLAIN_VALUE, BlockType.FLOW_VALUE, BlockType.SINGLE_QUOTED, BlockType.DOUBLE_QUOTED)
_LONG_LINE = 40
_USUAL_WIDTHS = range(60, 101)


class LineEnds:
    def __init__(self, passage: Passage) -> None:
        self._view = passage.view
        parts = _NEWLINE.split(passage.view)
        lines, ends = parts[::2], list(accumulate(map(len, parts)))[::2]
        wraps = [True] * len(lines) if passage.block_type in _FOLDED else _wraps([line.strip() for line in lines])
        self._wrapped = {
            end
            for end, wrap, (line, following) in zip(ends, wraps, pairwise(lines), strict=False)
            if wrap and line.strip() and following.strip() and not line.endswith(("  ", "\\"))
        }

    def spans(self, start: int, end: int) -> Iterator[Span]:
        for found in LINE_END.finditer(self._view, start, end):
            span = Span(*found.span(), Role.BREAK, Kind.LINE_END)
            if found.start(1) in self._wrapped:
                unspaced = _UNSPACED.match(self._view, span.start - 1) and _UNSPACED.match(self._view, span.end)
                span.role, span.substitute = Role.SPELLING, "" if unspaced else " "
            yield span


def _wraps(lines: list[str]) -> list[bool]:
    """For each line but the last, whether the next one goes on with it."""
    pairs = list(pairwise(lines))
    width = max(map(_width, lines))
    if _is_capitalised_verse(lines, width):
        return [False] * len(pairs)
    allowed = [not _stand_apart(*pair) for pair in pairs]
    full = [_width(line) + _first_word_width(following) >= 0.85 * width for line, following in pairs]
    unfinished = [may and not ends_sentence(line, colon=True) for may, line in zip(allowed, lines, strict=False)]
    runs_on = [may and _runs_on(*pair) for may, pair in zip(unfinished, pairs, strict=True)]
    is_prose = ends_sentence(lines[-1], colon=True)
    # Short lines are verse unless they make a sentence and break off where no punctuation does.
    is_narrow_prose = is_prose and 2 * sum(line[-1:].isalnum() for line in lines) >= len(lines)
    if (all(full) or len(lines) == 2) and any(runs_on) and (width >= _LONG_LINE or is_narrow_prose):
        return allowed
    if all(full) and any(unfinished) and is_prose and width in _USUAL_WIDTHS and "=" not in "".join(lines):
        return allowed
    long_runs_on = [runs and _width(line) >= _LONG_LINE for runs, line in zip(runs_on, lines, strict=False)]
    is_wrapped = any(long_runs_on)
    return [
        runs or (is_wrapped and is_open and is_full)
        for runs, is_open, is_full in zip(long_runs_on, unfinished, full, strict=True)
    ]


def _is_capitalised_verse(lines: list[str], width: int) -> bool:
    if len(lines) < 3 or not all(line.lstrip(_OPENERS)[:1].isupper() for line in lines):
        return False
    return width < _USUAL_WIDTHS.start or 2 * sum(line[-1:].isalnum() for line in lines) < len(lines)


def _stand_apart(line: str, following: str) -> bool:
    has_equation = ("=" in line and "=" in following) or _EQUATION.match(line) or _EQUATION.match(following)
    is_working = bool(has_equation and not _NEEDS_MORE.search(line[-8:])) or ">>" in line
    is_tabular = "\t" in line or "   " in line
    return not line or not following or is_working or is_tabular or bool(_OWN_LINE.match(following))


def _runs_on(line: str, following: str) -> bool:
    first = following.lstrip(_OPENERS)[:1]
    return first.islower() or first == "`" or bool(_NEEDS_MORE.search(line[-8:]))


def _width(line: str) -> int:
    return len(line) if line.isascii() else len(line) + len(_UNSPACED.findall(line))


def _first_word_width(line: str) -> int:
    return 2 if _UNSPACED.match(line) else 1 + len(line.partition(" ")[0])
