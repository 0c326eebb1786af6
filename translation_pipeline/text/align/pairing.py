"""Pairs the lines of a source with those of its translation, which may join, divide, lack or add some."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

from translation_pipeline import languages
from translation_pipeline.text.align.layout import Layout, Line
from translation_pipeline.text.segment.sentences import STOPS, ends_sentence

Pair = tuple[range, range]  # of lines; one of them may be empty
_ANCHOR = re.compile(r"\d+|[A-Za-z][A-Za-z\d_]+")
_SENTENCE = re.compile(rf"[{STOPS}](?:(?<=[^.!?])|\s)\W*\w")
# Costs, as negative log odds.
_UNPAIRED, _JOIN, _OTHER_MARKER, _LOST_ANCHOR, _OTHER_SENTENCES = 7.0, 2.5, 3.0, 1.0, 0.7
_VARIANCE = 10  # of a translation's size, for each character of its source
_BAND, _MOST_JOINED, _MOST_STEPS = 8, 40, 300_000


@dataclass(frozen=True, slots=True)
class _Run:
    """Lines that stay together."""

    lines: range
    size: float
    sentences: int
    anchors: frozenset[str]  # numbers, code and words that both texts have
    marker: str

    def __add__(self, other: "_Run") -> "_Run":
        lines, sentences = range(self.lines.start, other.lines.stop), self.sentences + other.sentences
        return _Run(lines, self.size + other.size, sentences, self.anchors | other.anchors, self.marker)


def pair_lines(source: Layout, translation: Layout, is_loose: bool) -> list[Pair]:
    """In order, and every line of both is in one pair."""
    ours, theirs = (_groups(one, is_loose) for one in (source, translation))
    if [source.lines[one.start].marker for one in ours] == [translation.lines[one.start].marker for one in theirs]:
        return list(zip(ours, theirs, strict=True))
    anchors = [[_anchors(line) for line in one.lines] for one in (source, translation)]
    shared = frozenset[str]().union(*anchors[0]) & frozenset[str]().union(*anchors[1])
    sides = zip((source, translation), (ours, theirs), anchors, strict=True)
    first, second = ([_run(layout, group, own, shared) for group in groups] for layout, groups, own in sides)
    return _cheapest(first, second) or [(range(len(source.lines)), range(len(translation.lines)))]


def _groups(layout: Layout, is_loose: bool) -> list[range]:
    """A sentence that goes on after a formula is one group, since its words may change sides."""
    groups: list[range] = []
    for index, line in enumerate(layout.lines):
        before = layout.lines[index - 1]
        between = layout.text[before.where.stop : line.where.start] if index and is_loose else ""
        goes_on = ("$" in between or "\\" in between) and not line.marker and not ends_sentence(before.prose)
        groups.append(range(groups.pop().start if goes_on else index, index + 1))
    return groups


def _anchors(line: Line) -> frozenset[str]:
    return frozenset(_ANCHOR.findall(" ".join([line.prose, *(one.text for one in line.atoms)])))


def _run(layout: Layout, group: range, anchors: list[frozenset[str]], shared: frozenset[str]) -> _Run:
    def of_line(index: int) -> _Run:
        line = layout.lines[index]
        size = languages.size(line.prose, layout.document.options.source_lang)
        sentences = len(_SENTENCE.findall(line.prose)) + 1
        return _Run(range(index, index + 1), size, sentences, anchors[index] & shared, line.marker)

    return reduce(_Run.__add__, map(of_line, group))


def _cheapest(ours: list[_Run], theirs: list[_Run]) -> list[Pair] | None:
    """Gale and Church's dynamic programme, near the diagonal. None if that would take too long."""
    surplus, fewer = len(theirs) - len(ours), max(min(len(ours), len(theirs)), 1)
    most = min(4 + 2 * abs(surplus) // fewer, _MOST_JOINED)
    if len(ours) * (abs(surplus) + 2 * _BAND) * most > _MOST_STEPS:
        return None
    our_joins, their_joins = ([list(_joins(side, at, most)) for at in range(len(side) + 1)] for side in (ours, theirs))
    best: dict[tuple[int, int], tuple[float, int, int]] = {(0, 0): (0, 0, 0)}  # the cost, and the step before
    for i in range(len(ours) + 1):
        for j in range(max(i + min(surplus, 0) - _BAND, 0), min(i + max(surplus, 0) + _BAND, len(theirs)) + 1):
            if (i, j) not in best:
                continue
            steps = [(1, 0, _UNPAIRED)] * (i < len(ours)) + [(0, 1, _UNPAIRED)] * (j < len(theirs))
            for a, one in enumerate(our_joins[i], 1):
                for b, other in enumerate(their_joins[j][: None if a == 1 else 1], 1):
                    steps.append((a, b, _cost(one, other) + _JOIN * (a + b - 2)))
            for a, b, cost in steps:
                step = best[i, j][0] + cost, i, j
                best[i + a, j + b] = min(step, best.get((i + a, j + b), step))
    pairs, (i, j) = [], (len(ours), len(theirs))
    while i or j:
        _, a, b = best[i, j]
        pairs.append((_lines(ours, a, i), _lines(theirs, b, j)))
        i, j = a, b
    return pairs[::-1]


def _joins(runs: list[_Run], start: int, most: int) -> Iterator[_Run]:
    """One run, then it and the next, and so on. An item or a heading is never part of the line before it."""
    joined = None
    for run in runs[start : start + most]:
        if joined and (run.marker or joined.marker in ("heading", "table cell")):
            return
        yield (joined := joined + run if joined else run)


def _cost(one: _Run, other: _Run) -> float:
    length = (one.size - other.size) ** 2 / (_VARIANCE * (one.size + other.size) + 100)
    unlike = _LOST_ANCHOR * min(len(one.anchors ^ other.anchors), 4) + _OTHER_MARKER * (one.marker != other.marker)
    # Alone, no length makes a pair dearer than leaving both lines unpaired: the checks say what is wrong with it.
    return min(length + _OTHER_SENTENCES * abs(one.sentences - other.sentences), 1.3 * _UNPAIRED) + unlike


def _lines(runs: list[_Run], start: int, stop: int) -> range:
    return range(runs[start].lines.start, runs[stop - 1].lines.stop) if start < stop else range(0)
