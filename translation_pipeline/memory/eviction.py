"""Keeps the memory within its size. Only entries that a written shard holds are dropped, the oldest first."""

import hashlib
import time
from collections.abc import Iterable, Iterator
from itertools import islice

from translation_pipeline.memory.store import Memory
from translation_pipeline.settings import Settings

_KEY_BYTES, _KEYS_AT_ONCE = 16, 256
_FILLED = 0.8  # of the limit; the rest is for the work that comes before the next shard is written


def limit_bytes(settings: Settings) -> float:
    """Of one run's file. Parts share the limit."""
    return settings.max_memory_gb * 1e9 / (settings.part.count if settings.part else 1)


class Eviction:
    """A request's own entry is safe until its shard is written. One that a shard only reuses must be `pinned`."""

    def __init__(self, memory: Memory, settings: Settings) -> None:
        self._memory, self._limit, self._output = memory, limit_bytes(settings), _digest(settings.output)

    @property
    def is_full(self) -> bool:
        return self._memory.used_bytes > _FILLED * self._limit

    def pin(self, shard: str, keys: Iterable[bytes]) -> None:
        for key in keys:
            self._memory.write("INSERT OR IGNORE INTO pinned VALUES (?, ?)", (key, self._output + _digest(shard)))

    def begin_shard(self) -> None:
        self._memory.write("CREATE TEMP TABLE IF NOT EXISTS assembled (keys BLOB)", ())
        self._memory.write("DELETE FROM assembled", ())

    def assembled(self, keys: Iterable[bytes]) -> None:
        """Entries that the shard under way will hold."""
        remaining = iter(keys)
        while some := b"".join(islice(remaining, _KEYS_AT_ONCE)):
            self._memory.write("INSERT INTO assembled VALUES (?)", (some,))

    def end_shard(self, shard: str) -> Iterator[None]:
        """Once it is written. Yields between steps, so that the requests can go on."""
        write = self._memory.write
        write("INSERT INTO written SELECT ?, keys FROM assembled", (time.time(),))
        write("DELETE FROM pinned WHERE shard = ?", (self._output + _digest(shard),))
        return self._steps()

    def end_run(self, is_finished: bool) -> None:
        """`is_finished` if the output has no work left."""
        if is_finished:
            self._memory.write("DELETE FROM pinned WHERE substr(shard, 1, 8) = ?", (self._output,))
        for _ in self._steps():
            pass

    def shrink(self) -> None:
        """Freed pages are used again, so the file is too large only after much unwritten work, or a lower limit."""
        if self._memory.used_bytes < self._limit < self._memory.path.stat().st_size:
            self._memory.vacuum()

    def _steps(self) -> Iterator[None]:
        oldest = "SELECT rowid, written_at, keys FROM written ORDER BY written_at LIMIT 1"
        while self.is_full and (found := self._memory.select(oldest)):
            ((row, written_at, joined),) = found
            keys = [joined[at : at + _KEY_BYTES] for at in range(0, len(joined), _KEY_BYTES)]
            listed = f"key IN ({', '.join('?' * len(keys))})"
            # An entry that was stored again since is another one.
            self._memory.write(
                f"DELETE FROM outcomes WHERE stored_at <= ? AND {listed} AND key NOT IN (SELECT key FROM pinned)",
                (written_at, *keys),
            )
            self._memory.write(f"DELETE FROM borrowed WHERE {listed} AND key NOT IN (SELECT key FROM outcomes)", keys)
            self._memory.write("DELETE FROM written WHERE rowid = ?", (row,))
            yield


def _digest(name: str) -> bytes:
    return hashlib.blake2b(name.encode(errors="surrogatepass"), digest_size=8).digest()
