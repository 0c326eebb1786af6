"""Pairs the lines of a source with those of its translation, which may join, divide, lack or add some."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from math import log

from translation_pipeline import languages
from translation_pipeline.text.align.layout import Layout, with_atoms
from translation_pipeline.text.align.order import ANCHOR
from translation_pipeline.text.segment.sentences import ends_sentence, sentence_starts

Pair = tuple[range, range]  # of lines; one of them may be empty
# Costs, as negative log odds.
_UNPAIRED, _JOIN, _OTHER_MARKER, _LOST_ANCHOR, _OTHER_SENTENCES = 7.0, 2.5, 3.0, 1.0, 0.7
_LEFT_OVER, _A_SENTENCE = -0.75, 1.5  # against a join, which translators seldom make; one sentence more or less
_SPREAD = 0.2  # of the logarithm of a translation's relative size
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
    stands_alone: bool = False  # whole sentences, whose loss no lost code or math would show

    def __add__(self, other: "_Run") -> "_Run":
        lines, sentences = range(self.lines.start, other.lines.stop), self.sentences + other.sentences
        return _Run(lines, self.size + other.size, sentences, self.anchors | other.anchors, self.marker)


def pair_lines(source: Layout, translation: Layout, ours: list[range], theirs: list[range]) -> list[Pair]:
    """Takes the groups of both. The pairs are in order, and every line is in one of them."""
    if [source.lines[one.start].marker for one in ours] == [translation.lines[one.start].marker for one in theirs]:
        return list(zip(ours, theirs, strict=True))
    anchors = [[frozenset(ANCHOR.findall(with_atoms([one]))) for one in side.lines] for side in (source, translation)]
    shared = frozenset[str]().union(*anchors[0]) & frozenset[str]().union(*anchors[1])
    sides = zip((source, translation), (ours, theirs), anchors, strict=True)
    first, second = ([_run(layout, group, own, shared) for group in groups] for layout, groups, own in sides)
    return _cheapest(first, second) or [(range(len(source.lines)), range(len(translation.lines)))]


def groups_of(layout: Layout, is_loose: bool) -> list[range]:
    """A sentence that goes on after a formula is one group, since its words may change sides."""
    groups: list[range] = []
    formulas = [one.where.start for one in layout.kept if one.kind == "formula" and is_loose]
    for index, line in enumerate(layout.lines):
        before = layout.lines[index - 1]
        follows_formula = bisect_left(formulas, before.where.stop) < bisect_left(formulas, line.where.start)
        goes_on = follows_formula and not line.marker and not ends_sentence(before.prose)
        groups.append(range(groups.pop().start if goes_on else index, index + 1))
    return groups


def _run(layout: Layout, group: range, anchors: list[frozenset[str]], shared: frozenset[str]) -> _Run:
    def of_line(index: int) -> _Run:
        line = layout.lines[index]
        size = languages.size(line.prose, language := layout.document.options.source_lang)
        sentences = len(sentence_starts(line.prose, language)) + 1
        stands_alone = not line.atoms and _is_break(layout, index) and _is_break(layout, index + 1)
        return _Run(range(index, index + 1), size, sentences, anchors[index] & shared, line.marker, stands_alone)

    return reduce(_Run.__add__, map(of_line, group))


def _is_break(layout: Layout, index: int) -> bool:
    """Whether no sentence goes on into this line."""
    if not 0 < index < len(layout.lines):
        return True
    before = layout.lines[index - 1]
    between = layout.text[before.where.stop : layout.lines[index].where.start]
    return ends_sentence(before.prose) or (between.isspace() and between.count("\n") > 1)


def _cheapest(ours: list[_Run], theirs: list[_Run]) -> list[Pair] | None:
    """Gale and Church's dynamic programme, near the diagonal. None if that would take too long."""
    extra, fewer = len(theirs) - len(ours), max(min(len(ours), len(theirs)), 1)
    most = min(4 + 2 * abs(extra) // fewer, _MOST_JOINED)
    if len(ours) * (abs(extra) + 2 * _BAND) * most > _MOST_STEPS:
        return None
    our_joins, their_joins = ([list(_joins(side, at, most)) for at in range(len(side) + 1)] for side in (ours, theirs))
    best: dict[tuple[int, int], tuple[float, int, int]] = {(0, 0): (0, 0, 0)}  # the cost, and the step before
    for i in range(len(ours) + 1):
        for j in range(max(i + min(extra, 0) - _BAND, 0), min(i + max(extra, 0) + _BAND, len(theirs)) + 1):
            if (i, j) not in best:
                continue
            steps = [(1, 0, _UNPAIRED)] * (i < len(ours)) + [(0, 1, _UNPAIRED)] * (j < len(theirs))
            for a, one in enumerate(our_joins[i], 1):
                for b, other in enumerate(their_joins[j][: None if a == 1 else 1], 1):
                    steps.append((a, b, _cost(one, other) + _JOIN * (a + b - 2)))
            for a, b, cost in steps:
                step = best[i, j][0] + cost, i, j
                best[i + a, j + b] = min(step, best.get((i + a, j + b), step))
    pairs, (i, j) = list[Pair](), (len(ours), len(theirs))
    while i or j:
        _, a, b = best[i, j]
        pairs += reversed(_without_left_over(ours[a:i], theirs[b:j]))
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


def _without_left_over(ours: list[_Run], theirs: list[_Run]) -> list[Pair]:
    """A join hides a lost or added line. If the others fit better without the first or last, that one is unpaired."""
    choices = [[(ours, theirs)]]
    if len(ours) > 1:
        choices += [[(ours[:1], []), (ours[1:], theirs)]] * ours[0].stands_alone
        choices += [[(ours[:-1], theirs), (ours[-1:], [])]] * ours[-1].stands_alone
    elif len(theirs) > 1:
        choices += [[([], theirs[:1]), (ours, theirs[1:])]] * theirs[0].stands_alone
        choices += [[(ours, theirs[:-1]), ([], theirs[-1:])]] * theirs[-1].stands_alone
    best = min(choices, key=lambda pairs: sum(_misfit(*pair) for pair in pairs))
    return [(_lines(one), _lines(other)) for one, other in best]


def _misfit(ours: list[_Run], theirs: list[_Run]) -> float:
    """Stricter than `_cost`, since a change of the blocks is already known."""
    if not (ours and theirs):
        return _LEFT_OVER
    one, other = reduce(_Run.__add__, ours), reduce(_Run.__add__, theirs)
    length = (log((one.size + 10) / (other.size + 10)) / _SPREAD) ** 2 / 2
    return length + _A_SENTENCE * abs(one.sentences - other.sentences) + _LOST_ANCHOR * len(one.anchors ^ other.anchors)


def _lines(runs: list[_Run]) -> range:
    return range(runs[0].lines.start, runs[-1].lines.stop) if runs else range(0)


def divided(text: str, sources: list[str], source_lang: str, target_lang: str) -> list[str] | None:
    """A line's translation, cut into one part for each of its segments, at the ends of sentences."""
    starts = sentence_starts(text, target_lang) if len(sources) > 1 else []
    if len(starts) < len(sources) - 1:
        return None
    sizes = [languages.size(source, source_lang) for source in sources]
    cuts, share, whole = [0], 0.0, languages.size(text, target_lang)
    for index, size in enumerate(sizes[:-1]):
        share += size / sum(sizes)
        choices = starts[: len(starts) - (len(sizes) - 2 - index)]
        cuts.append(min(choices, key=lambda at: abs(languages.size(text[:at], target_lang) - share * whole)))
        starts = [at for at in starts if at > cuts[-1]]
    return [text[start:end].strip() for start, end in pairwise([*cuts, len(text)])]
