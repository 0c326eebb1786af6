"""A source shard with its existing translation in further columns."""

from array import array
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import pyarrow as pa

from translation_pipeline import languages
from translation_pipeline.corpus.existing.paths import given_paths, joined_name
from translation_pipeline.corpus.existing.slips import shifts
from translation_pipeline.corpus.existing.store import TranslationStore
from translation_pipeline.corpus.fields.paths import cells, top_column, values_at
from translation_pipeline.corpus.formats.shard import Batch, Shard, ShardLayout
from translation_pipeline.corpus.json_values import array_of
from translation_pipeline.settings import Settings


class JoinedShard(Shard):
    def __init__(self, source: Shard, settings: Settings, store: TranslationStore | None) -> None:
        """Without a `store`, the translation is in the source's own columns."""
        super().__init__(source.folder, source.file)
        self.source, self.store, self._settings = source, store, settings

    @property
    def output_name(self) -> str:
        return self.source.output_name

    @property
    def is_always_data(self) -> bool:
        return self.source.is_always_data

    @property
    def unjoined(self) -> Shard:
        return self.source

    def beginning(self, size: int) -> "JoinedShard":
        """A join to other files needs every row."""
        return self if self.store else JoinedShard(self.source.beginning(size), self._settings, None)

    def verified(self, fingerprint: str) -> "JoinedShard":
        shard = JoinedShard(self.source.verified(fingerprint), self._settings, self.store)
        shard._shifts = self._shifts
        return shard

    def _read_layout(self) -> ShardLayout:
        schema, settings = self.source.layout.schema, self._settings
        if self.store:
            fields = [*schema, *(one.with_name(joined_name(one.name, settings)) for one in self.store.schema)]
            _ = self._shifts  # it refuses unequal row counts
        else:
            holders = {top_column(path, schema.names) for path in given_paths(settings).values()}
            fields = [one.with_name(joined_name(one.name, settings)) if one.name in holders else one for one in schema]
        return ShardLayout(pa.schema(fields if schema.names else [], schema.metadata), self.source.layout.rows)

    def _read_batches(self, columns: Sequence[str] | None) -> Iterator[Batch]:
        first, names = 0, self.layout.schema.names
        for batch in self.source.batches():
            arrays, damaged = list(batch.rows.columns), dict(batch.damaged)
            if self.store:
                found = [self.store.find(key) for key in self.store.keys(self.source, batch.rows, first)]
                for place, field in enumerate(self.store.schema):
                    arrays.append(array_of([values[place] if values else None for values, _ in found], field.type))
                problems = (problem or self._slip(first + row) for row, (_, problem) in enumerate(found))
                damaged = {row: problem for row, problem in enumerate(problems) if problem} | damaged
            rows = pa.RecordBatch.from_arrays(arrays, names)
            yield Batch(rows.select(columns) if columns else rows, damaged, batch.objects)
            first += rows.num_rows

    def _slip(self, row: int) -> str | None:
        if not (self._shifts and (shift := self._shifts[row])):
            return None
        return (
            f"existing: the join by order has slipped in {self.name}: the translation of row {row} seems to be in "
            f"row {row + shift}. Mend the file, or set existing.key"
        )

    @cached_property
    def _shifts(self) -> Sequence[int]:
        if not self.store or self.store.key:
            return ()
        settings, names, sizes = self._settings, self.store.schema.names, (array("f"), array("f"))
        paths = given_paths(settings)
        for batch in self.source.batches():
            chosen = {top_column(path, batch.rows.schema.names) for path in paths}
            columns = {name: cells(batch.rows.column(name)) for name in chosen if name}
            for row, key in enumerate(self.store.keys(self.source, batch.rows, len(sizes[0]))):
                translated = dict(zip(names, self.store.find(key)[0] or (), strict=False))
                sizes[0].append(
                    _size({name: own[row] for name, own in columns.items()}, list(paths), settings.source_lang)
                )
                sizes[1].append(_size(translated, list(paths.values()), settings.target_lang))
        return shifts(*sizes)


def _size(row: dict[str, Any], paths: list[str], language: str) -> float:
    columns = ((path, column) for path in paths if (column := top_column(path, row)))
    values = (value for path, column in columns for value in values_at(row[column], path[len(column) + 1 :]))
    return sum(languages.size(str(value), language) for value in values)
