"""Joins adjacent segments into one request, as they stand in the text, and splits the reply again."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import NamedTuple

from translation_pipeline.text.protect.protected import either_width, look_alike
from translation_pipeline.text.protect.spans import around
from translation_pipeline.text.protect.stand_ins import Sign
from translation_pipeline.text.segment.chunks import Chunk
from translation_pipeline.text.segment.passage import BlockType
from translation_pipeline.text.segment.segments import Segment, renamed

_MASK = re.compile("\0([^\0]*)\0")  # in a gap, around what it shows, until the placeholders are numbered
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


class Gap(NamedTuple):
    """What stands between two segments, with all but its markers masked."""

    line_end: str  # the rest of the first one's line
    between: str  # from that line's end to the start of the second one's line; nothing if they share a line
    line_start: str
    can_join: bool

    @property
    def opening(self) -> str:
        """What a text begins with if the second segment is its first."""
        return self.line_start if self.between else ""


EDGE = Gap("", "\n", "", False)


def gaps(text: str, chunks: Sequence[Chunk], show: Callable[[str], str]) -> Iterator[Gap]:
    """One before each segment, and one after the last."""
    is_cell = [False, *(one.skeleton.passage.block_type is BlockType.CELL for one in chunks), False]
    for index, where in enumerate(around([one.skeleton.where(one.places) for one in chunks], 0, len(text))):
        is_first, is_last = index == 0, index == len(chunks)
        source = "\n" * is_first + _NEWLINE.sub("\n", text[where.start : where.stop]) + "\n" * is_last
        can_join = not (is_first or is_last) and Sign.TURN not in source
        if "\n" not in source:
            masked = _masked(source, is_cell[index], show)
            yield Gap("", "", masked, can_join and ("\0" in masked or "|" in masked))
            continue
        first, last = source.index("\n"), source.rindex("\n") + 1
        markers = _LINE_MARKERS.match(source, last)
        assert markers
        start = markers[0] + _masked(source[markers.end() :], is_cell[index + 1], show)
        end = _masked(source[:first], is_cell[index], show)
        yield Gap(end, _masked_lines(source[first:last], show), start, can_join)


def _masked(source: str, is_cell: bool, show: Callable[[str], str]) -> str:
    """Part of a line, with one mask for what is not space or emphasis."""
    if is_cell:
        return "".join(part if part == "|" else _masked(part, False, show) for part in _CELL_BORDER.split(source))
    inner = source.strip(_EDGE)
    return source.replace(inner, f"\0{show(inner)}\0", 1) if inner else source


def _masked_lines(source: str, show: Callable[[str], str]) -> str:
    if _RULES.fullmatch(source):
        return source
    before, after = source[: len(source) - len(source.lstrip())], source[source.index("\n", len(source.rstrip())) :]
    return f"{before}\0{show(source)}\0{after}"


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
        gap = Gap(self.gaps[-1].line_end, _DIVIDED, other.gaps[0].opening, True)
        return Blocks(self.segments + other.segments, (*self.gaps[:-1], gap, *other.gaps[1:]), self.style)

    @property
    def dividers(self) -> list[int]:
        """The segments that follow one."""
        return [index for index, gap in enumerate(self.gaps[1:-1], 1) if gap.between == _DIVIDED]

    def runs(self, budget: int) -> Iterator[range]:
        """The longest runs whose packs fit the budget. A segment that can join no other is a run of its own."""
        width = len(self.style.format(budget))  # no placeholder of a pack that fits is longer

        def size(written: str) -> int:
            return len(_MASK.sub(lambda mask: mask[1].ljust(width), written) if "\0" in written else written)

        first = used = 0
        for index, segment in enumerate(self.segments):
            gap, shown = self.gaps[index], dict(segment.shown)
            growth = sum(max(len(shown.get(one, "")), width) - len(one) for one in segment.placeholders)
            own = size(gap.line_start) + len(segment.text) + growth + size(self.gaps[index + 1].line_end)
            if index and not (gap.can_join and used + size(gap.between) + own <= budget):
                yield range(first, index)
                first, used = index, 0
            used += own + (size(gap.between) if index > first else 0)
        if self.segments:
            yield range(first, len(self.segments))


class Pack:
    """`segment` is what the model is sent. A pack of one segment is that segment."""

    def __init__(self, blocks: Blocks) -> None:
        self._blocks, self._segments, self._style = blocks, blocks.segments, blocks.style
        self._names: list[dict[str, str]] = []  # for each segment: its own placeholders, by their names in the pack
        self._lines: list[list[str]] = []  # for each line that is not blank: what stands around its segments
        self.segment = blocks.segments[0] if len(blocks.segments) == 1 else self._join()

    def _join(self) -> Segment:
        first, *inner, last = self._blocks.gaps
        if not all(gap.can_join for gap in inner):
            raise ValueError("these segments cannot share a request")
        following = [*(gap.line_end + gap.between + gap.line_start for gap in inner), last.line_end]
        shown: dict[str, str] = {}  # what each placeholder shows, if anything

        def name(source: str) -> str:
            shown[placeholder := self._style.format(len(shown) + 1)] = source
            return placeholder

        parts = [_MASK.sub(lambda mask: name(mask[1]), first.opening)]
        for segment, gap in zip(self._segments, following, strict=True):
            sources = dict(segment.shown)
            new = {own: name(sources.get(own, "")) for own in segment.placeholders}
            self._names.append({placeholder: own for own, placeholder in new.items()})
            parts += renamed(segment.text, new), _MASK.sub(lambda mask: name(mask[1]), gap)
        self._lines = [line.split("\0") for line in "\0".join(parts[::2]).split("\n") if line.strip()]
        terms = tuple(dict.fromkeys(term for segment in self._segments for term in segment.terms))
        visible = tuple((placeholder, source) for placeholder, source in shown.items() if source)
        return Segment("".join(parts).rstrip(), tuple(shown), terms, self._segments[0].context, visible)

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
    opening = _BULLET.sub("•", markers[0]) if markers[1:] else markers[0]
    if not (found := _pattern(opening, not markers[1:]).match(line)):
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
