"""Ranges of a text that a model must not see."""

from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto


class Role(Enum):
    """What a span is to the sentence around it."""

    ATOM = auto()  # a word of it, such as inline code
    MARK = auto()  # no part of it, such as a comment
    OPEN = auto()  # with CLOSE, a pair around some of its words
    CLOSE = auto()
    BREAK = auto()  # its end: no segment reaches across
    SPELLING = auto()  # one character spelled another way, such as the line break that stands for a space


class Kind(Enum):
    """The value is the name in a finding's detail."""

    CODE = "code"
    FENCE = "code blocks"
    MATH = "math"
    LINK = "links"
    EMPHASIS = "emphasis"
    TAG = "tags"
    ALT = "alt text"
    ADDRESS = "addresses"
    NAME = "names"
    TERM = "terms"
    LINE_END = "line ends"
    COMMAND = "LaTeX commands"
    KEPT = "kept text"  # matched by one of the user's patterns
    OTHER = "other"


MARKUP = frozenset({Kind.CODE, Kind.MATH, Kind.LINK, Kind.EMPHASIS, Kind.TAG, Kind.ALT, Kind.COMMAND})


@dataclass(slots=True, eq=False)
class Span:
    start: int
    end: int
    role: Role = Role.ATOM
    kind: Kind = Kind.OTHER
    partner: "Span | None" = None
    # A term's translation, a spelling's character, or what closes a reference link once its label has changed.
    substitute: str = ""

    @property
    def where(self) -> range:
        return range(self.start, self.end)


def pair(opener: Span, closer: Span) -> None:
    opener.role, opener.partner = Role.OPEN, closer
    closer.role, closer.partner = Role.CLOSE, opener


def fill_gaps(spans: list[Span], length: int, find: Callable[[int, int], Iterable[Span]]) -> list[Span]:
    """Adds what `find` sees in each range between the spans."""
    filled: list[Span] = []
    position = 0
    for span in spans:
        if position < span.start:
            filled += find(position, span.start)
        filled.append(span)
        position = span.end
    filled += find(position, length)
    return filled


def clip(spans: list[Span], start: int, end: int, offset: int = 0) -> Iterator[Span]:
    """The parts of the spans that lie between two positions. `offset` is the spans' position of 0."""
    for index in range(bisect_right(spans, start + offset, key=lambda span: span.end), len(spans)):
        span = spans[index]
        if span.start >= end + offset or start >= end:
            return
        yield Span(max(span.start - offset, start), min(span.end - offset, end), span.role, span.kind)


def around(ranges: Sequence[range], start: int, stop: int) -> list[range]:
    """What lies before each of the ranges, which are in order and apart, and after the last."""
    return list(map(range, [start, *(one.stop for one in ranges)], [*(one.start for one in ranges), stop]))


def spliced(text: str, replacements: Iterable[tuple[range, str]]) -> str:
    """The text with other words in some ranges, which are in order and apart."""
    parts, position = list[str](), 0
    for where, words in replacements:
        parts += text[position : where.start], words
        position = where.stop
    return "".join(parts) + text[position:]
