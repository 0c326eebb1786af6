"""One row as the page draws it. The page adds nothing to this but what is being typed."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise

from pydantic import BaseModel

from translation_pipeline.corpus.corrections import CHECK, Correction, text_places, twins, winners
from translation_pipeline.quality import CHECKS
from translation_pipeline.review.doubts import doubts
from translation_pipeline.review.existing import existing_texts
from translation_pipeline.review.preview import Preview

Pieces = list[tuple[str, list[int]]]  # a text in parts, each with the doubts that mark it


class SheetText(BaseModel):
    label: str
    twins: list[int]  # the texts that an edit of this one changes too
    source: str
    translation: str | None
    draft: str | None
    existing: str | None  # the user's, where the row will have another
    pieces: dict[str, Pieces]  # of `source`, `translation` and `existing`


class Reason(BaseModel):
    plain: str
    note: str


class SheetDoubt(BaseModel):
    text: int
    reason: int
    cursor: int  # in the translation, as a text area counts


class Sheet(BaseModel):
    shard: str
    row: int
    digest: str
    version: str  # of all that a decision on it would replace
    status: str  # as the next run will write it, like the notes, scores and texts
    written_status: str
    decision: str | None
    can_withdraw: bool
    is_pending: bool
    is_closed: bool
    notes: list[str]
    score: float | None
    judge_score: float | None
    texts: list[SheetText]
    reasons: list[Reason]
    doubts: list[SheetDoubt]


def sheet(preview: Preview, kept: Preview, lines: Sequence[Correction], written_status: str) -> Sheet:
    """`kept` is the row as it would be if it were not dropped. `lines` are those about it."""
    row, source = kept.row, kept.row.source
    places = text_places(source)
    existing = [text for cell in source.cells.values() for text in existing_texts(cell)]
    found = doubts(kept, [column for column, _ in places], existing)
    groups = {at: own for own in twins([source.cells[name].texts[at] for name, at in places]) for at in own}
    by_text = defaultdict(list)
    for number, doubt in enumerate(found):
        by_text[doubt.text].append((number, doubt))
    texts = []
    for index, text in enumerate(row.texts):
        sides = {"source": text.source, "translation": text.translation, "existing": existing[index]}
        column = places[index][0] if len(source.cells) > 1 else None
        texts.append(
            SheetText(
                label=" · ".join(filter(None, [column, text.role])) if text.role else text.field,
                twins=[at for at in groups.get(index, ()) if at != index],
                source=text.source,
                translation=text.translation,
                draft=text.draft,
                existing=existing[index] if existing[index] != text.translation else None,
                pieces={
                    name: _pieces(
                        side or "", ((at, where) for at, one in by_text[index] for where in getattr(one, name))
                    )
                    for name, side in sides.items()
                },
            )
        )
    notes = [note for note in row.notes if note != CHECK]
    reasons = [_reason_number(notes, one.note, places[one.text][0]) for one in found]
    state = [row.digest, [one.model_dump(exclude={"line"}) for one in lines], [text.translation for text in texts]]
    return Sheet(
        **preview.row.model_dump(exclude={"texts"}),
        version=hashlib.sha256(json.dumps(state).encode()).hexdigest()[:16],
        written_status=written_status,
        decision=_decision(list(winners(source, lines).values())),
        can_withdraw=any(one.row for one in lines),
        is_pending=preview.is_pending,
        is_closed=preview.is_closed or not texts,
        texts=texts,
        reasons=[Reason(plain=CHECKS.get(note.partition(": ")[0], ""), note=note) for note in notes],
        doubts=[
            SheetDoubt(
                text=one.text, reason=reason, cursor=_typed_length((texts[one.text].translation or "")[: one.cursor])
            )
            for one, reason in zip(found, reasons, strict=True)
        ],
    )


def _reason_number(notes: list[str], note: str, column: str) -> int:
    """Adds a note that the output has no room for."""
    if not (known := [one for one in (f"{note} [{column}]", note) if one in notes]):
        notes.append(note)
    return notes.index(known[0] if known else note)


def _decision(applied: list[Correction]) -> str | None:
    if any(one.drop for one in applied):
        return "dropped"
    return (max(applied, key=lambda one: one.line).decision or "corrected") if applied else None


def _pieces(text: str, marks: Iterable[tuple[int, range]]) -> Pieces:
    edges: defaultdict[int, list[tuple[int, int]]] = defaultdict(list, {0: [], len(text): []})
    for number, where in marks:
        if where:
            edges[where.start].append((number, 1))
            edges[where.stop].append((number, -1))
    pieces, covering = [], dict[int, int]()
    for start, stop in pairwise(sorted(edges)):
        for number, step in edges[start]:
            covering[number] = covering.get(number, 0) + step
        covering = {number: depth for number, depth in covering.items() if depth}
        pieces.append((text[start:stop], list(covering)))
    return pieces


def _typed_length(text: str) -> int:
    return len(text.replace("\r\n", "\n").encode("utf-16-le", "replace")) // 2
