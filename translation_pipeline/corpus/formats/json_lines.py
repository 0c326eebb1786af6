"""JSON Lines shards. A first pass finds the columns' types; a line that does not fit them spoils only its own row."""

import io
import json
import lzma
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import IO, Any

import pyarrow as pa

from translation_pipeline.corpus.formats.json_types import MAX_KEYS, JsonField, TypeMismatch
from translation_pipeline.corpus.formats.shard import BATCH_BYTES, BATCH_ROWS, Batch, Shard, ShardLayout
from translation_pipeline.errors import ShardError

MAX_LINE_BYTES = 64 << 20
_CODECS = {"gz": "gzip", "bz2": "bz2", "zst": "zstd", "zstd": "zstd", "lz4": "lz4"}


@dataclass(frozen=True, slots=True)
class _Line:
    number: int
    values: dict[str, Any]
    damage: str | None = None


class JsonLinesShard(Shard):
    suffix = re.compile(r"\.(jsonl|ndjson|json(?=\.))(\.(gz|bz2|zstd?|lz4|xz))?$", re.I)

    @property
    def output_name(self) -> str:
        return self.suffix.sub(".parquet", self.name)

    def objects(self) -> Iterator[dict[str, Any]]:
        """Each row as its line has it."""
        with self.reading():
            yield from (line.values for line in chain.from_iterable(self._chunks()))

    def has_objects_at(self, keys: Sequence[str]) -> bool:
        column, *below = keys
        return column in self.layout.schema.names and self._fields[column].has_objects_at(below)

    def _read_layout(self) -> ShardLayout:
        self._fields: dict[str, JsonField] = {}
        rows, damage = 0, None
        for line in chain.from_iterable(self._chunks()):
            rows += 1
            damage = damage or (line.damage and f"line {line.number} {line.damage}")
            for key, value in line.values.items():
                if key not in self._fields:
                    self._fields[key] = JsonField()
                self._fields[key].observe(value)
            if len(self._fields) > MAX_KEYS:
                raise ShardError(f"{self.name} cannot be read: it has more than {MAX_KEYS} different keys")
        if rows and not self._fields:
            raise ShardError(f"{self.name} cannot be read: it holds no JSON object in UTF-8; {damage or 'all are {}'}")
        return ShardLayout(pa.schema([(key, place.type) for key, place in self._fields.items()]), rows)

    def _read_batches(self, columns: Sequence[str] | None) -> Iterator[Batch]:
        schema = self.layout.schema
        for lines in self._chunks():
            damaged = {row: f"line {line.number} {line.damage}" for row, line in enumerate(lines) if line.damage}
            arrays = []
            for column in schema:
                values = []
                for row, line in enumerate(lines):
                    try:
                        values.append(self._fields[column.name].convert(line.values.get(column.name)))
                    except TypeMismatch as why:
                        values.append(None)
                        damaged.setdefault(row, f"line {line.number}, key {column.name!r}: {why}")
                arrays.append(pa.array(values, column.type))
            batch = pa.RecordBatch.from_arrays(arrays, schema=schema)
            yield Batch(batch.select(columns) if columns else batch, damaged)

    def _chunks(self) -> Iterator[list[_Line]]:
        lines: list[_Line] = []
        size = 0
        with self._decompressed() as stream:
            for number, raw in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES), b""), start=1):
                if len(raw) == MAX_LINE_BYTES and not raw.endswith(b"\n"):
                    while (rest := stream.readline(BATCH_BYTES)) and not rest.endswith(b"\n"):
                        pass
                    lines.append(_Line(number, {}, f"is longer than {MAX_LINE_BYTES >> 20} MiB"))
                elif raw.strip(b" \t\r\n\xef\xbb\xbf"):
                    lines.append(self._parse(number, raw))
                    size += len(raw)
                if len(lines) == BATCH_ROWS or size > BATCH_BYTES:
                    yield lines
                    lines, size = [], 0
        if lines:
            yield lines

    def _parse(self, number: int, raw: bytes) -> _Line:
        try:
            values = json.loads(raw.decode("utf-8-sig"))
            if not isinstance(values, dict):
                return _Line(number, {}, "is not a JSON object")
            "".join(values).encode()  # a key with half a surrogate pair could name no column
        except RecursionError:
            return _Line(number, {}, "is nested too deeply")
        except ValueError as error:
            if raw.lstrip().startswith(b"{") and not raw.rstrip(b" \t\r").endswith((b"\n", b"}")):
                raise ShardError(f"{self.name} cannot be read: it is cut off in line {number}") from None
            why = f"{error.msg} (column {error.pos + 1})" if isinstance(error, json.JSONDecodeError) else error
            return _Line(number, {}, f"is not valid JSON in UTF-8: {why}")
        return _Line(number, values)

    @contextmanager
    def _decompressed(self) -> Iterator[IO[bytes]]:
        extension = self.name.rpartition(".")[2].lower()
        with self.open() as file:
            if extension == "xz":
                with lzma.open(file) as stream:
                    yield stream
            else:
                yield io.BufferedReader(pa.input_stream(file, compression=_CODECS.get(extension)), 1 << 18)
