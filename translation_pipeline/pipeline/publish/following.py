"""Writes each shard as soon as the last stage has answered its rows, while that stage's server goes on."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from functools import partial
from typing import TypeVar

from translation_pipeline.pipeline.progress import Ticker
from translation_pipeline.pipeline.publish.held_rows import HeldRows
from translation_pipeline.pipeline.publish.shards import Publisher
from translation_pipeline.pipeline.requests.frontier import Frontier

T = TypeVar("T")

_SLICE_SECONDS, _SHARE_WHEN_BUSY = 0.002, 0.05
_CATCHING_UP_SECONDS, _DOUBT_SECONDS = 0.1, 0.05


class Follower:
    def __init__(self, publisher: Publisher, shards: Sequence[str], held: HeldRows) -> None:
        self._publisher, self._shards, self.held = publisher, shards, held
        self.has_written = False

    @property
    def _lags(self) -> bool:
        """A run that is short of CPU must still write, or its shards would wait for its end."""
        return self.held.fill > 0.9

    async def follow(self, frontier: Frontier, is_trusted: Callable[[], bool], is_over: Callable[[], bool]) -> None:
        """A shard appears only while the server `is_trusted`: its last replies might yet be taken back."""
        ticker, done, total = Ticker(), 0, self._publisher.rows_left
        for index, name in enumerate(self._shards):
            await frontier.past((index, 0))
            self._publisher.begin()
            with closing(self._publisher.steps(name, partial(self.held.take, index))) as steps:
                began, row = time.monotonic(), await _in_thread(partial(next, steps, None))
                while row is not None:
                    if row < 0:
                        await frontier.past((index + 1, -1))
                        while not (is_over() or is_trusted()):
                            await asyncio.sleep(_DOUBT_SECONDS)
                        self.has_written = True
                        row = await _in_thread(partial(next, steps, None))
                        continue
                    if frontier.position <= (index, row):
                        await frontier.past((index, row))
                        began = time.monotonic()
                    elif (worked := time.monotonic() - began) > (
                        _CATCHING_UP_SECONDS if self._lags else _SLICE_SECONDS
                    ):
                        if is_over():
                            ticker.count("writing", done, total, "rows")
                        await _give_way(0 if is_over() or self._lags else worked)
                        began = time.monotonic()
                    done, row = done + 1, next(steps, None)
            for _ in self._publisher.end(name):
                await asyncio.sleep(0)
            self.held.drop(index)


async def _give_way(worked: float) -> None:
    """Writing shares the thread with the slots. While they need all of it, it gets a small share."""
    began = time.monotonic()
    await asyncio.sleep(0)
    if worked and (waited := time.monotonic() - began) > _SLICE_SECONDS / 2:
        await asyncio.sleep(min(worked, 10 * _SLICE_SECONDS) / _SHARE_WHEN_BUSY - waited)


async def _in_thread(work: Callable[[], T]) -> T:
    """A cancellation waits for it, since a thread cannot be stopped."""
    task = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        return await asyncio.shield(task)
    finally:
        await asyncio.wait([task])
