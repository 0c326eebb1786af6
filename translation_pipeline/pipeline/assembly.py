"""Assembles one row's translation from the memory, and gives the row its status."""

from dataclasses import dataclass, field
from typing import Any

from translation_pipeline.corpus.fields import FieldSelector
from translation_pipeline.corpus.output import RowStatus
from translation_pipeline.memory import MAX_TRIES, Memory, Outcome
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.rows import Lookup, Row, Text
from translation_pipeline.pipeline.select import select
from translation_pipeline.quality import Finding, Severity

_MOST_NOTES = 20
_STATUSES: dict[Severity, RowStatus] = {Severity.NOTE: "ok", Severity.FLAG: "flagged", Severity.FAIL: "failed"}


class NotTranslatedYet(Exception):
    """A segment has no outcome, so its shard cannot be written."""


@dataclass(slots=True)
class Cell:
    selector: FieldSelector
    source: Any = None
    final: Any = None
    draft: Any = None  # the first stage's, where there are several
    reverted: dict[bytes, bool] = field(default_factory=dict)  # by the key of each later stage's outcome
    with_findings: list[tuple[str, Outcome]] = field(default_factory=list)  # segments, and what stands for them


class TranslatedRow:
    def __init__(self, row: Row, pipeline: Pipeline, memory: Memory) -> None:
        self._pipeline = pipeline
        self._memory = memory
        self._findings: dict[tuple[str, Finding], None] = {}  # in order, each with its column
        self.can_retry = False
        self.cells = {column: self._cell(row, column) for column in row.cells}
        if "" in row.errors:
            self._note("", Finding("bad_input", row.errors[""], Severity.FAIL))
        for column, cell in self.cells.items():
            if "chosen" in column and (other := self.cells.get(column.replace("chosen", "rejected"))):
                self._compare_sides(cell, other)
        self.status = _STATUSES[max((finding.severity for _, finding in self._findings), default=Severity.NOTE)]
        if row.skipped:
            self._note("", row.skipped)
            self.status = "skipped"
        self.checks = {finding.check for _, finding in self._findings}

    @property
    def notes(self) -> list[str]:
        """Each begins with its check's name. With several columns it ends with the column's."""
        several = len(self.cells) > 1
        notes = [f"{finding} [{column}]" if several and column else str(finding) for column, finding in self._findings]
        more = len(notes) - _MOST_NOTES
        return [*notes[:_MOST_NOTES], f"more: {more} further notes"] if more > 0 else notes

    def _cell(self, row: Row, column: str) -> Cell:
        source = row.cells[column]
        if column in row.errors:
            self._note(column, Finding("bad_input", row.errors[column], Severity.FAIL))
        if column not in row.texts:
            return Cell(source.selector)
        cell = Cell(source.selector, source.value)
        texts = [self._text(text, cell) for text in row.texts[column]]
        whole = [pair for pair in texts if pair]
        if len(whole) == len(texts):  # a chat with a turn missing would be worse than none
            cell.final = source.replace([final for final, _ in whole])
            cell.draft = source.replace([draft for _, draft in whole]) if len(self._pipeline.stages) > 1 else None
        return cell

    def _text(self, text: Text, cell: Cell) -> tuple[str, str] | None:
        """The final text and the first stage's, or None if a segment failed."""
        text.look_up(self._pipeline.stages, self._memory)
        candidates = [self._candidates(text.column, lookups, cell) for lookups in text.lookups]
        selected, first = [select(own) for own in candidates], [own[0] for own in candidates]
        segments = zip(text.document.segments, selected, strict=True)
        cell.with_findings += [(segment.text, outcome) for segment, outcome in segments if outcome.findings]
        if any(outcome.text is None for outcome in selected):
            return None
        final = text.document.assemble([outcome.text or "" for outcome in selected])
        draft = final if first == selected else text.document.assemble([outcome.text or "" for outcome in first])
        whole_text = [Finding(finding.check, finding.detail, Severity.FLAG) for finding in final.findings]
        if whole_text and not draft.findings:
            self._note(text.column, _reverted(*whole_text[:1]))
            cell.reverted[text.source.encode()] = True
            final, selected, whole_text = draft, first, []
        self._note(text.column, *whole_text, *(finding for outcome in selected for finding in outcome.findings))
        return final.text, draft.text

    def _candidates(self, column: str, lookups: list[Lookup], cell: Cell) -> list[Outcome]:
        outcomes: list[Outcome] = []
        for lookup in lookups:
            if (outcome := lookup.outcome) is None:
                raise NotTranslatedYet
            self.can_retry |= outcome.is_worth_retrying and outcome.tries < MAX_TRIES
            if outcome.status == "failed":
                self._note(column, *outcome.findings)
            if outcome.status == "reverted":
                self._note(column, _reverted(*outcome.findings))
            if outcomes:
                cell.reverted[lookup.key] = outcome.status == "reverted"
            outcomes.append(outcome)
        return outcomes

    def _compare_sides(self, chosen: Cell, rejected: Cell) -> None:
        """A preference model learns whatever tells the sides apart, so translating must not shift that."""
        if chosen.final is None or rejected.final is None:
            return
        if chosen.final == rejected.final and chosen.source != rejected.source:
            self._note(
                "", Finding("pair", "chosen and rejected differ, but their translations are equal", Severity.FLAG)
            )
        reverted = [
            any(was_reverted for key, was_reverted in side.reverted.items() if key not in other.reverted)
            for side, other in ((chosen, rejected), (rejected, chosen))
        ]
        if reverted[0] != reverted[1]:
            side = "chosen" if reverted[0] else "rejected"
            self._note("", Finding("pair", f"only the refinement of {side} was reverted", Severity.FLAG))

    def _note(self, column: str, *findings: Finding) -> None:
        for finding in findings:
            self._findings[column, finding] = None


def _reverted(*findings: Finding) -> Finding:
    return Finding("reverted", f"the draft stands ({'; '.join(map(str, findings))})", Severity.NOTE)
