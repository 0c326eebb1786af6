"""Runs the texts in flight in batches: one by one, CTranslate2 is several times slower."""

import asyncio
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

_GATHER_SECONDS = 0.004


@dataclass(eq=False)
class Job:
    tokens: list[Any]
    max_tokens: int = 0
    options: dict[str, Any] = field(default_factory=dict)  # equal within a batch
    result: asyncio.Future[Any] = field(default_factory=asyncio.Future)


class Batcher:
    def __init__(self, work: Callable[[list[Job]], Iterable[Any]], batch_size: int) -> None:
        """`work` gives a result for each job."""
        self._work = work
        self._batch_size = batch_size
        self._waiting: list[Job] = []
        self._arrived = asyncio.Event()

    def submit(self, job: Job) -> asyncio.Future[Any]:
        self._waiting.append(job)
        self._arrived.set()
        return job.result

    async def run(self) -> None:
        while True:
            await self._arrived.wait()
            seen = 0
            while seen < len(self._waiting) < self._batch_size:
                seen = len(self._waiting)
                await asyncio.sleep(_GATHER_SECONDS)
            batch = self._take_batch()
            for job, result in zip(batch, await asyncio.to_thread(self._work, batch), strict=True):
                if not job.result.done():
                    job.result.set_result(result)

    def _take_batch(self) -> list[Job]:
        """The oldest job and those nearest to it in length, which waste the least on padding."""
        oldest = self._waiting[0]
        alike = [job for job in self._waiting if job.options == oldest.options]
        batch = sorted(alike, key=lambda job: abs(len(job.tokens) - len(oldest.tokens)))[: self._batch_size]
        taken = set(batch)
        self._waiting = [job for job in self._waiting if job not in taken]
        if not self._waiting:
            self._arrived.clear()
        return batch
