"""Requests that wait, on disk if they are many, until there is enough work to start a server for."""

import pickle
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from translation_pipeline.corpus.folder import storing
from translation_pipeline.pipeline.requests.frontier import Stretch
from translation_pipeline.pipeline.requests.worker import Batch

_BYTES_IN_RAM = 4 << 20


class Backlog:
    """Its files have no names, so nothing is left of them after a kill."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._batches = 0
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_RAM, dir=str(folder))  # noqa: SIM115
        self._keys = sqlite3.connect("", check_same_thread=False)
        self._keys.execute("CREATE TABLE keys (key BLOB PRIMARY KEY) WITHOUT ROWID")

    def __contains__(self, key: bytes) -> bool:
        return bool(self._batches and self._keys.execute("SELECT 1 FROM keys WHERE key = ?", (key,)).fetchone())

    def add(self, stretch: Stretch, batch: Batch) -> None:
        self._keys.executemany("INSERT INTO keys VALUES (?)", [(answer.key,) for answer in batch.answers])
        with storing(self._folder):
            pickle.dump((stretch, batch), self._file)
        self._batches += 1

    def take_all(self) -> Iterator[tuple[Stretch, Batch]]:
        with storing(self._folder):
            self._file.seek(0)
        while self._batches:
            self._batches -= 1
            yield pickle.load(self._file)
        self._file.seek(0)
        self._keys.execute("DELETE FROM keys")

    def close(self) -> None:
        with suppress(OSError):  # on a full disk it cannot write what nobody needs any more
            self._file.close()
        self._keys.close()
