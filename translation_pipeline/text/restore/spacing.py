"""Adjusts the spaces around spans, so that Markdown still reads them as it did in the source."""

from collections import Counter
from itertools import groupby, pairwise

from translation_pipeline import languages
from translation_pipeline.text.markdown.inline import opens_and_closes
from translation_pipeline.text.protect.spans import Kind, Role
from translation_pipeline.text.segment.skeleton import Piece


def adjust_spacing(pieces: list[Piece], target_lang: str, *, cautious: bool) -> list[Piece]:
    """`cautious` also sets off nested emphasis, whose marks may pair up the wrong way when words touch both sides."""
    hugged = _hug(_hug(pieces, Role.OPEN, target_lang)[::-1], Role.CLOSE, target_lang)[::-1]
    return _flank(_separate(hugged), cautious)


def _hug(pieces: list[Piece], role: Role, target_lang: str) -> list[Piece]:
    """`a** b` becomes `a **b`. For closing marks the pieces come reversed."""
    result: list[Piece] = []
    for piece in pieces:
        if piece.is_new and result and _emphasis_role(result[-1]) is role:
            text = piece.text.lstrip() if role is Role.OPEN else piece.text.rstrip()
            if text != piece.text and languages.sentence_gap(target_lang):
                _space_outside(result, role)
            piece = Piece(text, piece.span, is_new=True)
        if piece.text:
            result.append(piece)
    return result


def _space_outside(pieces: list[Piece], role: Role) -> None:
    index = len(pieces)
    while index and _emphasis_role(pieces[index - 1]) is role:
        index -= 1
    if index and pieces[index - 1].text[-1 if role is Role.OPEN else 0].isalnum():
        pieces.insert(index, Piece(" "))


def _separate(pieces: list[Piece]) -> list[Piece]:
    result = pieces[:1]
    for left, right in pairwise(pieces):
        if _run_together(left, right):
            result.append(Piece(" "))
        result.append(right)
    return result


def _run_together(left: Piece, right: Piece) -> bool:
    """Whether two pieces that the model put side by side would be read as something else."""
    if left.span and right.span:
        touched = left.span.end == right.span.start
        if not touched and left.text[-1] == right.text[0] and right.text[0] in "`$*_~":
            return _emphasis_role(left) is not Role.OPEN and _emphasis_role(right) is not Role.CLOSE
    if right.is_new and left.span:
        first = right.text[0]
        if left.span.kind is Kind.ADDRESS:
            return first.isalnum()
        return left.span.kind is Kind.MATH and left.text[-1] == "$" and first.isdigit()
    if left.is_new and right.span:
        last = left.text[-1]
        is_math, is_link = right.span.kind is Kind.MATH, right.span.kind is Kind.LINK
        return (is_math and right.text[0] == "$" and last.isdigit()) or (is_link and right.text == "[" and last == "!")
    return False


def _flank(pieces: list[Piece], cautious: bool) -> list[Piece]:
    """`**「語」**は` is not bold, but `**「語」** は` is."""
    runs = [list(run) for _, run in groupby(pieces, lambda piece: _emphasis_role(piece) and piece.text[0])]
    result: list[Piece] = []
    unclosed: Counter[str] = Counter()
    for index, run in enumerate(runs):
        marker = run[0].text[0]
        is_nested = unclosed[marker] > 0
        roles = [_emphasis_role(piece) for piece in run]
        unclosed[marker] += roles.count(Role.OPEN) - roles.count(Role.CLOSE)
        first, last = roles[0], roles[-1]
        if first is None or first is not last:
            result += run
            continue
        before = result[-1].text[-1] if result else " "
        after = runs[index + 1][0].text[0] if index + 1 < len(runs) else " "
        opens, closes = opens_and_closes(before, marker, after)
        if first is Role.OPEN:
            result += run if opens and not (closes and is_nested and cautious) else [Piece(" "), *run]
        else:
            result += run if closes and not (opens and unclosed[marker] and cautious) else [*run, Piece(" ")]
    return result


def _emphasis_role(piece: Piece) -> Role | None:
    return piece.span.role if piece.span and piece.span.kind is Kind.EMPHASIS else None
