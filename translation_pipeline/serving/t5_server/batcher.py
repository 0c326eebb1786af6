"""Translates the requests in flight in batches: one by one, CTranslate2 is several times slower."""

import asyncio
from dataclasses import dataclass
from typing import Any

_GATHER_SECONDS = 0.004


@dataclass(eq=False)
class _Job:
    tokens: list[str]
    max_tokens: int
    options: dict[str, Any]
    result: asyncio.Future[list[str]]


class Batcher:
    def __init__(self, translator: Any, batch_size: int) -> None:
        self._translator = translator
        self._batch_size = batch_size
        self._waiting: list[_Job] = []
        self._arrived = asyncio.Event()

    async def translate(self, tokens: list[str], max_tokens: int, options: dict[str, Any]) -> list[str]:
        """The reply's tokens. They end in the end token unless the reply is cut off."""
        job = _Job(tokens, max_tokens, options, asyncio.get_running_loop().create_future())
        self._waiting.append(job)
        self._arrived.set()
        return await job.result

    async def run(self) -> None:
        while True:
            await self._arrived.wait()
            seen = 0
            while seen < len(self._waiting) < self._batch_size:
                seen = len(self._waiting)
                await asyncio.sleep(_GATHER_SECONDS)
            batch = self._take_batch()
            results = await asyncio.to_thread(
                self._translator.translate_batch,
                [job.tokens for job in batch],
                max_input_length=0,
                max_decoding_length=max(job.max_tokens for job in batch),
                return_end_token=True,
                **batch[0].options,
            )
            for job, result in zip(batch, results, strict=True):
                if not job.result.done():
                    job.result.set_result(result.hypotheses[0][: job.max_tokens])

    def _take_batch(self) -> list[_Job]:
        """The oldest job and those nearest to it in length, which waste the least on padding."""
        oldest = self._waiting[0]
        alike = [job for job in self._waiting if job.options == oldest.options]
        batch = sorted(alike, key=lambda job: abs(len(job.tokens) - len(oldest.tokens)))[: self._batch_size]
        taken = set(batch)
        self._waiting = [job for job in self._waiting if job not in taken]
        if not self._waiting:
            self._arrived.clear()
        return batch
