"""Assembles one row's translation from its candidates, and gives the row its status."""

from dataclasses import dataclass, field
from typing import Any, Self

from translation_pipeline.corpus.fields.paths import FieldSelector
from translation_pipeline.corpus.fields.selection import SourceRow
from translation_pipeline.corpus.output.scores import SCORE_COLUMNS
from translation_pipeline.corpus.output.shards import NOTES_COLUMN, STATUS_COLUMN, RowStatus, added_columns
from translation_pipeline.corpus.output.written_rows import WrittenRow
from translation_pipeline.memory import MAX_TRIES, Outcome
from translation_pipeline.pipeline.carrying import written_findings
from translation_pipeline.pipeline.rows.checks import translation_findings
from translation_pipeline.pipeline.rows.row import Lookup, Row, Text
from translation_pipeline.pipeline.rows.select import select
from translation_pipeline.quality import Finding, Severity
from translation_pipeline.settings import Settings
from translation_pipeline.text import Assembled

_MOST_NOTES = 20
_SCORE = SCORE_COLUMNS["score"].name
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
    def __init__(self, row: Row, has_drafts: bool = False) -> None:
        """Takes a row that has been through the stages' look-ups."""
        if not row.is_complete:
            raise NotTranslatedYet
        self._has_drafts = has_drafts
        self.values = dict(row.values)
        self._findings: dict[tuple[str, Finding], None] = {}  # in order, each with its column
        self.can_retry = False
        self._scores: list[float | None] = []  # of the selected translations
        self.translations: dict[Text, tuple[str, list[str]]] = {}  # of each text that models made, and of its segments
        self._candidate_keys: set[bytes] = set()
        self._finals: dict[Text, str] = {}
        self.cells = {column: self._cell(row, column) for column in row.cells}
        self.can_retry |= any(_can_retry(one.outcome) for one in row.lookups if one.key not in self._candidate_keys)
        for column, finding in (*row.findings, *translation_findings(row, self._finals)):
            self._note(column, finding)
        if "" in row.errors:
            self._note("", Finding("bad_input", row.errors[""], Severity.FAIL))
        for column, cell in self.cells.items():
            if "chosen" in column and (other := self.cells.get(column.replace("chosen", "rejected"))):
                self._compare_sides(cell, other)
        if self._finals and all(text.is_corrected for text in row.all_texts()):  # a person has settled all of it
            self._findings = {key: None for key in self._findings if key[1].severity is not Severity.FLAG}
            self.values = {name: 1.0 if name == _SCORE else None for name in self.values}
        self.status = _STATUSES[max((finding.severity for _, finding in self._findings), default=Severity.NOTE)]
        if row.skipped:
            self._note("", row.skipped)
            self.status = "skipped"
        if _SCORE in self.values:
            scores: list[Any] = [self.values[_SCORE], *self._scores]
            self.values[_SCORE] = None if None in scores or self.status in ("failed", "skipped") else min(scores)
        self.checks = {finding.check for _, finding in self._findings}
        flags = {finding.check for _, finding in self._findings if finding.severity is Severity.FLAG}
        self.is_only_language_bound = self.status == "flagged" and flags == {"language_bound"}

    @classmethod
    def copied(cls, source: SourceRow, written: WrittenRow, settings: Settings) -> Self:
        """An `ok` or flagged row from the earlier output."""
        row = cls(Row({}, findings=[("", finding) for finding in written_findings(written)], values=written))
        for column, cell in source.cells.items():
            final, *draft = (written[name] for name in added_columns(column, settings))
            row.cells[column] = Cell(cell.selector, cell.value, final, *draft)
        return row

    def as_written(self, settings: Settings) -> WrittenRow:
        written = self.values | {STATUS_COLUMN: self.status, NOTES_COLUMN: self.notes}
        for column, cell in self.cells.items():
            written.update(zip(added_columns(column, settings), (cell.final, cell.draft), strict=False))
        return written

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
        self._finals |= {text: pair[0] for text, pair in zip(row.texts[column], texts, strict=True) if pair}
        if len(whole) == len(texts):  # a chat with a turn missing would be worse than none
            cell.final = source.replace([final for final, _ in whole])
            drafts = [draft for _, draft in whole if draft is not None]
            cell.draft = source.replace(drafts) if self._has_drafts and len(drafts) == len(texts) else None
        return cell

    def _text(self, text: Text, cell: Cell) -> tuple[str, str | None] | None:
        """The final text and the first stage's, or None if a segment failed."""
        if text.correction is not None:
            return text.correction, self._superseded(text)
        if text.carried:
            return text.carried.final, text.carried.draft
        selected, first = [], []
        for segment, lookups in zip(text.document.segments, text.candidates, strict=True):
            selected.append(outcome := self._selected(text.column, lookups, cell))
            first.append(lookups[0].outcome or outcome)
            cell.with_findings += [(segment.text, outcome)] if outcome.findings else []
        if (final := _assembled(text, selected)) is None:
            return None
        draft = final if first == selected else _assembled(text, first)
        whole_text = [Finding(finding.check, finding.detail, Severity.FLAG) for finding in final.findings]
        if whole_text and draft and not draft.findings:
            self._note(text.column, _reverted(*whole_text[:1]))
            cell.reverted[text.source.encode()] = True
            final, selected, whole_text = draft, first, []
        self._note(text.column, *whole_text, *(finding for outcome in selected for finding in outcome.findings))
        self._scores += [outcome.score for outcome in selected]
        self.translations[text] = final.text, [outcome.text or "" for outcome in selected]
        return final.text, draft.text if draft else None

    def _superseded(self, text: Text) -> str | None:
        """The draft of a corrected text, if there is one. What the checks held against it no longer counts."""
        if text.carried or not all(own and all(one.outcome for one in own) for own in text.candidates):
            return text.carried.draft if text.carried else None
        selected = [outcome for outcome in text.selected() if outcome]
        if final := _assembled(text, selected):
            self.translations[text] = final.text, [outcome.text or "" for outcome in selected]
        draft = _assembled(text, [own[0].outcome for own in text.candidates if own[0].outcome])
        return draft.text if draft else None

    def _selected(self, column: str, lookups: list[Lookup], cell: Cell) -> Outcome:
        outcomes = [lookup.outcome for lookup in lookups if lookup.outcome]
        selected = select(outcomes)
        self._candidate_keys.update(lookup.key for lookup in lookups)
        self.can_retry |= any(map(_can_retry, outcomes if selected.text is None else outcomes[1:]))
        if selected.text is None:
            self._note(column, *selected.findings)
            return selected
        for lookup, later in zip(lookups[1:], outcomes[1:], strict=True):
            cell.reverted[lookup.key] = is_reverted = bool(later.findings) and later.text != selected.text
            if is_reverted:
                self._note(column, _reverted(*later.findings))
        return selected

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


def _assembled(text: Text, outcomes: list[Outcome]) -> Assembled | None:
    translations = [outcome.text for outcome in outcomes if outcome.text is not None]
    return text.document.assemble(translations) if len(translations) == len(outcomes) else None


def _can_retry(outcome: Outcome | None) -> bool:
    return outcome is not None and outcome.is_worth_retrying and outcome.tries < MAX_TRIES


def _reverted(*findings: Finding) -> Finding:
    return Finding("reverted", f"the draft stands ({'; '.join(map(str, findings))})", Severity.NOTE)
