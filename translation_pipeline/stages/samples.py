"""A few rows to show people, some of each status."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

from translation_pipeline.corpus.shapes import map_texts
from translation_pipeline.stages.rows import Row

_CHARS = 1500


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


class Samples:
    def __init__(self, rows_of_each_status: int = 5) -> None:
        self.taken: list[Sample] = []
        self._wanted = rows_of_each_status
        self._counts: Counter[str] = Counter()

    def offer(self, shard: str, number: int, row: Row) -> None:
        if self._counts[row.status] < self._wanted:
            self._counts[row.status] += 1
            for column, cell in row.cells.items():
                shown = _shown(cell.source), _shown(cell.draft), _shown(cell.final)
                self.taken.append(Sample(shard, number, column, row.status, row.notes, *shown))


def _shown(cell: Any) -> str | None:
    texts: list[str] = []
    map_texts(cell, texts.append)
    joined = "\n\n".join(texts)
    return None if cell is None else joined[:_CHARS] + "…" * (len(joined) > _CHARS)
