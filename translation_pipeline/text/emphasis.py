"""CommonMark's rules for `*`, `_` and `~~`."""

from typing import cast

from markdown_it.common.utils import isMdAsciiPunct, isPunctChar, isWhiteSpace
from markdown_it.rules_inline.balance_pairs import processDelimiters
from markdown_it.rules_inline.state_inline import Delimiter, StateInline

from translation_pipeline.text.spans import Kind, Span, pair


def opens_and_closes(before: str, marker: str, after: str) -> tuple[bool, bool]:
    """Whether a run of markers between two characters can open emphasis, and whether it can close it."""
    space_before, space_after = isWhiteSpace(ord(before)), isWhiteSpace(ord(after))
    mark_before, mark_after = _is_punctuation(before), _is_punctuation(after)
    left = not space_after and (not mark_after or space_before or mark_before)
    right = not space_before and (not mark_before or space_after or mark_after)
    if marker == "_":
        return left and (not right or mark_before), right and (not left or mark_after)
    return left, right


def delimiters(text: str, start: int, end: int) -> list[Delimiter]:
    """Those of one run of markers. Each has its offset in place of a token's number."""
    marker = text[start]
    opens, closes = opens_and_closes(text[start - 1] if start else " ", marker, text[end : end + 1] or " ")
    if not opens and not closes:
        return []
    if marker == "~":
        return [Delimiter(ord(marker), 0, at, -1, opens, closes) for at in range(start + (end - start) % 2, end, 2)]
    return [Delimiter(ord(marker), end - start, at, -1, opens, closes) for at in range(start, end)]


def emphasis_spans(candidates: list[Delimiter]) -> list[Span]:
    """The delimiters that pair up, in no order."""
    processDelimiters(cast(StateInline, None), candidates)  # it does not use the state
    spans: list[Span] = []
    for candidate in candidates:
        if candidate.end >= 0:
            width = 2 if candidate.marker == ord("~") else 1
            first, last = candidate.token, candidates[candidate.end].token
            spans += Span(first, first + width, kind=Kind.EMPHASIS), Span(last, last + width, kind=Kind.EMPHASIS)
            pair(*spans[-2:])
    return spans


def _is_punctuation(character: str) -> bool:
    return isMdAsciiPunct(ord(character)) or isPunctChar(character)
