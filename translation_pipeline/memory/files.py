"""Opens the memory's files in a way that is safe on NFS and Lustre too.

They have a rollback journal and file locks. A write-ahead log needs shared memory, which no two machines have.
"""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import tenacity

from translation_pipeline.locks import lock_fault

WAIT_SECONDS = 30


def open_to_write(file: Path) -> sqlite3.Connection:
    for attempt in tenacity.Retrying(
        retry=tenacity.retry_if_exception(is_busy),
        wait=tenacity.wait_random(0, 0.2),
        stop=tenacity.stop_after_delay(WAIT_SECONDS),
        reraise=True,
    ):
        with attempt:
            _settle(file, "rwc")
    database = _connect(file, "mode=rw")
    # Changes of more pages than `cache_spill` are written early, which locks the readers out until the commit.
    database.executescript("PRAGMA synchronous = NORMAL; PRAGMA cache_spill = 4000;")
    return database


def open_to_read(file: Path, with_locks: bool = True) -> sqlite3.Connection:
    """Without locks a query is quicker on a network, but may fail or miss an entry while the file is written."""
    if lock_fault(file.parent):
        return _connect(file, "immutable=1")
    with suppress(sqlite3.OperationalError):  # it is being written, or may only be read
        _settle(file, "rw")
    return _connect(file, "mode=rw" if with_locks else "immutable=1")


def is_busy(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")


def _settle(file: Path, mode: str) -> None:
    """Undoes a commit that a kill cut short, and folds in the write-ahead log that earlier releases kept."""
    with closing(_connect(file, f"mode={mode}", 0)) as database:
        # With an exclusive lock, SQLite reads the log without shared memory.
        database.executescript("PRAGMA locking_mode = EXCLUSIVE; PRAGMA journal_mode = DELETE;")
    with suppress(OSError):
        Path(f"{file}-shm").unlink()


def _connect(file: Path, option: str, timeout: float = WAIT_SECONDS) -> sqlite3.Connection:
    database = sqlite3.connect(f"{file.absolute().as_uri()}?{option}", timeout, uri=True, check_same_thread=False)
    database.text_factory = bytes  # so that one damaged entry stops no query
    return database
