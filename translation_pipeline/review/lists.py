"""The lists that the page walks through. A run may add rows at the end of one, and never moves or removes any."""

from collections import OrderedDict
from collections.abc import Callable
from dataclasses import asdict
from typing import Literal, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, Field

from translation_pipeline.review.index import Index, IndexedShard, Place

PAGE_ROWS = 20
PLACES = pa.schema([("shard", pa.string()), ("row", pa.uint64())])
_LISTS_KEPT = 16


class Filter(BaseModel):
    view: Literal["doubted", "sample", "decided"] = "doubted"
    reason: str = ""
    shard: str = ""
    search: str = ""


class Query(Filter):
    """The page says which row it is at, since a position means nothing once the list has been made anew."""

    list_id: str = ""  # without one, the list is made anew
    from_shard: str = ""
    from_row: int = Field(0, ge=0)
    at: int = Field(0, ge=0)  # where that row goes, if the list lacks it
    step: int = 0


class Window(NamedTuple):
    total: int
    at: int
    start: int
    places: list[Place]


class Lists:
    def __init__(self, index: Index, make: Callable[[Filter], pa.Table]) -> None:
        self._index, self._make = index, make
        self._made: OrderedDict[str, tuple[list[IndexedShard], pa.Table]] = OrderedDict()  # with what each was made of

    def window(self, query: Query) -> Window:
        """The part of the list that holds the row `query.step` after the named one."""
        key, shards = (
            query.model_dump_json(include={"list_id", *Filter.model_fields}),
            list(self._index.shards.values()),
        )
        made_of, places = self._made.pop(key, None) or (None, PLACES.empty_table())
        if made_of != shards:
            new = self._make(query)
            numbered = new.append_column("place", pa.array(range(len(new)), pa.int64()))
            added = numbered.join(places, PLACES.names, join_type="left anti").sort_by("place").select(PLACES.names)
            places = pa.concat_tables([self._still_there(places), added])
        at = min(query.at, len(places))
        if named := self._still_there(pa.Table.from_pylist([asdict(Place(query.from_shard, query.from_row))], PLACES)):
            is_it = pc.and_(pc.equal(places["shard"], named["shard"][0]), pc.equal(places["row"], named["row"][0]))
            if (found := pc.index(is_it, True).as_py()) >= 0:
                at = found
            else:
                places = pa.concat_tables([places[:at], named, places[at:]])
        if query.list_id:
            self._made[key] = shards, places
            if len(self._made) > _LISTS_KEPT:
                self._made.popitem(last=False)
        at = max(min(at + query.step, len(places) - 1), 0)
        start = at - at % PAGE_ROWS
        return Window(len(places), at, start, [Place(**one) for one in places.slice(start, PAGE_ROWS).to_pylist()])

    def _still_there(self, places: pa.Table) -> pa.Table:
        sizes = {name: shard.footer.rows.total for name, shard in self._index.shards.items()}
        rows = zip(places["shard"].to_pylist(), places["row"].to_pylist(), strict=True)
        return places.filter(pa.array([row < sizes.get(name, 0) for name, row in rows], pa.bool_()))
