"""The rows that need a person: those written as bad, and those that a withdrawn decision will make bad again."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import pyarrow as pa

from translation_pipeline.corpus.corrections import CHECK
from translation_pipeline.review.decisions import Decisions
from translation_pipeline.review.index import BAD, MENDED, IndexedShard, reason_counts, statuses_for, with_reason
from translation_pipeline.review.preview import Previewer
from translation_pipeline.review.rows import ShownRow, stored_rows

Scope = tuple[str, str | None, int | None]  # a line's source, row and occurrence


class Counts(NamedTuple):
    rows: int
    reasons: Counter[str]  # the length of each one's list


@dataclass
class _Known:
    """Of one written shard. A corrected row is read again only once the line that was found for it is gone."""

    bare: list[int]  # written with a correction, and now without any
    covered: defaultdict[Scope, list[int]] = field(default_factory=lambda: defaultdict(list))
    uncorrected: dict[int, dict[str, Any]] = field(default_factory=dict)  # as the next run will write them
    is_current: bool = False
    counts: Counts | None = None


class Doubted:
    def __init__(self, previewer: Previewer, decisions: Decisions) -> None:
        self._previewer, self._decisions = previewer, decisions
        self._shards: WeakKeyDictionary[IndexedShard, _Known] = WeakKeyDictionary()
        self._stamp, self._scopes = "", set[Scope]()

    def rows(self, shard: IndexedShard, reason: str = "") -> pa.Table:
        """As `IndexedShard.rows` gives them."""
        statuses, known = statuses_for(reason), self._known(shard)
        written = shard.rows(statuses, reason)
        if not known.bare:
            return written
        numbers = set(known.bare).difference(written["row"].to_pylist())
        again = [row for number in numbers if (row := known.uncorrected[number])["status"] in statuses]
        added = with_reason(pa.Table.from_pylist(again, written.schema), reason)
        return pa.concat_tables([written, added]).sort_by("row")

    def counts(self, shard: IndexedShard) -> Counts:
        if not (known := self._known(shard)).counts:
            reasons = reason_counts(rows := self.rows(shard))
            reasons[MENDED] = len(self.rows(shard, MENDED))
            known.counts = Counts(len(rows), +reasons)
        assert known.counts
        return known.counts

    def _known(self, shard: IndexedShard) -> _Known:
        corrections, settings = self._decisions.corrections, self._previewer.settings
        if self._stamp != self._decisions.stamp:
            self._stamp = self._decisions.stamp
            self._scopes = {(one.source, one.row, one.occurrence) for one in corrections}
            for one in self._shards.values():
                one.is_current = False
        if not (known := self._shards.get(shard)):
            known = self._shards[shard] = _Known(shard.rows(("ok", "skipped", *BAD), CHECK)["row"].to_pylist())
        if known.is_current:
            return known
        lost = [number for scope in known.covered.keys() - self._scopes for number in known.covered.pop(scope)]
        if numbers := sorted([*known.bare, *lost]):
            known.bare, known.counts = [], None
            with self._previewer.opened() as preview:
                for row in stored_rows(shard, numbers, settings):
                    if lines := corrections.about(row.source):
                        known.covered[lines[-1].source, lines[-1].row, lines[-1].occurrence].append(row.number)
                        continue
                    known.bare.append(row.number)
                    if row.number not in known.uncorrected:
                        known.uncorrected[row.number] = _listed(preview(row, {}).row)
        known.is_current = True
        return known


def _listed(row: ShownRow) -> dict[str, Any]:
    score = 0.0 if row.status == "failed" else row.score
    return row.model_dump(include={"shard", "row", "status", "notes"}) | {"score": score}
