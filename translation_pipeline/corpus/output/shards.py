"""The output's format: its columns, and the footer that says how far a shard is up to date."""

import base64
import json
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, astuple, dataclass
from functools import cached_property
from typing import Literal

import pyarrow as pa
import pyarrow.parquet as pq
from pydantic import BaseModel, Field, model_serializer

from translation_pipeline.corpus.fields.paths import translated_type
from translation_pipeline.corpus.fields.prose import FieldKind
from translation_pipeline.corpus.fields.selection import Selection
from translation_pipeline.corpus.folder import Folder, cause
from translation_pipeline.corpus.formats.parquet import ParquetShard
from translation_pipeline.corpus.formats.shard import BATCH_ROWS, Batch, Shard, ShardLayout
from translation_pipeline.corpus.listing import is_ignored
from translation_pipeline.corpus.output.casting import cast_batch
from translation_pipeline.corpus.output.lengths import Lengths
from translation_pipeline.corpus.output.recipe import Recipe, Values
from translation_pipeline.corpus.output.scores import SCORE_COLUMNS, ScoreSummary, score_fields
from translation_pipeline.errors import FormatVersionError, ShardError
from translation_pipeline.settings import Settings

FORMAT_VERSION = 2
DRAFT_SUFFIX = "_draft"
STATUS_COLUMN = "translation_status"
NOTES_COLUMN = "translation_notes"
RowStatus = Literal["ok", "flagged", "failed", "skipped"]

_FOOTER_KEY = b"translation_pipeline"
_OWN_SCHEMA_KEY = b"translation_pipeline.own_schema"
_ROW_GROUP_BYTES = 4 << 20
_SMALL_DICTIONARY = 16 << 10  # bytes; such a one is a list of categories, and stays whole


@dataclass(slots=True)
class Counts:
    total: int = 0
    ok: int = 0
    flagged: int = 0
    failed: int = 0
    skipped: int = 0

    def add(self, status: RowStatus) -> None:
        self.total += 1
        setattr(self, status, getattr(self, status) + 1)

    @model_serializer
    def _as_json(self) -> dict[str, int]:
        """Without skipped rows it has exactly the keys of the first release."""
        return {key: count for key, count in asdict(self).items() if count or key != "skipped"}

    def __str__(self) -> str:
        skipped = f", {self.skipped:,} skipped" if self.skipped else ""
        return f"{self.ok:,} ok, {self.flagged:,} flagged, {self.failed:,} failed{skipped}"

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(*map(sum, zip(astuple(self), astuple(other), strict=True)))


class Footer(BaseModel, extra="allow"):
    """One of an earlier format keeps its own keys, and lacks a recipe until it is migrated."""

    format_version: int = FORMAT_VERSION
    source: str
    source_fingerprint: str
    release: str = ""
    recipe: Recipe = Field(default_factory=Recipe)
    settings: Values = {}  # the others that shape the output; a change of one redoes only the texts that it touches
    glossary: list[tuple[str, str]] = []
    glossary_digest: str = ""
    signature: str  # one line for the last four
    redone: float = 0  # when the last `--redo` that it has been through began
    rejected: int = 0  # how many of the output's rejected replies it is free of
    checks_version: int
    models: dict[str, dict[str, str]]  # by stage
    columns: dict[str, str]  # each source column's translation
    rows: Counts = Field(default_factory=Counts)
    rows_to_retry: int = 0
    rows_language_bound: int = 0  # flagged for nothing else, which says nothing of the model
    reasons: Counter[str] = Field(default_factory=Counter)  # rows, by the first word of their notes
    untranslated: dict[str, FieldKind] | None = None  # by path; None if the release that wrote it did not look
    rows_unanswered: int = 0  # not failed, but a score, a verdict or a refinement was asked for in vain
    rows_mended: Counter[str] = Field(default_factory=Counter)  # by what was wrong with the existing translation
    rows_ok_by_mending: int = 0
    rows_unchanged: Counter[str] = Field(default_factory=Counter)  # whose translation is its source, by the column
    lengths: Lengths = Field(default_factory=Lengths)
    existing: str = ""  # the fingerprint of the translations that were joined from other files
    existing_columns: list[str] = []
    corrections: str = ""  # a digest of those that were applied
    corrected: list[str] | None = None  # a digest of each one's source; None if the release did not say
    part: str | None = None  # that wrote it
    scores: dict[str, ScoreSummary] = {}  # of each score column, by the settings' section

    @property
    def row_columns(self) -> list[str]:
        """Those that we add about each row as a whole."""
        return [STATUS_COLUMN, NOTES_COLUMN, *(SCORE_COLUMNS[section].name for section in self.scores)]

    @property
    def added_columns(self) -> dict[str, str]:
        """The source column of each translation and draft."""
        suffixes = ("", DRAFT_SUFFIX) if "refine" in self.models else ("",)
        return {name + suffix: column for column, name in self.columns.items() for suffix in suffixes}


def translation_column(column: str, settings: Settings) -> str:
    return f"{column}_{settings.target_lang}"


def draft_column(column: str, settings: Settings) -> str:
    return f"{translation_column(column, settings)}{DRAFT_SUFFIX}"


def has_drafts(settings: Settings) -> bool:
    return settings.refine is not None


def added_columns(column: str, settings: Settings) -> list[str]:
    return [translation_column(column, settings), *([draft_column(column, settings)] if has_drafts(settings) else [])]


def output_schema(shard: Shard, settings: Settings) -> pa.Schema:
    """The source's columns and ours. Raises ShardError if the shard does not suit the settings."""
    source, columns = shard.layout.schema, Selection(shard, settings).selectors
    if not source.names:  # an empty JSON Lines file
        source = pa.schema([(column, pa.null()) for column in columns])
    added = [
        (name, translated_type(source.field(one).type)) for one in columns for name in added_columns(one, settings)
    ]
    added += [(STATUS_COLUMN, pa.string()), (NOTES_COLUMN, pa.list_(pa.string())), *score_fields(settings)]
    if taken := [name for name, _ in added if name in source.names]:
        raise ShardError(f"{shard.name} already has {', '.join(taken)}, which the output would overwrite; rename it")
    return pa.schema([*source, *added], metadata=source.metadata)


def read_footer(folder: Folder, name: str) -> Footer | None:
    """None only if nothing has that name. Raises ShardError for whatever else must not be overwritten."""
    try:
        with folder.open(name) as stream:
            values = json.loads((pq.read_metadata(stream).metadata or {})[_FOOTER_KEY])
        if values["format_version"] > FORMAT_VERSION:
            raise FormatVersionError(f"{folder.location}/{name}", values["format_version"], FORMAT_VERSION)
        return Footer.model_validate(values)
    except FileNotFoundError:
        return None
    except OSError as error:
        why = f"cannot be read ({cause(error)}) and is kept; run again, or move it away"
    except (ValueError, LookupError, TypeError, pa.ArrowException):
        why = "was not written by this pipeline, or is damaged, and is kept; move it away"
    raise ShardError(f"{folder.location}/{name} {why}")


class OutputShard(ParquetShard):
    """A written shard, read with the columns and types that it had before it was cast to suit the others."""

    @cached_property
    def footer(self) -> Footer:
        if footer := read_footer(self.folder, self.name):
            return footer
        raise ShardError(f"{self.folder.location}/{self.name} was deleted during the run")

    @property
    def source_names(self) -> list[str]:
        added = {*self.footer.added_columns, *self.footer.row_columns, *self.footer.existing_columns}
        return [name for name in self.layout.schema.names if name not in added]

    @property
    def stored_schema(self) -> pa.Schema:
        return self._stored.layout.schema

    def columns(self, names: Sequence[str]) -> pa.Table:
        """Whole, so only for those without text."""
        with self.reading(), self._open() as stream:
            return pq.ParquetFile(stream).read(names)

    def rows_at(self, numbers: Sequence[int], columns: Sequence[str]) -> Iterator[pa.RecordBatch]:
        """Takes ascending numbers, and reads only the row groups that hold one."""
        schema, start = pa.schema(map(self.layout.schema.field, columns)), 0
        with self.reading(), self._open() as stream:
            file = pq.ParquetFile(stream)
            for group in range(file.num_row_groups):
                stop = start + file.metadata.row_group(group).num_rows
                if own := numbers[bisect_left(numbers, start) : bisect_left(numbers, stop)]:
                    rows = file.read_row_group(group, columns).take([number - start for number in own])
                    yield from (cast_batch(batch, schema) for batch in rows.to_batches(BATCH_ROWS))
                start = stop

    @cached_property
    def _stored(self) -> ParquetShard:
        return ParquetShard(self.folder, self.file)

    def _read_layout(self) -> ShardLayout:
        own = (self.stored_schema.metadata or {}).get(_OWN_SCHEMA_KEY)
        schema = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(own))) if own else self.stored_schema
        return ShardLayout(schema, self._stored.layout.rows)

    def _read_batches(self, columns: Sequence[str] | None) -> Iterator[Batch]:
        schema = pa.schema(map(self.layout.schema.field, columns)) if columns else self.layout.schema
        for batch in self._stored.batches(columns):
            yield Batch(cast_batch(batch.rows, schema))


def newest_footer(folder: Folder) -> Footer | None:
    files = [file for file in folder.list() if not is_ignored(file.name)]
    for file in sorted(files, key=lambda file: -file.modified):
        with suppress(ShardError):
            if footer := read_footer(folder, file.name):
                return footer
    return None


class ShardWriter:
    """Gathers small batches into row groups of a useful size."""

    def __init__(self, writer: pq.ParquetWriter, name: str) -> None:
        self._name = name
        self._writer = writer
        self._batches: list[pa.RecordBatch] = []
        self._size = 0
        self._dictionaries: dict[int, pa.Array] = {}  # the last of each ordered column

    def write(self, batch: pa.RecordBatch) -> None:
        try:
            batch = cast_batch(batch, self._writer.schema)
        except pa.ArrowInvalid as error:
            raise ShardError(
                f"{self._name} cannot be given the other shards' types: {error}. Give it one type"
            ) from None
        columns = [self._compact(number, column) for number, column in enumerate(batch.columns)]
        self._batches.append(pa.RecordBatch.from_arrays(columns, schema=batch.schema))
        self._size += sum(column.indices.nbytes if _is_ordered(column) else column.nbytes for column in columns)
        if self._size >= _ROW_GROUP_BYTES:
            self.flush()

    def flush(self) -> None:
        if self._batches:
            self._writer.write_table(pa.Table.from_batches(self._batches))
        self._batches, self._size = [], 0
        pa.default_memory_pool().release_unused()  # or Arrow's allocator keeps more with each row group

    def _compact(self, number: int, column: pa.Array) -> pa.Array:
        """Each batch comes with its own copy of its column's whole dictionary."""
        if not pa.types.is_dictionary(column.type) or column.dictionary.nbytes < _SMALL_DICTIONARY:
            return column
        if not _is_ordered(column):
            return column.dictionary_decode().dictionary_encode().cast(column.type)
        if number not in self._dictionaries or not self._dictionaries[number].equals(column.dictionary):
            self.flush()
            self._dictionaries[number] = column.dictionary
        return pa.DictionaryArray.from_arrays(column.indices, self._dictionaries[number], ordered=True, safe=False)


@contextmanager
def write_shard(
    folder: Folder, name: str, own: pa.Schema, footer: Footer | None, shared: pa.Schema | None = None
) -> Iterator[ShardWriter]:
    """Casts batches from `own` to `shared`. The footer is written last, so the caller may go on counting in it."""
    schema = own if shared is None or shared == own else shared.with_metadata(_metadata(own, shared))
    schema = schema.with_metadata({key: v for key, v in (schema.metadata or {}).items() if key != _FOOTER_KEY})
    with folder.create(name) as stream, pq.ParquetWriter(stream, schema, compression="zstd") as parquet:
        writer = ShardWriter(parquet, name)
        yield writer
        writer.flush()
        if footer:
            ours = {_FOOTER_KEY: footer.model_dump_json()}
            # pyarrow shows as a table's metadata only what is inside the schema that it stored.
            stored = _encoded(schema.with_metadata((schema.metadata or {}) | ours))
            parquet.add_key_value_metadata(ours | {b"ARROW:schema": stored})
        read_footer(folder, name)  # somebody may have put a file there meanwhile


def _metadata(own: pa.Schema, shared: pa.Schema) -> dict[bytes, bytes | str]:
    """What pandas or `datasets` noted of the columns holds only while their types do."""
    holds = all(field.type == shared.field(field.name).type for field in own)
    return {**((holds and own.metadata) or {}), _OWN_SCHEMA_KEY: _encoded(own)}


def _encoded(schema: pa.Schema) -> str:
    return base64.b64encode(schema.serialize()).decode()


def _is_ordered(column: pa.Array) -> bool:
    return bool(pa.types.is_dictionary(column.type) and column.type.ordered)
