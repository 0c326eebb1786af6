"""JSON Lines shards. A first pass finds the columns' types; a line that does not fit them spoils only its own row."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

import pyarrow as pa

from translation_pipeline.corpus.formats.json_types import MAX_KEYS, JsonField, TypeMismatch, is_whole
from translation_pipeline.corpus.formats.shard import (
    BATCH_BYTES,
    COMPRESSED,
    MAX_ROW_BYTES,
    Batch,
    Shard,
    ShardLayout,
    TextRow,
    in_batches,
)
from translation_pipeline.corpus.json_values import array_of


class JsonLinesShard(Shard):
    suffix = re.compile(rf"\.(jsonl|ndjson){COMPRESSED}", re.I)

    @property
    def is_always_data(self) -> bool:
        return True

    def objects(self) -> Iterator[dict[str, Any]]:
        """Each row as the file has it."""
        with self.reading():
            for record in self._records():
                yield record.values | {name: record.values.get(own) for name, own in self._own_names.items()}

    def objects_numbered(self, numbers: Sequence[int]) -> list[dict[str, Any]]:
        """It reads no further than the last of them."""
        wanted = set(numbers)
        with self.reading():
            records = enumerate(islice(self._records(), max(wanted, default=-1) + 1))
            rows = [record.values for number, record in records if number in wanted]
        return [dict(zip(self.options.respelled(row), row.values(), strict=True)) for row in rows]

    def objects_at(self, keys: Sequence[str]) -> JsonField | None:
        """What is known of the objects at a place, if it has any."""
        column, *below = keys
        field = self._fields.get(self._own_names.get(column, column)) if self.layout.rows else None
        return field and field.objects_at(below)

    def is_mixed_at(self, keys: Sequence[str]) -> bool:
        column, *below = keys
        field = self._fields.get(self._own_names.get(column, column)) if self.layout.rows else None
        return bool(field and field.is_mixed_at(below))

    def _read_layout(self) -> ShardLayout:
        self._fields: dict[str, JsonField] = {}
        rows, damage = 0, None
        for record in self._up_to_limit(self._records()):
            rows += 1
            damage = damage or (record.damage and f"{record.place} {record.damage}")
            for key, value in record.values.items():
                if key not in self._fields:
                    self._fields[key] = JsonField(
                        is_chosen=self.options.missing_columns([key]) != list(self.options.columns)
                    )
                self._fields[key].observe(value)
            if len(self._fields) > MAX_KEYS:
                raise self._unreadable(f"it has more than {MAX_KEYS} different keys")
        if rows and not self._fields:
            raise self._unreadable(f"it holds no JSON object in UTF-8; {damage or 'all are {}'}")
        return ShardLayout(pa.schema([(key, field.type) for key, field in self._fields.items()]), rows)

    def _read_batches(self, columns: Sequence[str] | None) -> Iterator[Batch]:
        schema = self._own_layout.schema
        for records, damaged in in_batches(self._up_to_limit(self._records())):
            arrays = []
            for column in schema:
                values = []
                for row, record in enumerate(records):
                    try:
                        values.append(self._fields[column.name].convert(record.values.get(column.name)))
                    except TypeMismatch as mismatch:
                        values.append(mismatch.stored)
                        damaged.setdefault(row, f"{record.place}, key {column.name!r}: {mismatch}")
                arrays.append(array_of(values, column.type))
            batch = pa.RecordBatch.from_arrays(arrays, schema=schema)
            yield Batch(batch.select(columns) if columns else batch, damaged, [record.values for record in records])

    def _records(self) -> Iterator[TextRow]:
        with self._decompressed() as stream:
            for number, raw in enumerate(iter(lambda: stream.readline(MAX_ROW_BYTES), b""), start=1):
                if len(raw) == MAX_ROW_BYTES and not raw.endswith(b"\n"):
                    while (rest := stream.readline(BATCH_BYTES)) and not rest.endswith(b"\n"):
                        pass
                    yield TextRow(f"line {number}", {}, damage=f"is longer than {MAX_ROW_BYTES >> 20} MiB")
                elif raw.strip(b" \t\r\n\xef\xbb\xbf"):
                    yield self._parse(f"line {number}", raw)

    def _parse(self, place: str, raw: bytes) -> TextRow:
        try:
            return record_of(place, json.loads(raw.decode("utf-8-sig")), len(raw))
        except RecursionError:
            return TextRow(place, {}, damage="is nested too deeply")
        except ValueError as error:
            if raw.lstrip().startswith(b"{") and not raw.rstrip(b" \t\r").endswith((b"\n", b"}")):
                raise self._unreadable(f"it is cut off in {place}") from None
            why = f"{error.msg} (column {error.pos + 1})" if isinstance(error, json.JSONDecodeError) else error
            return TextRow(place, {}, damage=f"is not valid JSON in UTF-8: {why}")


def record_of(place: str, value: object, size: int) -> TextRow:
    if not isinstance(value, dict):
        return TextRow(place, {}, damage="is not a JSON object")
    if not is_whole("".join(value)):
        return TextRow(place, {}, damage="has a key with half a surrogate pair")
    return TextRow(place, value, size)
