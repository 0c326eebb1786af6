"""Rows that a stage looks at again once their answers are in. They wait on disk, as their requests may."""

import io
import pickle
import sqlite3
from typing import Any, NamedTuple

from translation_pipeline.pipeline.requests.frontier import Stretch
from translation_pipeline.pipeline.rows.row import Row
from translation_pipeline.text import Glossary


class Revisit(NamedTuple):
    stretch: Stretch
    row: Row  # before the stage
    keys: list[bytes]  # that it waits for
    segments: int  # that have been counted


class Revisits:
    """First in, first out. The database has no name, so nothing is left of it after a kill."""

    def __init__(self, glossary: Glossary | None) -> None:
        self.first: Revisit | None = None
        self._glossary = glossary  # every text refers to it, and it may be large
        self._rest = sqlite3.connect("", check_same_thread=False)
        self._rest.execute("CREATE TABLE revisits (revisit BLOB)")

    def add(self, revisit: Revisit) -> None:
        if not self.first:
            self.first = revisit
            return
        _Pickler(file := io.BytesIO()).dump(revisit)
        self._rest.execute("INSERT INTO revisits VALUES (?)", (file.getvalue(),))

    def advance(self) -> None:
        self.first = None
        if found := self._rest.execute("SELECT rowid, revisit FROM revisits ORDER BY rowid LIMIT 1").fetchone():
            self._rest.execute("DELETE FROM revisits WHERE rowid = ?", found[:1])
            self.first = _Unpickler(found[1], self._glossary).load()

    def close(self) -> None:
        self._rest.close()


class _Pickler(pickle.Pickler):
    def persistent_id(self, value: Any) -> str | None:
        return "glossary" if isinstance(value, Glossary) else None


class _Unpickler(pickle.Unpickler):
    def __init__(self, data: bytes, glossary: Glossary | None) -> None:
        super().__init__(io.BytesIO(data))
        self._glossary = glossary

    def persistent_load(self, _: Any) -> Glossary | None:
        return self._glossary
