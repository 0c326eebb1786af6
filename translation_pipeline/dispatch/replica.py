"""Keeps one server at work: restarts it after a fault, and finds a text that causes one."""

import asyncio
from typing import NoReturn

from translation_pipeline.dispatch.queue import QueuedRequest, RequestQueue
from translation_pipeline.dispatch.session import ServerSession
from translation_pipeline.dispatch.stats import StageStats
from translation_pipeline.dispatch.tasks import is_cancelled, task_group
from translation_pipeline.errors import RefusedError, ServerError
from translation_pipeline.log import get_logger
from translation_pipeline.prompts import Request
from translation_pipeline.serving.server import Server, ServerFault
from translation_pipeline.settings import ServerSettings

log = get_logger(__name__)
_REPLIES_OF_A_SOUND_SERVER = 1000
_MOST_SLOTS_TO_TRY_SINGLY = 32


class Replica:
    """What was in flight at a fault is sent alone after the restart.

    A request is poison only if, by itself, it crashes or stalls both a fresh server and one that has just answered.
    """

    def __init__(
        self, server: Server, settings: ServerSettings, queue: RequestQueue, probe: Request, stats: StageStats
    ) -> None:
        self.server = server
        self._settings = settings
        self._queue = queue
        self._probe_request = probe
        self._stats = stats
        self._session: ServerSession | None = None
        self._to_send_alone: list[QueuedRequest] = []
        self._poison: QueuedRequest | None = None
        self._restarts = 0
        self._poisons_in_a_row = 0
        # Where other replicas can take the work, or there is much of it, the first fault is put down to chance.
        one_by_one_is_cheap = settings.replicas == 1 and settings.slots <= _MOST_SLOTS_TO_TRY_SINGLY
        self._faults_to_isolate = 1 if one_by_one_is_cheap else 2

    @property
    def slots_in_use(self) -> int:
        return len(self._session.in_flight) if self._session else 0

    async def run(self) -> NoReturn:
        """Works until it is cancelled, or raises why it cannot. Either way its server is gone."""
        try:
            while True:
                try:
                    await self._work()
                except (ServerFault, ServerError) as fault:
                    if is_cancelled():  # a task group raises its error in place of a cancellation that came with it
                        raise asyncio.CancelledError from None
                    await self.server.stop()
                    if eviction := await self.server.eviction():
                        self._forget_faults(eviction)
                    elif isinstance(fault, ServerFault):
                        self._count_restart(fault)
                        # Somebody else's server cannot be restarted, only given time.
                        await asyncio.sleep(min(2 ** (self._restarts - 1), 60) if self._settings.url else 0)
                    else:
                        raise
                finally:
                    await self.server.stop()
        finally:
            self.server.release_gpus()
            for queued in (*self._to_send_alone, *filter(None, [self._poison])):
                self._queue.add(queued, urgent=True)

    async def _work(self) -> None:
        self._session = session = ServerSession(
            self.server, await self.server.start(), self._probe_request, self._stats
        )
        try:
            async with task_group() as group:
                group.create_task(session.watch_exit())
                group.create_task(session.watch_progress(self._settings.stall_timeout))
                await self._isolate(session)
                for _ in range(self._settings.slots):
                    group.create_task(session.fill_slot(self._queue))
                await asyncio.Future()
        finally:
            self._session = None
            self._stats.offered_slot_seconds += session.busy_seconds * self._settings.slots
            self._requeue(session)

    async def _isolate(self, session: ServerSession) -> None:
        if self._poison:
            await session.probe()
            self._poison.answer(RefusedError("this text crashes or stalls the server every time"))
            log.warning("One text crashes or stalls the server every time. It fails, and the rest go on.")
            self._poisons_in_a_row += 1
            if self._poisons_in_a_row <= self._settings.max_restarts:
                self._restarts = max(self._restarts - self._poison.faults, 0)
            self._poison = None
        while self._to_send_alone:
            if self._to_send_alone[0].faulted_first and not session.has_answered:
                await session.probe()
            await session.serve(self._to_send_alone.pop(0))

    def _requeue(self, session: ServerSession) -> None:
        if session.replies:
            self._poisons_in_a_row = 0
        if session.replies >= _REPLIES_OF_A_SOUND_SERVER:
            self._restarts = 0
        for queued in session.in_flight:
            queued.faults += 1
            if queued.faults > self._faults_to_isolate and len(session.in_flight) == 1:
                queued.faulted_first |= not session.has_answered
                queued.faulted_after_an_answer |= session.has_answered
            if queued.faulted_first and queued.faulted_after_an_answer:
                self._poison = queued
            elif queued.faults >= self._faults_to_isolate:
                self._to_send_alone.insert(0, queued)
            else:
                self._queue.add(queued, urgent=True)

    def _forget_faults(self, eviction: str) -> None:
        """A scheduler's doing counts against neither the server nor the texts in flight."""
        for queued in (*self._to_send_alone, *filter(None, [self._poison])):
            queued.faults, queued.faulted_first, queued.faulted_after_an_answer = 0, False, False
            self._queue.add(queued, urgent=True)
        self._to_send_alone, self._poison = [], None
        log.warning("%s %s. Submitting it again.", self.server.title, eviction)

    def _count_restart(self, fault: ServerFault) -> None:
        limit = self._settings.max_restarts
        if self._restarts >= limit:
            raise ServerError(
                f"{self.server.title} {fault}, and {limit} restarts (max_restarts) have not helped. "
                f"What was translated is kept for the next run. {self.server.describe_log()}".strip()
            ) from None
        self._restarts += 1
        self._stats.restarts += 1
        action = "Waiting for it" if self._settings.url else "Restarting it"
        log.warning("%s %s. %s (%d of %d).", self.server.title, fault, action, self._restarts, limit)
