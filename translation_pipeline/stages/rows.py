"""Assembles one row's translations from the memory, and judges the row."""

from dataclasses import dataclass, field
from typing import Any

from translation_pipeline.corpus.fields import map_texts
from translation_pipeline.corpus.output import RowStatus
from translation_pipeline.errors import TextError
from translation_pipeline.stages.memory import Outcome
from translation_pipeline.stages.recall import MAX_TRIES, Recall
from translation_pipeline.text import Segment

_MOST_NOTES = 20


class NotTranslatedYet(Exception):
    """A segment has no outcome, so its shard is left to a later run."""


@dataclass(frozen=True, slots=True)
class Doubt:
    """A segment that a check objects to."""

    source: str
    translation: str | None  # None if no reply was usable
    reasons: tuple[str, ...]


@dataclass(slots=True)
class Cell:
    source: Any = None
    final: Any = None
    draft: Any = None
    refinements: dict[bytes, bool] = field(default_factory=dict)  # by key: whether it was reverted
    doubts: list[Doubt] = field(default_factory=list)


class Row:
    def __init__(self, recall: Recall, sources: dict[str, Any], damage: str | None = None) -> None:
        self._recall = recall
        self._notes: dict[tuple[str, str], None] = {}
        self.status: RowStatus = "ok"
        self.can_retry = False
        self.cells = {column: Cell() if damage else self._cell(column, cell) for column, cell in sources.items()}
        if damage:
            self._note("failed", "", f"bad_input: {damage}")
        for column, cell in self.cells.items():
            if "chosen" in column and (other := self.cells.get(column.replace("chosen", "rejected"))):
                self._compare_sides(cell, other)

    @property
    def notes(self) -> list[str]:
        """Each begins with its check's name. With several columns it ends with the column's."""
        several = len(self.cells) > 1
        notes = [f"{reason} [{column}]" if several and column else reason for column, reason in self._notes]
        more = len(notes) - _MOST_NOTES
        return [*notes[:_MOST_NOTES], f"more: {more} further notes"] if more > 0 else notes

    def _cell(self, column: str, source: Any) -> Cell:
        cell = Cell(source)
        texts: list[tuple[str, str] | None] = []
        try:
            map_texts(source, lambda text: texts.append(self._text(column, text, cell)))
        except TextError as error:
            self._note("failed", column, f"bad_input: {error}")
            return Cell()
        whole = [pair for pair in texts if pair]
        if len(whole) == len(texts):  # a chat with a turn missing would be worse than none
            finals, drafts = (final for final, _ in whole), (draft for _, draft in whole)
            cell.final = map_texts(source, lambda _: next(finals))
            cell.draft = map_texts(source, lambda _: next(drafts)) if self._recall.recipe.refine else None
        return cell

    def _text(self, column: str, source: str, cell: Cell) -> tuple[str, str] | None:
        """The final text and the draft, or None if a segment failed."""
        document = self._recall.recipe.cut(source)
        outcomes = [self._segment(column, segment, cell) for segment in document.segments]
        finals = [final.text for final, _ in outcomes if final.text is not None]
        drafts = [draft.text for _, draft in outcomes if draft.text is not None]
        for segment, (standing, _) in zip(document.segments, outcomes, strict=True):
            if standing.reasons:
                cell.doubts.append(Doubt(segment.text, standing.text, standing.reasons))
        if len(finals) < len(outcomes):
            return None
        final = document.assemble(finals)
        draft = final if drafts == finals else document.assemble(drafts)
        found = [f"{finding.check}: {finding.detail}" for finding in final.findings]
        if found and not draft.findings:
            self._note("ok", column, f"reverted: the draft stands ({found[0]})")
            cell.refinements[source.encode()] = True
            final, found, outcomes = draft, [], [(first, first) for _, first in outcomes]
        for reason in (*found, *(reason for standing, _ in outcomes for reason in standing.reasons)):
            self._note("flagged", column, reason)
        return final.text, draft.text

    def _segment(self, column: str, segment: Segment, cell: Cell) -> tuple[Outcome, Outcome]:
        """The outcome that stands, and the draft's."""
        draft = self._recall.draft(segment).outcome
        if draft is None:
            raise NotTranslatedYet
        if draft.status == "failed":
            self.can_retry |= draft.tries < MAX_TRIES
            for reason in draft.reasons:
                self._note("failed", column, reason)
        refiner = self._recall.recipe.refine
        refined = self._recall.refinement(segment, draft) if refiner and column in refiner.columns else None
        if refined is None:
            return draft, draft
        if refined.outcome is None:
            raise NotTranslatedYet
        cell.refinements[refined.key] = reverted = refined.outcome.status == "reverted"
        if reverted:
            self.can_retry |= refined.outcome.is_worth_retrying and refined.outcome.tries < MAX_TRIES
            self._note("ok", column, f"reverted: the draft stands ({'; '.join(refined.outcome.reasons)})")
        return draft if reverted or refined.outcome.text == draft.text else refined.outcome, draft

    def _compare_sides(self, chosen: Cell, rejected: Cell) -> None:
        """A preference model learns whatever tells the sides apart, so translating must not shift that."""
        if chosen.final is None or rejected.final is None:
            return
        if chosen.final == rejected.final and chosen.source != rejected.source:
            self._note("flagged", "", "pair: chosen and rejected differ, but their translations are equal")
        reverted = [
            any(was_reverted for key, was_reverted in side.refinements.items() if key not in other.refinements)
            for side, other in ((chosen, rejected), (rejected, chosen))
        ]
        if reverted[0] != reverted[1]:
            side = "chosen" if reverted[0] else "rejected"
            self._note("flagged", "", f"pair: only the refinement of {side} was reverted")

    def _note(self, status: RowStatus, column: str, reason: str) -> None:
        self._notes[column, reason] = None
        self.status = max(self.status, status, key=("ok", "flagged", "failed").index)
