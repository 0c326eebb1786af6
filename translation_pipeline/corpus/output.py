"""The output's format: its columns, and the footer that says how far a shard is up to date."""

import base64
import json
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import astuple, dataclass
from typing import Literal

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, Field

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.listing import is_ignored
from translation_pipeline.corpus.shapes import translated_type
from translation_pipeline.corpus.shard import Shard
from translation_pipeline.errors import FormatVersionError, ShardError
from translation_pipeline.settings import Settings, suggestion

FORMAT_VERSION = 1
STATUS_COLUMN = "translation_status"
NOTES_COLUMN = "translation_notes"
Status = Literal["ok", "flagged", "failed"]

_FOOTER_KEY = b"translation_pipeline"
_ROW_GROUP_BYTES = 8 << 20
_SMALL_DICTIONARY = 16 << 10  # bytes; such a one is a list of categories, and stays whole


@dataclass(slots=True)
class Counts:
    total: int = 0
    ok: int = 0
    flagged: int = 0
    failed: int = 0

    def add(self, status: Status) -> None:
        self.total += 1
        setattr(self, status, getattr(self, status) + 1)

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*map(sum, zip(astuple(self), astuple(other), strict=True)))


class Footer(BaseModel):
    format_version: int = FORMAT_VERSION
    source: str
    source_fingerprint: str
    signature: str
    checks_version: int
    models: dict[str, dict[str, str]]  # by stage
    columns: dict[str, str]  # each source column's translation
    rows: Counts = Field(default_factory=Counts)
    rows_to_retry: int = 0
    reasons: Counter[str] = Field(default_factory=Counter)  # rows, by the first word of their notes


def translation_column(column: str, settings: Settings) -> str:
    return f"{column}_{settings.target_lang}"


def draft_column(column: str, settings: Settings) -> str:
    return f"{translation_column(column, settings)}_draft"


def output_schema(shard: Shard, settings: Settings) -> pa.Schema:
    """The source's columns and ours. Raises ShardError if the shard does not suit the settings."""
    source = shard.layout.schema
    if not source.names:  # an empty JSON Lines file
        source = pa.schema([(column, pa.string()) for column in settings.columns])
    added = []
    for column in settings.columns:
        if (count := source.names.count(column)) != 1:
            raise ShardError(
                f"{shard.name} has {count or 'no'} column{'s' * bool(count)} {column!r}"
                f"{suggestion(column, set(source.names) - {column})}; it has {', '.join(source.names)}"
            )
        kind = translated_type(source.field(column).type)
        if kind is None:
            held = source.field(column).type
            raise ShardError(f"{shard.name}: column {column!r} holds {held}, not strings, lists of them or chats")
        added.append((translation_column(column, settings), kind))
        if settings.refine:
            added.append((draft_column(column, settings), kind))
    added += [(STATUS_COLUMN, pa.string()), (NOTES_COLUMN, pa.list_(pa.string()))]
    if taken := [name for name, _ in added if name in source.names]:
        raise ShardError(f"{shard.name} already has {', '.join(taken)}, which the output would overwrite; rename it")
    return pa.schema([*source, *added], metadata=source.metadata)


def read_footer(folder: Folder, name: str) -> Footer | None:
    """None if the file is missing or broken, so that it is written afresh."""
    try:
        with folder.open(name) as stream:
            metadata = pq.read_metadata(stream).metadata or {}
    except (OSError, pa.ArrowException):
        return None
    if _FOOTER_KEY not in metadata:
        raise ShardError(f"{folder.location}/{name} was not written by this pipeline and is kept; move it away")
    values = json.loads(metadata[_FOOTER_KEY])
    if values["format_version"] > FORMAT_VERSION:
        raise FormatVersionError(f"{folder.location}/{name}", values["format_version"], FORMAT_VERSION)
    return Footer.model_validate(values)


def newest_footer(folder: Folder) -> Footer | None:
    files = [file for file in folder.list() if not is_ignored(file.name)]
    for file in sorted(files, key=lambda file: -file.modified):
        with suppress(ShardError):
            if footer := read_footer(folder, file.name):
                return footer
    return None


class ShardWriter:
    """Gathers small batches into row groups of a useful size."""

    def __init__(self, writer: pq.ParquetWriter) -> None:
        self._writer = writer
        self._batches: list[pa.RecordBatch] = []
        self._size = 0

    def write(self, batch: pa.RecordBatch) -> None:
        columns = [_without_unused_values(column) for column in batch.columns]
        self._batches.append(pa.RecordBatch.from_arrays(columns, schema=batch.schema))
        self._size += sum(column.indices.nbytes if _is_ordered(column) else column.nbytes for column in columns)
        if self._size >= _ROW_GROUP_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._batches:
            self._writer.write_table(pa.Table.from_batches(self._batches))
        self._batches, self._size = [], 0


@contextmanager
def write_shard(folder: Folder, name: str, schema: pa.Schema, footer: Footer | None) -> Iterator[ShardWriter]:
    """The footer is written last, so the caller may go on counting in it."""
    with folder.create(name) as stream, pq.ParquetWriter(stream, schema, compression="zstd") as parquet:
        writer = ShardWriter(parquet)
        yield writer
        writer.flush()
        if footer:
            ours = {_FOOTER_KEY: footer.model_dump_json()}
            # pyarrow shows as a table's metadata only what is inside the schema that it stored.
            stored = schema.with_metadata((schema.metadata or {}) | ours).serialize()
            parquet.add_key_value_metadata(ours | {b"ARROW:schema": base64.b64encode(stored).decode()})


def _without_unused_values(column: pa.Array) -> pa.Array:
    """Each batch comes with its column's whole dictionary, which every row group would store again."""
    if not pa.types.is_dictionary(column.type) or _is_ordered(column) or column.dictionary.nbytes < _SMALL_DICTIONARY:
        return column
    return column.dictionary_decode().dictionary_encode().cast(column.type)


def _is_ordered(column: pa.Array) -> bool:
    return bool(pa.types.is_dictionary(column.type) and column.type.ordered)
