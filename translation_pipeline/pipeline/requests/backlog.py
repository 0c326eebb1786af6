"""Rows that wait, on disk if they are many, until there is enough work to start a server for."""

import pickle
import sqlite3
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from translation_pipeline.corpus.folder import storing
from translation_pipeline.pipeline.rows.reading import OpenRow

_BYTES_IN_RAM = 4 << 20


class Backlog:
    """Its files have no names, so nothing is left of them after a kill."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._rows = 0
        self._file = tempfile.SpooledTemporaryFile(_BYTES_IN_RAM, dir=str(folder))  # noqa: SIM115
        self._keys = sqlite3.connect("")
        self._keys.execute("CREATE TABLE keys (key BLOB PRIMARY KEY) WITHOUT ROWID")

    def add(self, shard: str, row: OpenRow, keys: Iterable[bytes]) -> int:
        """Returns how many of its keys no earlier row has. A row with none is not kept."""
        if new := self._keys.executemany("INSERT OR IGNORE INTO keys VALUES (?)", zip(keys)).rowcount:
            with storing(self._folder):
                pickle.dump((shard, row, new), self._file)
            self._rows += 1
        return new

    def take_all(self) -> Iterator[tuple[str, OpenRow, int]]:
        with storing(self._folder):
            self._file.seek(0)
        while self._rows:
            self._rows -= 1
            yield pickle.load(self._file)
        self._file.seek(0)
        self._keys.execute("DELETE FROM keys")

    def close(self) -> None:
        with suppress(OSError):  # on a full disk it cannot write what nobody needs any more
            self._file.close()
        self._keys.close()
