"""The memories of parts. Each has one writer; the others only read it, and a whole run takes them all over."""

import sqlite3
from pathlib import Path

from translation_pipeline.memory.files import open_to_write
from translation_pipeline.settings import Settings

FILE = "memory.sqlite"
# Beside the outcomes. A memory that lacks one of these is whole all the same.
_TABLES = {
    "marks": "(name TEXT PRIMARY KEY) WITHOUT ROWID",
    "runs": "(run TEXT, output TEXT, PRIMARY KEY (run, output)) WITHOUT ROWID",
    "borrowed": "(key BLOB, output TEXT, PRIMARY KEY (key, output)) WITHOUT ROWID",  # stored by another's run
    "kept_footers": "(name BLOB PRIMARY KEY, footer TEXT, written_at REAL)",
    "kept_rows": "(name BLOB PRIMARY KEY, row TEXT)",
    "kept_lines": "(key BLOB PRIMARY KEY, row BLOB) WITHOUT ROWID",
    "written": "(written_at REAL, keys BLOB)",  # of the outcomes that a written shard holds
    "pinned": "(key BLOB, shard BLOB, PRIMARY KEY (key, shard)) WITHOUT ROWID",  # an unwritten shard reuses them
}
_INDEXES = {"written": "written_at", "pinned": "shard"}
OTHER_TABLES = "".join(
    [f"CREATE TABLE IF NOT EXISTS {name} {columns};" for name, columns in _TABLES.items()]
    + [f"CREATE INDEX IF NOT EXISTS {name}_order ON {name} ({column});" for name, column in _INDEXES.items()]
)


def part_memories(settings: Settings) -> list[Path]:
    return sorted(settings.memory_root.glob(f"parts/*/{FILE}"))


def other_memories(settings: Settings) -> list[Path]:
    files = [settings.memory_root / FILE, *part_memories(settings)]
    return [file for file in files if file.parent != settings.memory_folder and file.exists()]


def take_over(file: Path, database: sqlite3.Connection) -> None:
    """Moves a part's entries into the whole run's memory. The newest good entry, or one with more tries, wins."""
    open_to_write(file).close()
    database.execute("ATTACH ? AS part", (str(file),))
    if database.execute("SELECT 1 FROM part.sqlite_master").fetchall():  # unless it was killed at its very start
        database.execute(
            "INSERT OR REPLACE INTO outcomes SELECT new.* FROM part.outcomes new LEFT JOIN outcomes old USING (key)"
            " WHERE old.key IS NULL OR old.status != 'ok' AND (new.status = 'ok' OR new.tries > old.tries)"
            " OR new.status = 'ok' AND new.stored_at > old.stored_at"
        )
        for name in _TABLES:
            if database.execute("SELECT 1 FROM part.sqlite_master WHERE name = ?", (name,)).fetchall():
                database.execute(f"INSERT OR IGNORE INTO {name} SELECT * FROM part.{name}")
        database.commit()
    database.execute("DETACH part")
    file.unlink()
