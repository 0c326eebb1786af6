"""The memories of parts. Each has one writer; the others only read it, and a whole run takes them all over."""

import sqlite3
from pathlib import Path

from translation_pipeline.memory.files import open_to_write
from translation_pipeline.settings import Settings

FILE = "memory.sqlite"


def part_memories(settings: Settings) -> list[Path]:
    return sorted(settings.memory_root.glob(f"parts/*/{FILE}"))


def other_memories(settings: Settings) -> list[Path]:
    files = [settings.memory_root / FILE, *part_memories(settings)]
    return [file for file in files if file.parent != settings.memory_folder and file.exists()]


def take_over(file: Path, database: sqlite3.Connection) -> None:
    """Moves a part's entries into the whole run's memory. A good entry, or one with more tries, wins."""
    open_to_write(file).close()
    database.execute("ATTACH ? AS part", (str(file),))
    if database.execute("SELECT 1 FROM part.sqlite_master").fetchall():  # unless it was killed at its very start
        database.execute(
            "INSERT OR REPLACE INTO outcomes SELECT new.* FROM part.outcomes new LEFT JOIN outcomes old USING (key)"
            " WHERE old.key IS NULL OR old.status != 'ok' AND (new.status = 'ok' OR new.tries > old.tries)"
        )
        if database.execute("SELECT 1 FROM part.sqlite_master WHERE name = 'marks'").fetchall():
            database.execute("INSERT OR IGNORE INTO marks SELECT * FROM part.marks")
        database.commit()
    database.execute("DETACH part")
    file.unlink()
