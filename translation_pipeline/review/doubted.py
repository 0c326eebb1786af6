"""The rows that need a person: those written as bad, and those that a withdrawn decision will make bad again."""

from collections import Counter, defaultdict
from typing import Any
from weakref import WeakKeyDictionary

import pyarrow as pa

from translation_pipeline.corpus.corrections import CHECK, Corrections
from translation_pipeline.review.index import BAD, MENDED, IndexedShard, reason_counts, statuses_for, with_reason
from translation_pipeline.review.preview import Previewer
from translation_pipeline.review.rows import ShownRow, stored_rows

Scope = tuple[str, str | None, int | None]  # a line's source, row and occurrence


class Doubted:
    def __init__(self, previewer: Previewer) -> None:
        self._previewer = previewer
        self._shards: WeakKeyDictionary[IndexedShard, _Withdrawals] = WeakKeyDictionary()
        self._corrections: Corrections | None = None
        self._scopes: set[Scope] = set()

    def rows(self, shard: IndexedShard, corrections: Corrections, reason: str = "") -> pa.Table:
        """As `IndexedShard.rows` gives them."""
        statuses = statuses_for(reason)
        written = shard.rows(statuses, reason)
        if not shard.footer.reasons[CHECK]:
            return written
        if corrections is not self._corrections:
            self._corrections, self._scopes = (
                corrections,
                {(one.source, one.row, one.occurrence) for one in corrections},
            )
        own = self._shards.get(shard) or self._shards.setdefault(shard, _Withdrawals(shard))
        listed = set(written["row"].to_pylist())
        again = [
            row
            for row in own.rows(shard, corrections, self._scopes, self._previewer)
            if row["status"] in statuses and row["row"] not in listed
        ]
        if not again:
            return written
        return pa.concat_tables([written, with_reason(pa.Table.from_pylist(again, written.schema), reason)]).sort_by(
            "row"
        )

    def reasons(self, shard: IndexedShard, corrections: Corrections) -> Counter[str]:
        """The length of each reason's list."""
        counts = reason_counts(self.rows(shard, corrections))
        if shard.footer.existing_columns:
            counts[MENDED] = len(self.rows(shard, corrections, MENDED))
        return +counts


class _Withdrawals:
    """Of one written shard. A corrected row is read again only once the line that was found for it is gone."""

    def __init__(self, shard: IndexedShard) -> None:
        self._covered: defaultdict[Scope, list[int]] = defaultdict(list)
        self._bare = sorted(shard.rows(("ok", "skipped", *BAD), CHECK)["row"].to_pylist())
        self._uncorrected: dict[int, dict[str, Any]] = {}
        self._corrections: Corrections | None = None

    def rows(
        self, shard: IndexedShard, corrections: Corrections, scopes: set[Scope], previewer: Previewer
    ) -> list[dict[str, Any]]:
        """Those written with a correction that have none now, as the next run will write them."""
        if corrections is not self._corrections:
            lost = [number for scope in self._covered.keys() - scopes for number in self._covered.pop(scope)]
            numbers, self._bare = sorted([*self._bare, *lost]), []
            for row in stored_rows(shard, numbers, previewer.settings) if numbers else ():
                if lines := corrections.about(row.source):
                    self._covered[lines[-1].source, lines[-1].row, lines[-1].occurrence].append(row.number)
                else:
                    self._bare.append(row.number)
            if new := [number for number in self._bare if number not in self._uncorrected]:
                with previewer.opened() as preview:
                    rows = stored_rows(shard, new, previewer.settings)
                    self._uncorrected |= {row.number: _listed(preview(row, {}).row) for row in rows}
            self._corrections = corrections
        return [self._uncorrected[number] for number in self._bare]


def _listed(row: ShownRow) -> dict[str, Any]:
    score = 0.0 if row.status == "failed" else row.score
    return row.model_dump(include={"shard", "row", "status", "notes"}) | {"score": score}
