"""Joins adjacent segments into one request, as they stand in the text, and splits the reply again."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from translation_pipeline.text.protect.masking import renamed
from translation_pipeline.text.protect.protected import either_width, look_alike
from translation_pipeline.text.protect.stand_ins import Sign
from translation_pipeline.text.segment.segments import Segment

_MASKED = "\x00"  # in a gap, until the placeholders are numbered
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


def gaps(text: str, locations: Sequence[Location]) -> list[Gap]:
    """One before each segment, and one after the last."""
    edges = [Location(0, 0, False), *locations, Location(len(text), len(text), False)]
    found = []
    for index, (before, after) in enumerate(pairwise(edges)):
        source = "\n" * (index == 0) + _NEWLINE.sub("\n", text[before.end : after.start]) + "\n" * (after is edges[-1])
        is_inner = 0 < index < len(locations) and Sign.TURN not in source
        if "\n" not in source:
            shown = _masked(source, before.is_cell)
            found.append(Gap("", "", shown, is_inner and (_MASKED in shown or "|" in shown)))
            continue
        first, last = source.index("\n"), source.rindex("\n") + 1
        markers = _LINE_MARKERS.match(source, last)
        assert markers
        start = markers[0] + _masked(source[markers.end() :], after.is_cell)
        found.append(Gap(_masked(source[:first], before.is_cell), _masked_lines(source[first:last]), start, is_inner))
    return found


def _masked(source: str, is_cell: bool) -> str:
    """Part of a line, with one placeholder for what is not space or emphasis."""
    if is_cell:
        return "".join(part if part == "|" else _masked(part, False) for part in _CELL_BORDER.split(source))
    inner = source.strip(_EDGE)
    return source.replace(inner, _MASKED, 1) if inner else source


def _masked_lines(source: str) -> str:
    if _RULES.fullmatch(source):
        return source
    return source[: len(source) - len(source.lstrip())] + _MASKED + source[source.index("\n", len(source.rstrip())) :]


def runs(segments: Sequence[Segment], between: Sequence[Gap], budget: int, style: str) -> Iterator[range]:
    """The longest runs whose packs fit the budget. A segment that can join no other is a run of its own."""
    width = len(style.format(budget))  # no placeholder of a pack that fits is longer

    def size(shown: str) -> int:
        return len(shown) + (width - 1) * shown.count(_MASKED)

    first = used = 0
    for index, segment in enumerate(segments):
        gap = between[index]
        own = len(segment.text) + sum(width - len(name) for name in segment.placeholders)
        own += size(gap.line_start) + size(between[index + 1].line_end)
        if index and not (gap.can_join and used + size(gap.between) + own <= budget):
            yield range(first, index)
            first, used = index, 0
        used += own + (size(gap.between) if index > first else 0)
    if segments:
        yield range(first, len(segments))


class Pack:
    """`segment` is what the model is sent. A pack of one segment is that segment."""

    def __init__(self, segments: Sequence[Segment], around: Sequence[Gap], style: str) -> None:
        """`around` has the gap before each segment and the gap after the last. One segment needs none."""
        self._segments = segments
        self._around = around
        self._style = style
        self._names: list[dict[str, str]] = []  # for each segment: its own placeholders, by their names in the pack
        self._lines: list[list[str]] = []  # for each line that is not blank: what stands around its segments
        self.segment = segments[0] if len(segments) == 1 else self._join(around)

    def _join(self, around: Sequence[Gap]) -> Segment:
        if not all(gap.can_join for gap in around[1:-1]):
            raise ValueError("these segments cannot share a request")
        shown = [gap.line_end + gap.between + gap.line_start for gap in around]
        shown[0], shown[-1] = around[0].line_start if around[0].between else "", around[-1].line_end
        total = sum(each.count(_MASKED) for each in shown) + sum(len(each.placeholders) for each in self._segments)
        placeholders = tuple(map(self._style.format, range(1, total + 1)))
        names, texts = iter(placeholders), []
        for index, segment in enumerate([*self._segments, None]):
            shown[index] = re.sub(_MASKED, lambda _: next(names), shown[index])
            if segment:
                new = {own: next(names) for own in segment.placeholders}
                self._names.append({name: own for own, name in renamed.items()})
                texts.append(shown[index] + renamed(segment.text, new))
        self._lines = [line.split(_MASKED) for line in _MASKED.join(shown).split("\n") if line.strip()]
        text = ("".join(texts) + shown[-1]).rstrip()
        terms = tuple(dict.fromkeys(term for segment in self._segments for term in segment.terms))
        return Segment(text, placeholders, terms, self._segments[0].context)

    def with_texts(self, texts: Sequence[str]) -> str:
        """The same blocks and placeholders around other texts, such as the segments' drafts."""
        others = [replace(segment, text=text) for segment, text in zip(self._segments, texts, strict=True)]
        return Pack(others, self._around, self._style).segment.text

    def unpack(self, reply: str) -> list[str] | None:
        """A translation for each segment, with its own placeholders. None unless the reply has the same blocks."""
        if len(self._segments) == 1:
            return [reply.strip()]
        pattern = look_alike(self._style)
        reply = pattern.sub(lambda found: self._style.format(int(re.sub(r"\D", "", found[0]))), reply)
        lines = [line.strip() for line in reply.splitlines() if line.strip()]
        if len(lines) != len(self._lines):
            return None
        parts: list[str] = []
        for line, markers in zip(lines, self._lines, strict=True):
            if (found := _split_line(line, markers)) is None:
                return None
            parts += found
        for part, names, segment in zip(parts, self._names, self._segments, strict=True):
            if not names.keys() >= set(pattern.findall(part)) or _has_new_markers(part, segment.text):
                return None
        translations = [renamed(part, names) for part, names in zip(parts, self._names, strict=True)]
        return translations if _lengths_agree([each.text for each in self._segments], translations) else None


def _split_line(line: str, markers: list[str]) -> list[str] | None:
    """What stands between the markers, if the line has them all in order."""
    first = _BULLET.sub("•", markers[0]) if len(markers) > 1 else markers[0]
    patterns = [r"\s*+".join(map(_loosely, _TOKEN.findall(each))) for each in (first, *markers[1:])]
    patterns[-1] += r"\Z"
    if not (found := re.match(patterns[0], line)):
        return None
    parts = []
    for pattern in patterns[1:]:
        position = found.end()
        if not (found := re.compile(pattern).search(line, position)):
            return None
        parts.append(line[position : found.start()].strip())
    return parts if all(parts) else None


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
