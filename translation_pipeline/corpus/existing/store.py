"""The translations in other files, spilled to disk so that a row can be found by its key or its number."""

import hashlib
import json
import pickle
import sqlite3
from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from typing import Any

import pyarrow as pa

from translation_pipeline.corpus.fields.paths import cells, missing_column, top_column, values_at
from translation_pipeline.corpus.fingerprints import Fingerprints
from translation_pipeline.corpus.formats import Shard
from translation_pipeline.corpus.output.casting import cast, common_type
from translation_pipeline.errors import ShardError


class TranslationStore:
    def __init__(
        self, sources: Sequence[Shard], shards: Sequence[Shard], paths: Sequence[str], key: str | None
    ) -> None:
        self.key = key
        self._sources, self._shards, self._paths = sources, shards, paths

    @cached_property
    def schema(self) -> pa.Schema:
        """Of the columns that hold translations."""
        types: dict[str, list[pa.DataType]] = {}
        for shard in (one for one in self._shards if one.layout.rows):
            for path in self._paths:
                column = _column(shard, path, "existing: ")
                types.setdefault(column, []).append(shard.layout.schema.field(column).type)
        return pa.schema([(name, reduce(common_type, own)) for name, own in types.items()])

    def fingerprint(self, fingerprints: Fingerprints) -> str:
        """Changes with any translation, and with all that decides which source row it goes to."""
        deciding = [*self._shards, *(() if self._is_paired or len(self._sources) == 1 else self._sources)]
        return hashlib.sha256(
            json.dumps([fingerprints.of_file(one.folder, one.file) for one in deciding]).encode()
        ).hexdigest()[:32]

    def keys(self, source: Shard, batch: pa.RecordBatch, first: int) -> list[str | None]:
        """Of a batch of the source, whose first row has that number."""
        if self.key:
            return _keys(source, batch, self.key)
        start = self._starts[source.name] + first
        return list(map(str, range(start, start + batch.num_rows)))

    def find(self, key: str | None) -> tuple[Sequence[Any] | None, str | None]:
        """A row's values, if it has any, or else perhaps why it cannot be joined."""
        rows = self._database.execute("SELECT place, cells FROM rows WHERE key = ? LIMIT 4", (key,)).fetchall()
        own = [(place, pickle.loads(values)) for place, values in rows if values]
        for places in ([place for place, _ in own], [place for place, values in rows if not values]):
            if len(places) > 1:
                return None, f"existing.key: {self.key} is {key!r} both in {places[0]} and in {places[1]}"
        if own and isinstance(own[0][1], str):
            return None, f"existing: {own[0][0]}: {own[0][1]}"
        return own[0][1] if own else None, None

    @cached_property
    def _is_paired(self) -> bool:
        return not self.key and [one.output_name for one in self._sources] == [one.output_name for one in self._shards]

    @cached_property
    def _starts(self) -> dict[str, int]:
        groups = zip(([one] for one in self._sources), ([one] for one in self._shards), strict=True)
        for sides in groups if self._is_paired else [(self._sources, self._shards)]:
            counts = [sum(one.layout.rows for one in side) for side in sides]
            if counts[0] != counts[1]:
                names = [side[0].name if len(side) == 1 else f"{len(side)} files" for side in sides]
                raise ShardError(
                    f"existing: the source ({names[0]}) has {counts[0]:,} rows and the translation ({names[1]}) has "
                    f"{counts[1]:,}, so they cannot be joined by order. Set existing.key"
                )
        starts, total = {}, 0
        for shard in self._sources:
            starts[shard.name], total = total, total + shard.layout.rows
        return starts

    @cached_property
    def _database(self) -> sqlite3.Connection:
        """It has no name, so nothing is left of it after a kill. The source's keys are in it, to find duplicates."""
        database = sqlite3.connect("", check_same_thread=False, cached_statements=0)  # two threads read it at once
        try:
            database.execute("CREATE TABLE rows (key TEXT, place TEXT, cells BLOB)")
            database.executemany("INSERT INTO rows VALUES (?, ?, ?)", self._rows())
            database.execute("CREATE INDEX keys ON rows (key)")
        except sqlite3.OperationalError as error:
            raise ShardError(f"existing: the translations do not fit the temporary folder: {error}") from None
        return database

    def _rows(self) -> Iterator[tuple[str | None, str, bytes | None]]:
        total = 0
        for shard in self._shards:
            first = total
            for batch in shard.batches():
                rows = batch.rows
                keys = _keys(shard, rows, self.key) if self.key else map(str, range(total, total + rows.num_rows))
                values = zip(*(cells(cast(rows.column(one.name), one.type)) for one in self.schema), strict=True)
                for index, (key, own) in enumerate(zip(keys, values, strict=True)):
                    damage = batch.damaged.get(index) or next(
                        (str(one) for one in own if isinstance(one, Exception)), None
                    )
                    yield key, f"{shard.name}, row {total - first + index}", pickle.dumps(damage or own)
                total += rows.num_rows
        for shard in (one for one in self._sources if self.key and one.layout.rows):
            assert self.key
            batches = shard.batches([_column(shard, self.key, "existing.key: ")])
            source_keys = (key for batch in batches for key in _keys(shard, batch.rows, self.key))
            yield from ((key, f"{shard.name}, row {number}", None) for number, key in enumerate(source_keys))


def _column(shard: Shard, path: str, setting: str) -> str:
    if column := top_column(path, shard.layout.schema.names):
        return column
    raise ShardError(setting + missing_column(shard.name, path, shard.layout.schema.names))


def _keys(shard: Shard, batch: pa.RecordBatch, path: str) -> list[str | None]:
    """As text, since a CSV file has "7" where another has 7 or 7.0."""
    column = _column(shard, path, "existing.key: ")
    values = (next(values_at(cell, path[len(column) + 1 :]), None) for cell in cells(batch.column(column)))
    return [
        None if one is None else str(int(one) if isinstance(one, float) and one.is_integer() else one).strip()
        for one in values
    ]
