"""A few rows to show people: some of each status, one for each check, and those with the lowest scores."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from pydantic import BaseModel, Field

from translation_pipeline.corpus.fields.paths import FieldSelector
from translation_pipeline.corpus.output.notes import checks_of
from translation_pipeline.corpus.output.scores import LowRow
from translation_pipeline.memory import Candidate
from translation_pipeline.pipeline.rows.assembly import TranslatedRow
from translation_pipeline.units import shortened

_CHARS = 1500
_SEGMENTS = 3
_LOW_CHARS, _LOW_NOTES = 300, 2  # of the rows that each footer keeps


@dataclass(frozen=True)
class SampleSegment:
    """One that has findings."""

    source: str
    translation: str | None  # None if no reply was usable
    reasons: tuple[str, ...]


@dataclass(frozen=True)
class Sample:
    shard: str
    row: int  # from 0
    column: str
    status: str
    notes: list[str]
    source: str | None
    draft: str | None
    final: str | None
    doubts: list[SampleSegment] = field(default_factory=list)  # in a long text they may lie past what is shown


class Samples(BaseModel):
    wanted: int = 5  # rows of each status
    taken: list[Sample] = []
    counts: Counter[str] = Field(default_factory=Counter)
    checks: set[str] = set()

    def lacks(self, status: str) -> bool:
        return self.counts[status] < self.wanted

    def offer(self, shard: str, number: int, row: TranslatedRow) -> None:
        if not self.lacks(row.status) and self.checks.issuperset(checks_of(row.notes)):
            return
        self.counts[row.status] += 1
        self.checks.update(checks_of(row.notes))
        told: set[SampleSegment] = set()  # the sides of a pair share their prompt's
        for column, cell in row.cells.items():
            source, draft, final = (_shown(value, cell.selector) for value in (cell.source, cell.draft, cell.final))
            segments = _varied(cell.selected, told)
            told.update(segments)
            self.taken.append(Sample(shard, number, column, row.status, row.notes, source, draft, final, segments))


def low_row(score: float, shard: str, number: int, row: TranslatedRow, check: str) -> LowRow:
    cells = row.cells.values()
    return LowRow(
        score=score,
        shard=shard,
        row=number,
        notes=[note for note in row.notes if note.startswith(check)][:_LOW_NOTES],
        source=shortened("\n\n".join(_shown(cell.source, cell.selector) or "" for cell in cells), _LOW_CHARS),
        translation=shortened("\n\n".join(_shown(cell.final, cell.selector) or "" for cell in cells), _LOW_CHARS),
    )


def _varied(selected: Sequence[Candidate], told: set[SampleSegment]) -> list[SampleSegment]:
    """The first of each kind."""
    kinds: dict[tuple[str, ...], SampleSegment] = {}
    for one in (one for one in selected if one.findings):
        if (segment := SampleSegment(one.source.text, one.text, tuple(map(str, one.findings)))) not in told:
            kinds.setdefault(tuple(finding.check for finding in one.findings), segment)
    return list(kinds.values())[:_SEGMENTS]


def _shown(cell: Any, selector: FieldSelector) -> str | None:
    if cell is None:
        return None
    parts = []
    for item in cell if isinstance(cell, list) else [cell]:
        if texts := selector.texts(item):
            parts.append((f"[{role}] " if (role := texts[0].role) else "") + "\n\n".join(text.value for text in texts))
    return shortened("\n\n".join(parts), _CHARS)
