"""Checks that a translation has its source's structure. Each function returns what differs, or nothing."""

import re
from collections.abc import Container, Iterable
from itertools import accumulate, pairwise, starmap, zip_longest

from translation_pipeline.errors import TextError
from translation_pipeline.text.markdown.blocks import read_markdown
from translation_pipeline.text.markdown.inline import markup_spans
from translation_pipeline.text.protect.spans import MARKUP, Kind, Role, Span
from translation_pipeline.text.segment.passage import BlockType
from translation_pipeline.text.segment.skeleton import Piece, Skeleton

_PLAIN_OPENING = re.compile(  # the markers of a line, before what begins no block
    r"(?:[ >]|(?:[-+*]|#+|\d+[.)]) )*+(?!import|export)(?=\*{0,3}(?:[^\W\d_]|\$[^$]|\\\(|\d++(?![.)](?!\d))))"
)
_QUOTE_MARKS = re.compile(r"(?<=[\r\n])[ \t>]+")


def block_difference(outline: list[str], source: str, text: str) -> str:
    lines = zip_longest(source.split("\n"), text.split("\n"), fillvalue="\0")
    if "\r" not in text and not source.startswith(("---", "+++", "\ufeff")) and all(starmap(_open_alike, lines)):
        return ""
    try:
        found = read_markdown(text).outline
    except TextError as error:
        return str(error)
    for expected, actual in zip_longest(outline, found, fillvalue="nothing"):
        if expected != actual:
            return f"{actual} stands where the source has {expected}"
    return ""


def _open_alike(line: str, other: str) -> bool:
    """Whether they surely have the same place among the blocks, which spares parsing the text again."""
    if line == other:
        return True
    ours, theirs = _PLAIN_OPENING.match(line), _PLAIN_OPENING.match(other)
    return bool(ours and theirs and ours[0] == theirs[0]) and line.count("|") == other.count("|") == 0


def inline_difference(skeleton: Skeleton, pieces: list[Piece], references: Container[str]) -> str:
    edges = pairwise(accumulate((len(piece.text) for piece in pieces), initial=0))
    placed = zip((piece.span for piece in pieces), edges, strict=True)
    expected = {(*where, span.role, span.kind) for span, where in placed if span and span.kind in MARKUP}
    text = "".join(piece.text for piece in pieces)
    if skeleton.passage.view != skeleton.passage.source and skeleton.passage.block_type is not BlockType.DOUBLE_QUOTED:
        text = _QUOTE_MARKS.sub(lambda marks: " " * len(marks[0]), text)
    found = {(each.start, each.end, each.role, each.kind) for each in markup_spans(text, references)}
    if kinds := {kind.value for *_, kind in expected ^ found if kind in MARKUP}:
        return f"{' and '.join(sorted(kinds))} would be read differently"
    return _pair_difference(skeleton, pieces) if expected else ""


def _pair_difference(skeleton: Skeleton, pieces: list[Piece]) -> str:
    if _holders(skeleton.spans.values()) != _holders(piece.span for piece in pieces if piece.span):
        return "markup is nested differently"
    filled = (piece for piece in pieces if piece.text.strip())
    for left, right in pairwise(piece.span for piece in filled):
        is_empty = left and right and left.role is Role.OPEN and left.partner is right
        if left and right and is_empty and skeleton.passage.view[left.end : right.start].strip():
            return f"the words moved out of their {left.kind.value}"
    return ""


def _holders(spans: Iterable[Span]) -> dict[Span, Span | None]:
    """For each span of markup, the pair that it stands in."""
    holders: dict[Span, Span | None] = {}
    stack: list[Span] = []
    for span in spans:
        if span.kind in MARKUP or span.kind is Kind.ADDRESS:
            holders[span] = stack[-1] if stack else None
        if span.role is Role.OPEN:
            stack.append(span)
        elif span.role is Role.CLOSE and stack:
            stack.pop()
    return holders
