"""Holds requests back until reading has found enough of them to keep a server up."""

from collections.abc import Awaitable, Callable, Iterable

from translation_pipeline.dispatch.dispatcher import Dispatcher
from translation_pipeline.dispatch.stats import StageStats
from translation_pipeline.pipeline.requests.backlog import Backlog
from translation_pipeline.pipeline.requests.frontier import Stretch
from translation_pipeline.pipeline.requests.worker import Batch

_ENOUGH = 1024  # segments found in a row, for which a server is started before the reading has ended
_BREAK_SECONDS = 1  # spent on rows without work, after which those segments are no longer in a row
_LEAST_RESTART_SECONDS = 1


class Feeding:
    """A server starts early only for a corpus that is mostly new, and is ended early at most once."""

    def __init__(
        self,
        backlog: Backlog,
        dispatcher: Dispatcher,
        stats: StageStats,
        send: Callable[[Stretch, Batch], Awaitable[None]],
    ) -> None:
        self.is_on = False  # otherwise batches go to the backlog
        self._is_reading = self._has_starved = False
        self._backlog, self._dispatcher, self._stats, self._send = backlog, dispatcher, stats, send
        self._in_a_row = self._rows_with_work = 0
        self._rows_read = stats.rows_read
        self._lost_seconds = 0.0

    def holds(self, key: bytes) -> bool:
        return key in self._backlog

    async def take(self, stretch: Stretch, batches: Iterable[Batch]) -> None:
        """Those of one row."""
        self._is_reading, self._rows_with_work = True, self._rows_with_work + 1
        for batch in batches:
            self._in_a_row += len(batch.answers)
            if self.is_on:
                await self._send(stretch, batch)
            else:
                self._backlog.add(stretch, batch)
                self._stats.set_aside += len(batch.answers)
        if not (self.is_on or self._has_starved) and self._in_a_row >= _ENOUGH:
            await self.flush()
            self._is_reading = True

    async def flush(self, after_each: Callable[[], Awaitable[None]] | None = None) -> None:
        self.is_on, self._is_reading = True, False
        await self._dispatcher.ended()
        for stretch, batch in self._backlog.take_all():
            self._stats.set_aside -= len(batch.answers)
            await self._send(stretch, batch)
            if after_each:
                await after_each()

    def tick(self, seconds: float, has_free_slots: bool) -> None:
        if not self._is_reading:
            return
        stats = self._stats
        is_sparse = 4 * self._rows_with_work <= stats.rows_read - self._rows_read
        self._rows_read, self._rows_with_work = stats.rows_read, 0
        is_lost = is_sparse and (has_free_slots or not self.is_on)
        self._lost_seconds = max(self._lost_seconds + (seconds if is_lost else -seconds), 0)
        if not self.is_on and self._lost_seconds > _BREAK_SECONDS:
            self._in_a_row, self._lost_seconds = 0, 0
        elif (
            self.is_on
            and stats.server.starts
            and self._lost_seconds > max(stats.restart_seconds, _LEAST_RESTART_SECONDS)
        ):
            self.is_on, self._has_starved = False, True
