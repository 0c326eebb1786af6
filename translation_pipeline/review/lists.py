"""The lists that the page walks through. A run may add rows at the end of one, and never moves or removes any."""

from collections import OrderedDict
from typing import Literal

import pyarrow as pa
from pydantic import BaseModel, Field

from translation_pipeline.review.decisions import Decisions
from translation_pipeline.review.index import BAD, Index, IndexedShard, Place
from translation_pipeline.review.search import decided_rows, rows_with_words

_LISTS_KEPT = 16
_PLACES = pa.schema([("shard", pa.string()), ("row", pa.uint64())])


class Query(BaseModel):
    view: Literal["doubted", "sample", "decided"] = "doubted"
    reason: str = ""
    shard: str = ""
    search: str = ""
    list_id: str = ""  # without one, the list is made anew
    start: int = Field(0, ge=0)


class Lists:
    def __init__(self, index: Index, decisions: Decisions, seed: int) -> None:
        self._index, self._decisions, self._seed = index, decisions, seed
        self._made: OrderedDict[str, tuple[list[IndexedShard], pa.Table]] = (
            OrderedDict()
        )  # each with what it was made of

    def page(self, query: Query, rows: int) -> tuple[int, list[Place]]:
        """The list's length, and its rows from `query.start` on."""
        key, shards = query.model_dump_json(exclude={"start"}), list(self._index.shards.values())
        made_of, places = self._made.pop(key, None) or (None, _PLACES.empty_table())
        if made_of != shards:
            new = self._places(query)
            numbered = new.append_column("place", pa.array(range(len(new)), pa.int64()))
            added = numbered.join(places, _PLACES.names, join_type="left anti").sort_by("place").select(_PLACES.names)
            places = pa.concat_tables([self._still_there(places), added])
        if query.list_id:
            self._made[key] = shards, places
            if len(self._made) > _LISTS_KEPT:
                self._made.popitem(last=False)
        return len(places), [Place(**one) for one in places.slice(query.start, rows).to_pylist()]

    def _still_there(self, places: pa.Table) -> pa.Table:
        sizes = {name: shard.footer.rows.total for name, shard in self._index.shards.items()}
        rows = zip(places["shard"].to_pylist(), places["row"].to_pylist(), strict=True)
        return places.filter(pa.array([row < sizes.get(name, 0) for name, row in rows], pa.bool_()))

    def _places(self, query: Query) -> pa.Table:
        shards = [shard for name, shard in self._index.shards.items() if query.shard in ("", name)]
        if query.view == "sample":
            found = [(place.shard, place.row) for place in self._index.sample(self._seed)]
        elif query.view == "decided" or query.search:
            found = [(shard.name, row) for shard in shards for row in self._found(shard, query)]
        else:
            tables = [shard.rows(BAD, query.reason).drop_columns("notes") for shard in shards]
            return pa.concat_tables(tables).sort_by("score").select(_PLACES.names) if tables else _PLACES.empty_table()
        return pa.table([[name for name, _ in found], [row for _, row in found]], _PLACES)

    def _found(self, shard: IndexedShard, query: Query) -> list[int]:
        corrections, settings = self._decisions.corrections, self._index.settings
        filters = [rows_with_words(shard, query.search, corrections, settings)] if query.search else []
        filters += [list(decided_rows(shard, corrections, settings))] if query.view == "decided" else []
        filters += [shard.rows(BAD, query.reason)["row"].to_pylist()] if query.reason else []
        return sorted(set(filters[0]).intersection(*filters[1:]))
