"""Lets a long text's requests wait for each other's replies, but only while other requests keep the slots busy."""

import asyncio
import heapq
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

_LEAST_KEPT = 1024
_SETTLING_SECONDS = 0.002


class Turns:
    def __init__(self, slots: Callable[[], int]) -> None:
        self._slots = slots
        self._working = 0  # batches that have a request queued or in flight, or are about to
        self._waiting: list[tuple[int, int, asyncio.Future[None]]] = []
        self._numbers, self._most = count(), _LEAST_KEPT
        self._check: asyncio.Handle | None = None

    async def after(self, before: asyncio.Task[None] | None, depth: int) -> bool:
        """Returns once `before` has ended, or a slot is free; True if it has waited. `work` must follow at once.

        `depth` counts the text's requests before this one.
        """
        if not before or before.done():
            self._working += 1
            return False
        turn = asyncio.get_running_loop().create_future()
        before.add_done_callback(lambda _: self._begin(turn))
        # The 16th goes before the 8th and 24th, and so on: that cuts a text into few, equal runs.
        heapq.heappush(self._waiting, (-(depth & -depth), next(self._numbers), turn))
        self._fill_soon()
        await turn
        return True

    @contextmanager
    def work(self) -> Iterator[None]:
        try:
            yield
        finally:
            self._working -= 1
            self._fill_soon()

    def _begin(self, turn: asyncio.Future[None]) -> None:
        if not turn.done():
            self._working += 1
            turn.set_result(None)

    def _fill_soon(self) -> None:
        """Not at once: the batches that have waited for the last reply come first."""
        if self._waiting and not self._check:
            self._check = asyncio.get_running_loop().call_later(_SETTLING_SECONDS, self._fill)

    def _fill(self) -> None:
        self._check = None
        while self._waiting and self._working < self._slots():
            self._begin(heapq.heappop(self._waiting)[2])
        if len(self._waiting) > self._most:  # most have had their turn
            self._waiting = sorted(one for one in self._waiting if not one[2].done())
            self._most = 2 * len(self._waiting) + _LEAST_KEPT
