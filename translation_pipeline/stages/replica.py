"""Keeps one server at work: restarts it after a fault, and finds a text that causes one."""

import asyncio
import logging
from typing import NoReturn

from translation_pipeline.errors import RefusedError, ServerError
from translation_pipeline.prompts import Request
from translation_pipeline.serving.server import Server, ServerFault
from translation_pipeline.settings import ServerSettings
from translation_pipeline.stages.figures import StageFigures
from translation_pipeline.stages.shift import Shift
from translation_pipeline.stages.tasks import is_cancelled, task_group
from translation_pipeline.stages.tickets import Ticket, Tickets

log = logging.getLogger(__name__)
_REPLIES_OF_A_SOUND_SERVER = 1000
_MOST_SLOTS_TO_TRY_SINGLY = 32


class Replica:
    """What was in flight at a fault is suspect, and is sent alone after the restart.

    A text is blamed only if, by itself, it brings down both a fresh server and one that has just answered another.
    """

    def __init__(
        self, server: Server, settings: ServerSettings, tickets: Tickets, probe: Request, figures: StageFigures
    ) -> None:
        self.server = server
        self._settings = settings
        self._tickets = tickets
        self._probe = probe
        self._figures = figures
        self._shift: Shift | None = None
        self._suspects: list[Ticket] = []
        self._accused: Ticket | None = None
        self._restarts = 0
        self._blamed_in_a_row = 0
        # Where other replicas can take the work, or there is much of it, the first fault is put down to chance.
        one_by_one_is_cheap = settings.replicas == 1 and settings.slots <= _MOST_SLOTS_TO_TRY_SINGLY
        self._faults_to_suspect = 1 if one_by_one_is_cheap else 2

    @property
    def slots_in_use(self) -> int:
        return len(self._shift.in_flight) if self._shift else 0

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
                        self._excuse(eviction)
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
            for ticket in (*self._suspects, *filter(None, [self._accused])):
                self._tickets.add(ticket, urgent=True)

    async def _work(self) -> None:
        self._shift = shift = Shift(self.server, await self.server.start(), self._probe, self._figures)
        try:
            async with task_group() as group:
                group.create_task(shift.watch_exit())
                group.create_task(shift.watch_progress(self._settings.stall_timeout))
                await self._hear_suspects(shift)
                for _ in range(self._settings.slots):
                    group.create_task(shift.fill_slot(self._tickets))
                await asyncio.Future()
        finally:
            self._shift = None
            self._figures.offered_slot_seconds += shift.busy_seconds * self._settings.slots
            self._take_back(shift)

    async def _hear_suspects(self, shift: Shift) -> None:
        if self._accused:
            await shift.prove_server()
            self._accused.answer(RefusedError("this text crashes or stalls the server every time"))
            log.warning("One text crashes or stalls the server every time. It fails, and the rest go on.")
            self._blamed_in_a_row += 1
            if self._blamed_in_a_row <= self._settings.max_restarts:
                self._restarts = max(self._restarts - self._accused.faults, 0)
            self._accused = None
        while self._suspects:
            if self._suspects[0].faulted_first and not shift.has_answered:
                await shift.prove_server()
            await shift.serve(self._suspects.pop(0))

    def _take_back(self, shift: Shift) -> None:
        if shift.replies:
            self._blamed_in_a_row = 0
        if shift.replies >= _REPLIES_OF_A_SOUND_SERVER:
            self._restarts = 0
        for ticket in shift.in_flight:
            ticket.faults += 1
            if ticket.faults > self._faults_to_suspect and len(shift.in_flight) == 1:
                ticket.faulted_first |= not shift.has_answered
                ticket.faulted_after_an_answer |= shift.has_answered
            if ticket.faulted_first and ticket.faulted_after_an_answer:
                self._accused = ticket
            elif ticket.faults >= self._faults_to_suspect:
                self._suspects.insert(0, ticket)
            else:
                self._tickets.add(ticket, urgent=True)

    def _excuse(self, eviction: str) -> None:
        """A scheduler's doing counts against neither the server nor the texts in flight."""
        for ticket in (*self._suspects, *filter(None, [self._accused])):
            ticket.faults, ticket.faulted_first, ticket.faulted_after_an_answer = 0, False, False
            self._tickets.add(ticket, urgent=True)
        self._suspects, self._accused = [], None
        log.warning("%s %s. Submitting it again.", self.server.title, eviction)

    def _count_restart(self, fault: ServerFault) -> None:
        limit = self._settings.max_restarts
        if self._restarts >= limit:
            raise ServerError(
                f"{self.server.title} {fault}, and {limit} restarts (max_restarts) have not helped. "
                f"What was translated is kept for the next run. {self.server.describe_log()}".strip()
            ) from None
        self._restarts += 1
        self._figures.restarts += 1
        action = "Waiting for it" if self._settings.url else "Restarting it"
        log.warning("%s %s. %s (%d of %d).", self.server.title, fault, action, self._restarts, limit)
