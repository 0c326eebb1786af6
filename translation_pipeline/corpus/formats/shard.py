"""One source file, read as a stream of small batches."""

import io
import lzma
import math
import re
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from typing import IO, Any, ClassVar, Self

import pyarrow as pa

from translation_pipeline.corpus.fields.paths import top_column
from translation_pipeline.corpus.fingerprints import REPLACED, Checksums, VerifiedFile
from translation_pipeline.corpus.folder import File, Folder, cause
from translation_pipeline.errors import ShardError
from translation_pipeline.settings.source import CsvSettings

BATCH_ROWS = 256
BATCH_BYTES = 2 << 20
MAX_ROW_BYTES = 64 << 20
COMPRESSED = r"(\.(gz|bz2|zstd?|lz4|xz))?$"
_CODECS = {"gz": "gzip", "bz2": "bz2", "zst": "zstd", "zstd": "zstd", "lz4": "lz4"}


@dataclass(frozen=True, slots=True)
class ShardLayout:
    schema: pa.Schema
    rows: int


@dataclass(frozen=True, slots=True)
class Batch:
    rows: pa.RecordBatch
    damaged: dict[int, str] = field(default_factory=dict)  # the rows that could not be read whole, and why
    objects: Sequence[Mapping[str, Any]] = ()  # of JSON: each row with the keys and types that the file gives it


@dataclass(frozen=True, slots=True)
class ReadOptions:
    columns: Sequence[str] = ()  # the paths to translate, by which a header is told from a title
    csv: CsvSettings = field(default_factory=CsvSettings)
    other_columns: Sequence[str] = ()  # further paths that the settings name
    json_field: str | None = None

    def respelled(self, names: Collection[str]) -> list[str]:
        """A file's columns. One that differs from the settings' only in case or spaces gets their spelling."""
        spellings: dict[str, str] = {}
        for path in (*self.columns, *self.other_columns):
            if not top_column(path, names) and (column := top_column(_plain(path), set(map(_plain, names)))):
                alike = [name for name in names if _plain(name) == column]
                spellings |= {alike[0]: ".".join(path.split(".")[: column.count(".") + 1])} if len(alike) == 1 else {}
        return [spellings.get(name, name) for name in names]

    def missing_columns(self, names: Collection[str]) -> list[str]:
        spelled = self.respelled(names)
        return [path for path in self.columns if not top_column(path, spelled)]


def _plain(name: str) -> str:
    return name.strip().lower()


class NoRowsError(ShardError):
    """The file holds no table, as a JSON file of metadata."""


class Shard(ABC):
    suffix: ClassVar[re.Pattern[str]]
    missing_column_hint: ClassVar[str] = ""

    def __init__(self, folder: Folder, file: File, options: ReadOptions | None = None) -> None:
        self.folder = folder
        self.file = file
        self.name = file.name
        self.options = options or ReadOptions()
        self._checksums: Checksums | None = None
        self._most_bytes = math.inf
        self._share_read = 1.0

    @property
    def output_name(self) -> str:
        return self.suffix.sub(".parquet", self.name)

    @property
    def is_always_data(self) -> bool:
        """Otherwise the format also serves for metadata and glossaries, and the file's columns must tell."""
        return False

    @property
    def unjoined(self) -> "Shard":
        """The file alone, without an existing translation."""
        return self

    @cached_property
    def layout(self) -> ShardLayout:
        own = self._own_layout
        fields = zip(own.schema, self.options.respelled(own.schema.names), strict=True)
        return ShardLayout(pa.schema([one.with_name(name) for one, name in fields], own.schema.metadata), own.rows)

    @cached_property
    def _own_layout(self) -> ShardLayout:
        """With the columns as the file spells them."""
        with self.reading():
            return self._read_layout()

    @cached_property
    def _own_names(self) -> dict[str, str]:
        """The file's spelling of each column that `layout` spells otherwise."""
        pairs = zip(self.layout.schema.names, self._own_layout.schema.names, strict=True)
        return {name: own for name, own in pairs if name != own}

    @property
    def source_names(self) -> list[str]:
        """The columns that no run has added."""
        return list(self.layout.schema.names)

    def first_names(self) -> list[str]:
        """The columns that the file's beginning shows, in any spelling."""
        return list(self.layout.schema.names)

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[Batch]:
        with self.reading():
            if not (own := self._own_names):
                yield from self._read_batches(columns)
                return
            names = {theirs: name for name, theirs in own.items()}
            for batch in self._read_batches(columns and [own.get(name, name) for name in columns]):
                rows = batch.rows.rename_columns([names.get(one, one) for one in batch.rows.schema.names])
                objects = [{names.get(key, key): value for key, value in one.items()} for one in batch.objects]
                yield Batch(rows, batch.damaged, objects)

    def beginning(self, size: int) -> Self:
        """The same shard, which ends after about so many bytes of its file, where its format allows that."""
        shard = type(self)(self.folder, self.file, self.options)
        shard._most_bytes = size
        return shard

    @property
    def share_read(self) -> float:
        """Of its file, that `layout` and `batches` cover. Below 1 only for a `beginning`."""
        return self.unjoined._share_read

    def _up_to_limit(self, records: Iterator["TextRow"]) -> Iterator["TextRow"]:
        """A file is read in blocks, so what is parsed is known just when the next block has been read."""
        position = 0
        for record in records:
            if self._most_bytes < math.inf and not self._stream.closed and (now := self._stream.tell()) > position:
                if position >= self._most_bytes:
                    self._share_read = position / self.file.size
                    return
                position = now
            yield record

    def verified(self, fingerprint: str) -> Self:
        """The same shard, whose every read either gives bytes with this fingerprint or raises ShardError."""
        shard = type(self)(self.folder, self.file, self.options)
        with self.reading(), self.folder.open(self.name) as stream:
            shard._checksums = Checksums(stream)
            if shard._checksums.fingerprint != fingerprint:
                raise OSError(REPLACED)
        return shard

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, lzma.LZMAError, UnicodeError, pa.ArrowException) as error:
            raise self._unreadable(cause(error)) from None

    def _unreadable(self, why: str) -> ShardError:
        return ShardError(f"{self.name} cannot be read: {why}")

    def _open(self) -> pa.NativeFile:
        stream = self.folder.open(self.name)
        return pa.PythonFile(VerifiedFile(stream, self._checksums), "r") if self._checksums else stream

    @contextmanager
    def _decompressed(self) -> Iterator[IO[bytes]]:
        extension = self.name.rpartition(".")[2].lower()
        with self._open() as file:
            self._stream = file
            if extension == "xz":
                with lzma.open(file) as stream:
                    yield stream
            else:
                yield io.BufferedReader(pa.input_stream(file, compression=_CODECS.get(extension)), 1 << 18)

    @abstractmethod
    def _read_layout(self) -> ShardLayout: ...

    @abstractmethod
    def _read_batches(self, columns: Sequence[str] | None) -> Iterator[Batch]: ...


@dataclass(frozen=True, slots=True)
class TextRow:
    """A row of a text format."""

    place: str  # such as `line 7`
    values: dict[str, object]
    size: int = 0
    damage: str | None = None


def in_batches(records: Iterator[TextRow]) -> Iterator[tuple[list[TextRow], dict[int, str]]]:
    """Each batch's records, and `Batch.damaged`."""
    while True:
        batch, size = [], 0
        for record in records:
            batch.append(record)
            size += record.size
            if len(batch) == BATCH_ROWS or size > BATCH_BYTES:
                break
        if not batch:
            return
        yield batch, {row: f"{one.place} {one.damage}" for row, one in enumerate(batch) if one.damage}
