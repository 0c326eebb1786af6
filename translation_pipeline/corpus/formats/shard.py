"""One source file, read as a stream of small batches."""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from lzma import LZMAError
from typing import ClassVar, Self

import pyarrow as pa

from translation_pipeline.corpus.fingerprints import REPLACED, Checksums, VerifiedFile
from translation_pipeline.corpus.folder import File, Folder, cause
from translation_pipeline.errors import ShardError

BATCH_ROWS = 256
BATCH_BYTES = 2 << 20


@dataclass(frozen=True, slots=True)
class ShardLayout:
    schema: pa.Schema
    rows: int


@dataclass(frozen=True, slots=True)
class Batch:
    rows: pa.RecordBatch
    damaged: dict[int, str] = field(default_factory=dict)  # the rows that could not be read whole, and why


class Shard(ABC):
    suffix: ClassVar[re.Pattern[str]]

    def __init__(self, folder: Folder, file: File, checksums: Checksums | None = None) -> None:
        self.folder = folder
        self.file = file
        self.name = file.name
        self._checksums = checksums

    def verified(self, fingerprint: str) -> Self:
        """The same shard, whose every read either gives bytes with this fingerprint or raises ShardError."""
        with self.reading(), self.folder.open(self.name) as stream:
            checksums = Checksums(stream)
            if checksums.fingerprint != fingerprint:
                raise OSError(REPLACED)
        return type(self)(self.folder, self.file, checksums)

    def open(self) -> pa.NativeFile:
        stream = self.folder.open(self.name)
        return pa.PythonFile(VerifiedFile(stream, self._checksums), "r") if self._checksums else stream

    @property
    def output_name(self) -> str:
        return self.name

    @cached_property
    def layout(self) -> ShardLayout:
        with self.reading():
            return self._read_layout()

    def batches(self, columns: Sequence[str] | None = None) -> Iterator[Batch]:
        with self.reading():
            yield from self._read_batches(columns)

    @contextmanager
    def reading(self) -> Iterator[None]:
        try:
            yield
        except (OSError, EOFError, LZMAError, UnicodeError, pa.ArrowException) as error:
            raise ShardError(f"{self.name} cannot be read: {cause(error)}") from None

    @abstractmethod
    def _read_layout(self) -> ShardLayout: ...

    @abstractmethod
    def _read_batches(self, columns: Sequence[str] | None) -> Iterator[Batch]: ...
