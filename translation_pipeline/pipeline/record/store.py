"""Written rows that may be needed in another place, kept in the memory's file and found by their source."""

import hashlib
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, lru_cache

from translation_pipeline.corpus.fields.paths import values_at
from translation_pipeline.corpus.fields.selection import SourceRow
from translation_pipeline.corpus.output.shards import STATUS_COLUMN, Footer
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.record.standing import Found, RecordedRow, RecordedText, Standing

_EDGE_CHARS, _MOST_LINES, _MOST_ROWS = 40, 400, 4


class RowStore:
    def __init__(self, memory: Memory, standing_of: Callable[[Footer], Standing]) -> None:
        self._memory, self._standing_of = memory, standing_of
        self._standing, self._row = cache(self._read_standing), lru_cache(64)(self._read_row)

    @cached_property
    def has_rows(self) -> bool:
        return bool(self._memory.everywhere("SELECT 1 FROM kept_footers LIMIT 1"))

    def add_footer(self, footer: Footer, written_at: float) -> bytes:
        self.has_rows, stored = True, footer.model_dump_json()
        self._memory.write("REPLACE INTO kept_footers VALUES (?, ?, ?)", (name := _digest(stored), stored, written_at))
        return name

    def add(self, footer: bytes, source: SourceRow, row: RecordedRow) -> None:
        digest, write = _row_digest(source), self._memory.write
        write("INSERT OR REPLACE INTO kept_rows VALUES (?, ?)", (digest + footer, json.dumps(row)))
        # A line leads to one row: the newest that is `ok`, if there is any.
        statement = f"INSERT OR {'REPLACE' if row.values[STATUS_COLUMN] == 'ok' else 'IGNORE'} INTO kept_lines"
        for piece in {piece for one in row.texts if one.final or one.draft for piece in pieces(one.source)}:
            write(f"{statement} VALUES (?, ?)", (_digest(piece), digest + footer))

    def clear(self) -> None:
        for table in ("kept_rows", "kept_lines", "kept_footers"):
            self._memory.write(f"DELETE FROM {table}", ())
        self.has_rows = False

    def equal_rows(self, source: SourceRow) -> Iterator[Found]:
        query, digest = "SELECT name FROM kept_rows WHERE name > ? AND name < ?", _row_digest(source)
        return self.rows(name for (name,) in self._memory.everywhere(query, (digest, digest + b"\xff" * 9)))

    def similar(self, source: str) -> list[bytes]:
        """The names of the rows that share the most lines with this text."""
        keys = sorted(map(_digest, pieces(source)))
        query = f"SELECT row FROM kept_lines WHERE key IN ({', '.join('?' * len(keys))})"
        found = Counter(name for (name,) in self._memory.everywhere(query, keys))
        return [name for name, _ in found.most_common(_MOST_ROWS)]

    def rows(self, names: Iterable[bytes]) -> Iterator[Found]:
        """Without any that another part is still writing."""
        return filter(None, map(self._row, names))

    def _read_row(self, name: bytes) -> Found | None:
        for (stored,) in self._memory.everywhere("SELECT row FROM kept_rows WHERE name = ?", (name,)):
            if standing := self._standing(name[8:]):
                texts, columns, values = json.loads(stored)
                return standing, RecordedRow([RecordedText(*one) for one in texts], columns, values)
        return None

    def _read_standing(self, name: bytes) -> Standing | None:
        found = self._memory.everywhere("SELECT footer, written_at FROM kept_footers WHERE name = ?", (name,))
        if not found:
            return None
        standing = self._standing_of(Footer.model_validate_json(found[0][0]))
        standing.written_at = found[0][1]
        return standing


def pieces(source: str) -> set[str]:
    """By which a text is found. Its two ends find a text of one line whose middle, or other end, is edited."""
    lines = [line for line in map(str.strip, source.splitlines()) if any(map(str.isalpha, line))]
    return {source, source[:_EDGE_CHARS], source[-_EDGE_CHARS:], *lines[:: len(lines) // _MOST_LINES + 1]}


def _row_digest(source: SourceRow) -> bytes:
    """Of all that its checks read. Another file format may give the same row other types and keys."""
    cells = [
        [name, [(one.role, one.value) for one in cell.texts], cell.existing]
        for name, cell in sorted(source.cells.items())
    ]
    called = sorted((one.own, one.text) for one in source.tool_values)
    return _digest(json.dumps([cells, called, sorted(map(str, values_at(list(source.others.values()), "")))]))


def _digest(value: str) -> bytes:
    return hashlib.blake2b(value.encode(errors="surrogatepass"), digest_size=8).digest()
