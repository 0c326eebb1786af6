"""What the review page asks for: a list of rows, one row in full, and the effect of a decision."""

from contextlib import closing
from functools import lru_cache
from itertools import groupby
from typing import Any, Literal

import pyarrow as pa
from pydantic import BaseModel, Field

from translation_pipeline.corpus.corrections import Correction
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.rows.corrections import loss
from translation_pipeline.review import doubts
from translation_pipeline.review.decisions import Decision, Decisions
from translation_pipeline.review.index import BAD, Index, Place
from translation_pipeline.review.rows import ShownRow, search, shown_rows
from translation_pipeline.settings import Settings

PAGE_ROWS = 20


class Query(BaseModel):
    view: Literal["doubted", "sample"] = "doubted"
    reason: str = ""
    shard: str = ""
    search: str = ""
    start: int = Field(0, ge=0)


class Desk:
    def __init__(self, settings: Settings, seed: int) -> None:
        self._settings = settings
        self._seed = seed
        self._pipeline = Pipeline(settings, needs_weights=False)
        self._index = Index(settings)
        self._decisions = Decisions(settings)
        self._search = lru_cache(10_000)(
            lambda shard, reason, words: search(shard, shard.rows(BAD, reason), words, settings)
        )

    def overview(self) -> dict[str, Any]:
        self._index.refresh()
        counts = {name: one.footer.rows.flagged + one.footer.rows.failed for name, one in self._index.shards.items()}
        return {
            "source_lang": self._settings.source_lang,
            "target_lang": self._settings.target_lang,
            "file": str(self._decisions.path),
            "rows": sum(shard.footer.rows.total for shard in self._index.shards.values()),
            "reasons": self._index.reasons().most_common(),
            "shards": [[name, count] for name, count in counts.items() if count],
        }

    def page(self, query: Query) -> dict[str, Any]:
        self._index.refresh()
        total, places = self._sample(query) if query.view == "sample" else self._doubted(query)
        rows: dict[Place, ShownRow] = {}
        for name, own in groupby(sorted(places, key=lambda one: (one.shard, one.row)), lambda one: one.shard):
            numbers = [place.row for place in own]
            rows |= {Place(name, row.row): row for row in shown_rows(self._index.shards[name], numbers, self._settings)}
        with closing(Memory(self._settings)) as memory:
            shown = [self._shown(rows[place], memory) for place in places]
        signatures = [shard.footer.signature for shard in self._index.shards.values()]
        rate = self._decisions.error_rate(signatures)
        return {
            "total": total,
            "rows": shown,
            "decided": len({one.row for one in self._decisions.corrections if one.row}),
            "error_rate": rate and rate.model_dump(),
        }

    def decide(self, decision: Decision) -> dict[str, Any]:
        return {"warnings": [lost for line in self._decisions.add(decision) if (lost := loss(line))]}

    def undo(self, digest: str) -> dict[str, Any]:
        return {"undone": self._decisions.undo(digest)}

    def _sample(self, query: Query) -> tuple[int, list[Place]]:
        places = list(self._index.sample(self._seed))
        return len(places), places[query.start : query.start + PAGE_ROWS]

    def _doubted(self, query: Query) -> tuple[int, list[Place]]:
        tables = [
            self._search(shard, query.reason, query.search) if query.search else shard.rows(BAD, query.reason)
            for name, shard in self._index.shards.items()
            if query.shard in ("", name)
        ]
        if not tables:
            return 0, []
        rows = pa.concat_tables(table.drop_columns("notes") for table in tables).sort_by("score")
        return len(rows), [Place(one["shard"], one["row"]) for one in rows.slice(query.start, PAGE_ROWS).to_pylist()]

    def _shown(self, row: ShownRow, memory: Memory) -> dict[str, Any]:
        corrections, parts = (
            self._decisions.corrections.of_row(row.source),
            doubts.doubted_parts(row, self._pipeline, memory),
        )
        texts = [
            text.model_dump()
            | {
                "source_pieces": doubts.pieces(text.source, parts),
                "translation_pieces": doubts.pieces(text.translation or "", parts),
                "correction": (one := corrections.get(text.source)) and one.translation,
            }
            for text in row.texts
        ]
        return row.model_dump() | {
            "texts": texts,
            "reasons": [reason.model_dump() for reason in doubts.reasons(row)],
            "decision": _decision(list(corrections.values())),
            "signature": self._index.shards[row.shard].footer.signature,
        }


def _decision(corrections: list[Correction]) -> str | None:
    if any(one.drop for one in corrections):
        return "dropped"
    return (max(corrections, key=lambda one: one.line).decision or "corrected") if corrections else None
