"""A few rows to show people: some of each status, and one for each reason."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from translation_pipeline.corpus.fields import map_texts, role_of
from translation_pipeline.stages.recall import check_name
from translation_pipeline.stages.rows import Doubt, Row
from translation_pipeline.units import shortened

_CHARS = 1500
_DOUBTS = 3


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
    doubts: list[Doubt] = field(default_factory=list)  # in a long text they may lie past what is shown


class Samples:
    def __init__(self, rows_of_each_status: int = 5) -> None:
        self.taken: list[Sample] = []
        self._wanted = rows_of_each_status
        self._counts: Counter[str] = Counter()
        self._checks: set[str] = set()

    def offer(self, shard: str, number: int, row: Row) -> None:
        notes = row.notes
        if self._counts[row.status] >= self._wanted and self._checks.issuperset(map(check_name, notes)):
            return
        self._counts[row.status] += 1
        self._checks.update(map(check_name, notes))
        told: set[Doubt] = set()  # the sides of a pair share their prompt's
        for column, cell in row.cells.items():
            shown = _shown(cell.source), _shown(cell.draft), _shown(cell.final)
            doubts = _varied([doubt for doubt in cell.doubts if doubt not in told])
            told.update(doubts)
            self.taken.append(Sample(shard, number, column, row.status, notes, *shown, doubts))


def _varied(doubts: list[Doubt]) -> list[Doubt]:
    """The first of each kind."""
    kinds: dict[tuple[str, ...], Doubt] = {}
    for doubt in doubts:
        kinds.setdefault(tuple(map(check_name, doubt.reasons)), doubt)
    return list(kinds.values())[:_DOUBTS]


def _shown(cell: Any) -> str | None:
    if cell is None:
        return None
    parts = []
    for item in cell if isinstance(cell, list) else [cell]:
        texts: list[str] = []
        map_texts(item, texts.append)
        if texts:
            parts.append((f"[{role}] " if (role := role_of(item)) else "") + "\n\n".join(texts))
    return shortened("\n\n".join(parts), _CHARS)
