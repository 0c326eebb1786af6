"""Joins adjacent segments into one request, as they stand in the text, and splits the reply again."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise

from translation_pipeline.text.protect.masking import renamed
from translation_pipeline.text.protect.protected import either_width, look_alike
from translation_pipeline.text.protect.stand_ins import Sign
from translation_pipeline.text.segment.segments import Segment

_MASKED = "\x00"  # in a gap, until the placeholders are numbered
DIVIDER = "====="  # the line between two texts
_DIVIDED = f"\n\n{DIVIDER}\n\n"
_NEWLINE = re.compile(r"\r\n?")
_LINE_MARKERS = re.compile(r"(?:[ \t]*+(?:>|(?:[-+*•]|\#{1,6}|\d{1,9}[.)])(?=[ \t])))*+")
_EDGE = " \t*_~:"
_RULES = re.compile(r"[-=*_|:> \t\n]*+")
_CELL_BORDER = re.compile(r"((?<!\\)\|)")
_BLOCK_MARKER = re.compile(r"[-+*•][ \t]|\#|>|\||・|\d{1,9}[.)][ \t]|```")
_BULLET = re.compile(r"(?<![^\s>])[-+*•](?=\s)")
_TOKEN = re.compile(r"\d+|-+|=+|\*+|\S")
# How far a block's share of the reply may be from its share of the source. Short blocks vary by some characters more.
_LENGTH_FACTOR, _LENGTH_SLACK = 1.7, 15


@dataclass(frozen=True, slots=True)
class Location:
    """Where a segment stands in its text."""

    start: int
    end: int
    is_cell: bool


@dataclass(frozen=True, slots=True)
class Gap:
    """What stands between two segments, with all but its markers masked."""

    line_end: str  # the rest of the first one's line
    between: str  # from that line's end to the start of the second one's line; nothing if they share a line
    line_start: str
    can_join: bool
    shown: tuple[tuple[str, ...], ...] = ((), (), ())  # for each of the three: what its masks show, if anything


EDGE = Gap("", "\n", "", False)


def gaps(text: str, locations: Sequence[Location], show: Callable[[str], str]) -> list[Gap]:
    """One before each segment, and one after the last."""
    edges = [Location(0, 0, False), *locations, Location(len(text), len(text), False)]
    found = []
    for index, (before, after) in enumerate(pairwise(edges)):
        source = "\n" * (index == 0) + _NEWLINE.sub("\n", text[before.end : after.start]) + "\n" * (after is edges[-1])
        can_join = 0 < index < len(locations) and Sign.TURN not in source
        hidden: tuple[list[str], ...] = [], [], []
        if "\n" not in source:
            parts = "", "", _masked(source, before.is_cell, hidden[2])
            can_join &= _MASKED in parts[2] or "|" in parts[2]
        else:
            first, last = source.index("\n"), source.rindex("\n") + 1
            markers = _LINE_MARKERS.match(source, last)
            assert markers
            start = markers[0] + _masked(source[markers.end() :], after.is_cell, hidden[2])
            parts = (
                _masked(source[:first], before.is_cell, hidden[0]),
                _masked_lines(source[first:last], hidden[1]),
                start,
            )
        found.append(Gap(*parts, can_join, tuple(tuple(map(show, own)) for own in hidden)))
    return found


def _masked(source: str, is_cell: bool, hidden: list[str]) -> str:
    """Part of a line, with one placeholder for what is not space or emphasis."""
    if is_cell:
        return "".join(part if part == "|" else _masked(part, False, hidden) for part in _CELL_BORDER.split(source))
    inner = source.strip(_EDGE)
    hidden += [inner] if inner else []
    return source.replace(inner, _MASKED, 1) if inner else source


def _masked_lines(source: str, hidden: list[str]) -> str:
    if _RULES.fullmatch(source):
        return source
    hidden.append(source)
    return source[: len(source) - len(source.lstrip())] + _MASKED + source[source.index("\n", len(source.rstrip())) :]


@dataclass(frozen=True, slots=True)
class Blocks:
    """Segments in order, with the gap before each and the gap after the last."""

    segments: tuple[Segment, ...]
    gaps: tuple[Gap, ...]
    style: str  # of the placeholders

    def __getitem__(self, part: slice) -> "Blocks":
        first, stop, _ = part.indices(len(self.segments))
        return Blocks(self.segments[first:stop], self.gaps[first : stop + 1], self.style)

    def __add__(self, other: "Blocks") -> "Blocks":
        """With a divider between the two."""
        end, start = self.gaps[-1], other.gaps[0]
        opening = (start.line_start, start.shown[2]) if start.between else ("", ())
        gap = Gap(end.line_end, _DIVIDED, opening[0], True, (end.shown[0], (), opening[1]))
        return Blocks(self.segments + other.segments, (*self.gaps[:-1], gap, *other.gaps[1:]), self.style)

    @property
    def dividers(self) -> list[int]:
        """The segments that follow one."""
        return [index for index, gap in enumerate(self.gaps[1:-1], 1) if gap.between == _DIVIDED]

    def runs(self, budget: int) -> Iterator[range]:
        """The longest runs whose packs fit the budget. A segment that can join no other is a run of its own."""
        width = len(self.style.format(budget))  # no placeholder of a pack that fits is longer

        def size(gap: Gap, part: int) -> int:
            written = (gap.line_end, gap.between, gap.line_start)[part]
            return len(written) + sum(max(len(shown), width) - 1 for shown in gap.shown[part])

        first = used = 0
        for index, segment in enumerate(self.segments):
            gap, shown = self.gaps[index], dict(segment.shown)
            own = len(segment.text) + sum(
                max(len(shown.get(one, "")), width) - len(one) for one in segment.placeholders
            )
            own += size(gap, 2) + size(self.gaps[index + 1], 0)
            if index and not (gap.can_join and used + size(gap, 1) + own <= budget):
                yield range(first, index)
                first, used = index, 0
            used += own + (size(gap, 1) if index > first else 0)
        if self.segments:
            yield range(first, len(self.segments))


class Pack:
    """`segment` is what the model is sent. A pack of one segment is that segment."""

    def __init__(self, blocks: Blocks) -> None:
        self._blocks = blocks
        self._segments = segments = blocks.segments
        self._style = blocks.style
        self._names: list[dict[str, str]] = []  # for each segment: its own placeholders, by their names in the pack
        self._lines: list[list[str]] = []  # for each line that is not blank: what stands around its segments
        self.segment = segments[0] if len(segments) == 1 else self._join(blocks.gaps)

    def _join(self, around: Sequence[Gap]) -> Segment:
        if not all(gap.can_join for gap in around[1:-1]):
            raise ValueError("these segments cannot share a request")
        shown = [gap.line_end + gap.between + gap.line_start for gap in around]
        shown[0], shown[-1] = around[0].line_start if around[0].between else "", around[-1].line_end
        total = sum(each.count(_MASKED) for each in shown) + sum(len(each.placeholders) for each in self._segments)
        placeholders = tuple(map(self._style.format, range(1, total + 1)))
        sources = [[source for part in gap.shown for source in part] for gap in around]
        sources[0], sources[-1] = [*around[0].shown[2]] if around[0].between else [], [*around[-1].shown[0]]
        names, texts, visible = iter(placeholders), [], list[tuple[str, str]]()
        for index, segment in enumerate([*self._segments, None]):
            for source in sources[index]:
                shown[index] = shown[index].replace(_MASKED, name := next(names), 1)
                visible += [(name, source)] if source else []
            if segment:
                new = {own: next(names) for own in segment.placeholders}
                self._names.append({name: own for own, name in new.items()})
                visible += [(new[own], source) for own, source in segment.shown]
                texts.append(shown[index] + renamed(segment.text, new))
        self._lines = [line.split(_MASKED) for line in _MASKED.join(shown).split("\n") if line.strip()]
        text = ("".join(texts) + shown[-1]).rstrip()
        terms = tuple(dict.fromkeys(term for segment in self._segments for term in segment.terms))
        return Segment(text, placeholders, terms, self._segments[0].context, tuple(visible))

    def with_texts(self, texts: Sequence[str]) -> str:
        """The same blocks and placeholders around other texts, such as the segments' drafts."""
        others = tuple(replace(segment, text=text) for segment, text in zip(self._segments, texts, strict=True))
        return Pack(replace(self._blocks, segments=others)).segment.text

    def unpack(self, reply: str) -> list[str] | None:
        """A translation for each segment, with its own placeholders. None unless the reply has the same blocks."""
        if len(self._segments) == 1:
            return [reply.strip()]
        pattern = look_alike(self._style)
        reply = pattern.sub(lambda found: self._style.format(int(found[1])), reply)
        lines = [line.strip() for line in reply.splitlines() if line.strip()]
        if len(lines) != len(self._lines):
            return None
        parts: list[str] = []
        for line, markers in zip(lines, self._lines, strict=True):
            if (found := _split_line(line, markers)) is None:
                return None
            parts += found
        for part, names, segment in zip(parts, self._names, self._segments, strict=True):
            if any(one[0] not in names for one in pattern.finditer(part)) or _has_new_markers(part, segment.text):
                return None
        translations = [renamed(part, names) for part, names in zip(parts, self._names, strict=True)]
        return translations if _lengths_agree([each.text for each in self._segments], translations) else None


def _split_line(line: str, markers: list[str]) -> list[str] | None:
    """What stands between the markers, if the line has them all in order."""
    if markers == ["", ""]:
        return [line]
    if not (
        found := _pattern(_BULLET.sub("•", markers[0]) if markers[1:] else markers[0], not markers[1:]).match(line)
    ):
        return None
    parts = []
    for count, marker in enumerate(markers[1:], 2):
        position = found.end()
        if not (found := _pattern(marker, count == len(markers)).search(line, position)):
            return None
        parts.append(line[position : found.start()].strip())
    return parts if all(parts) else None


@lru_cache(1024)
def _pattern(marker: str, is_last: bool) -> re.Pattern[str]:
    return re.compile(r"\s*+".join(map(_loosely, _TOKEN.findall(marker))) + r"\Z" * is_last)


def _loosely(token: str) -> str:
    """Matches the spellings of a marker that mean the same."""
    if token == "•":
        return r"(?:[-+*](?!\S)|[•・])"
    return f"{token[0]}++" if token[0] in "-=" else either_width(token)


def _has_new_markers(translation: str, source: str) -> bool:
    """Whether the reply has a block, a cell or emphasis where the source has none."""
    if _BLOCK_MARKER.match(translation) and not _BLOCK_MARKER.match(source):
        return True
    return any(translation.count(marker) > source.count(marker) for marker in ("|", "**"))


def _lengths_agree(sources: list[str], translations: list[str]) -> bool:
    """Paragraphs have no markers, so only their lengths show that one was dropped and another divided."""
    ratio = sum(map(len, translations)) / sum(map(len, sources))
    pairs = ((len(source), len(each) / ratio) for source, each in zip(sources, translations, strict=True))
    return all(max(pair) + _LENGTH_SLACK <= _LENGTH_FACTOR * (min(pair) + _LENGTH_SLACK) for pair in pairs)
