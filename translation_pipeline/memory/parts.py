"""The memories of parts. Each has one writer; the others only read it, and a whole run takes them all over."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from translation_pipeline.locks import Lock
from translation_pipeline.settings import Settings

FILE = "memory.sqlite"


def part_memories(settings: Settings) -> list[Path]:
    return sorted(settings.memory_root.glob(f"parts/*/{FILE}"))


def other_memories(settings: Settings) -> list[Path]:
    files = [settings.memory_root / FILE, *part_memories(settings)]
    return [file for file in files if file.parent != settings.memory_folder and file.exists()]


def open_unlocked(file: Path) -> sqlite3.Connection:
    """SQLite's own locks do not reach across machines, so it takes none, and sees nothing of the write-ahead log."""
    database = sqlite3.connect(f"{file.as_uri()}?immutable=1", uri=True, check_same_thread=False)
    database.text_factory = bytes
    return database


def fold_in_log(file: Path) -> None:
    """A killed run leaves its last entries in the write-ahead log."""
    # The whole run's lock is held by all parts together.
    lock = Lock(file.with_name("lock" if file.parent.parent.name == "parts" else "log.lock"), "the memory")
    with suppress(OSError, sqlite3.Error):  # those entries are then asked for again
        if file.with_name(f"{FILE}-wal").exists() and lock.try_take("another part"):
            with closing(sqlite3.connect(file)) as database:
                database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    lock.release()


def take_over(file: Path, database: sqlite3.Connection) -> None:
    """Moves a part's entries into the whole run's memory. A good entry, or one with more tries, wins."""
    database.execute("ATTACH ? AS part", (str(file),))
    if database.execute("SELECT 1 FROM part.sqlite_master").fetchall():  # unless it was killed at its very start
        database.execute(
            "INSERT OR REPLACE INTO outcomes SELECT new.* FROM part.outcomes new LEFT JOIN outcomes old USING (key)"
            " WHERE old.key IS NULL OR old.status != 'ok' AND (new.status = 'ok' OR new.tries > old.tries)"
        )
        if database.execute("SELECT 1 FROM part.sqlite_master WHERE name = 'marks'").fetchall():
            database.execute("INSERT OR IGNORE INTO marks SELECT * FROM part.marks")
        database.commit()
    database.executescript("DETACH part; PRAGMA wal_checkpoint(TRUNCATE);")
    file.unlink()
