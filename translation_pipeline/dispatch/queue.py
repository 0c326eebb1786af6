"""The requests that wait for a slot, shared by all replicas."""

import asyncio
from bisect import insort
from collections import deque
from dataclasses import dataclass

from translation_pipeline.errors import RequestError
from translation_pipeline.prompts import Reply, Request


@dataclass(eq=False, slots=True)
class QueuedRequest:
    request: Request
    reply: asyncio.Future[Reply]
    faults: int = 0  # the crashes and stalls during which it was in flight
    # Whether one came while it was alone: as a server's first request, and after the server had answered another.
    faulted_first: bool = False
    faulted_after_an_answer: bool = False

    def answer(self, result: Reply | RequestError) -> None:
        if self.reply.done():  # cancelled
            return
        if isinstance(result, RequestError):
            self.reply.set_exception(result)
        else:
            self.reply.set_result(result)


class RequestQueue:
    def __init__(self) -> None:
        self._waiting: deque[QueuedRequest] = deque()
        self._available = asyncio.Semaphore(0)
        self._is_sorted = False

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, queued: QueuedRequest, urgent: bool) -> None:
        if urgent:
            self._waiting.appendleft(queued)
        elif self._is_sorted:
            insort(self._waiting, queued, key=_rank)
        else:
            self._waiting.append(queued)
        self._available.release()

    async def take(self) -> QueuedRequest:
        await self._available.acquire()
        return self._waiting.popleft()

    def put_longest_first(self) -> None:
        """A request counts with all that waits for its reply, so that a long chat does not run alone at the end."""
        self._waiting, self._is_sorted = deque(sorted(self._waiting, key=_rank)), True


def _rank(queued: QueuedRequest) -> int:
    return -queued.request.max_tokens - queued.request.awaited_by
