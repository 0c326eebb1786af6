"""The requests that wait for a slot, shared by all replicas."""

import asyncio
from bisect import insort
from collections import deque
from dataclasses import dataclass

from translation_pipeline.errors import RequestError
from translation_pipeline.prompts import Reply, Request

_TAIL_TURNS = 4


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
        self._tokens, self._tail = 0, -1  # of all that wait, and how many of those make the end of the work

    def __len__(self) -> int:
        return len(self._waiting)

    def add(self, queued: QueuedRequest, urgent: bool) -> None:
        self._tokens += queued.request.max_tokens
        if urgent:
            self._waiting.appendleft(queued)
        elif self._is_sorted:
            insort(self._waiting, queued, key=_rank)
        else:
            self._waiting.append(queued)
        self._available.release()

    async def take(self) -> QueuedRequest:
        await self._available.acquire()
        self._sort_the_tail()
        self._tokens -= self._waiting[0].request.max_tokens
        return self._waiting.popleft()

    def put_longest_first(self, slots: int) -> None:
        """Once little is left, so that a long chat does not run alone at the end. Until then shards finish in order.

        A request counts with all that waits for its reply.
        """
        self._tail = -_TAIL_TURNS * slots * min(map(_rank, self._waiting), default=0)
        self._sort_the_tail()

    def _sort_the_tail(self) -> None:
        if not self._is_sorted and self._tokens <= self._tail:
            self._waiting, self._is_sorted = deque(sorted(self._waiting, key=_rank)), True


def _rank(queued: QueuedRequest) -> int:
    return -queued.request.max_tokens - queued.request.awaited_by
