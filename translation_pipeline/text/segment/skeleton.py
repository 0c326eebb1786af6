"""A passage with one character in place of each span, so that it can be split like plain prose."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

from translation_pipeline.text.protect.protected import look_alike, protected_spans
from translation_pipeline.text.protect.spans import Kind, Role, Span, clip, fill_gaps
from translation_pipeline.text.segment.lines import LineEnds
from translation_pipeline.text.segment.passage import Passage
from translation_pipeline.text.segment.segments import SegmentOptions

OPEN, MARK, CLOSE, ATOM = "\ufff9\ufffa\ufffb\ufffc"
STAND_IN = re.compile(f"[{OPEN}-{ATOM}]")
NOTHING = "\x00"  # a line break within a script that has no spaces
_STAND_INS = {Role.OPEN: OPEN, Role.MARK: MARK, Role.CLOSE: CLOSE, Role.ATOM: ATOM, Role.BREAK: "\n"}


@dataclass(slots=True)
class Piece:
    """Part of an assembled passage."""

    text: str
    span: Span | None = None
    is_new: bool = False  # written by the model or the glossary, so it may need postprocessing


class Skeleton:
    def __init__(self, passage: Passage, markup: list[Span], kept: list[Span], options: SegmentOptions) -> None:
        """`markup` is in the passage, and `kept` in the whole text."""
        self.passage = passage
        self.spans: dict[int, Span] = {}  # by their place in `text`
        parts: list[str] = []
        position = length = 0
        for span in _find_spans(passage, markup, kept, options):
            length += span.start - position
            parts += passage.source[position : span.start], _STAND_INS.get(span.role) or span.substitute or NOTHING
            self.spans[length] = span
            position, length = span.end, length + 1
        self.text = "".join(parts) + passage.source[position:]
        self._span_places = list(self.spans)
        self._places = {span: place for place, span in self.spans.items()}

    def has_terms(self) -> bool:
        return any(span.kind is Kind.TERM for span in self.spans.values())

    def partner(self, place: int) -> int:
        """The place of the other half of a pair, or -1."""
        span = self.spans.get(place)
        return self._places[span.partner] if span and span.partner else -1

    def where(self, places: range) -> range:
        """Where they stand in the whole text."""
        return range(self._offset(places.start), self._offset(places.stop))

    def _offset(self, place: int) -> int:
        if not (index := bisect_left(self._span_places, place)):
            return self.passage.start + place
        previous = self._span_places[index - 1]
        return self.passage.start + self.spans[previous].end + place - previous - 1

    def span_places(self, start: int, end: int) -> list[int]:
        return self._span_places[bisect_left(self._span_places, start) : bisect_left(self._span_places, end)]

    def pieces(self, start: int, end: int) -> Iterator[Piece]:
        """A range as the source has it, but for masked terms."""
        position = start
        for place in self.span_places(start, end):
            if position < place:
                yield Piece(self.text[position:place])
            span = self.spans[place]
            is_term = span.kind is Kind.TERM
            yield Piece(span.substitute if is_term else self.passage.source[span.start : span.end], span, is_term)
            position = place + 1
        if position < end:
            yield Piece(self.text[position:end])


def _find_spans(passage: Passage, spans: list[Span], kept: list[Span], options: SegmentOptions) -> list[Span]:
    view = passage.view
    spans = fill_gaps(spans, len(view), partial(protected_spans, view))
    if (pattern := look_alike(options.placeholder)).search(view):
        spans = fill_gaps(spans, len(view), lambda *gap: (Span(*each.span()) for each in pattern.finditer(view, *gap)))
    if kept:
        spans = fill_gaps(spans, len(view), partial(clip, kept, offset=passage.start))
    if options.mask_terms:
        spans = fill_gaps(spans, len(view), partial(_term_spans, view, options))
    if "\n" in view or "\r" in view:
        spans = fill_gaps(spans, len(view), LineEnds(passage).spans)
    return spans


def _term_spans(view: str, options: SegmentOptions, start: int, end: int) -> Iterator[Span]:
    for where, term in options.find_terms(view[start:end]):
        kind = Kind.OTHER if term.source == term.target else Kind.TERM
        yield Span(start + where.start, start + where.stop, kind=kind, substitute=term.target)
