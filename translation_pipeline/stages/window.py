"""One window of requests over all shards. A server is started only when there is work for it."""

import asyncio
import logging
from collections.abc import Callable

from translation_pipeline.errors import BusyError, ServerError
from translation_pipeline.prompts import Reply, Request
from translation_pipeline.serving.server import Server
from translation_pipeline.settings import ServerSettings
from translation_pipeline.stages.figures import StageFigures
from translation_pipeline.stages.replica import Replica
from translation_pipeline.stages.tasks import is_cancelled
from translation_pipeline.stages.tickets import Ticket, Tickets

log = logging.getLogger(__name__)


class Window:
    def __init__(
        self,
        group: asyncio.TaskGroup,
        settings: ServerSettings,
        server_for: Callable[[int], Server],
        probe: Request,
        figures: StageFigures,
    ) -> None:
        self.tickets = Tickets()
        self._group = group
        self._settings = settings
        self._server_for = server_for
        self._probe = probe
        self._figures = figures
        self._working: dict[Replica, asyncio.Task[None]] = {}
        self._started = 0
        self._unanswered = 0

    @property
    def slots_in_use(self) -> int:
        return sum(replica.slots_in_use for replica in self._working)

    @property
    def is_up(self) -> bool:
        return any(replica.server.up_since for replica in self._working)

    async def ask(self, request: Request, urgent: bool = False) -> Reply:
        """Raises RefusedError if this request alone cannot be answered."""
        ticket = Ticket(request, asyncio.get_running_loop().create_future())
        self.tickets.add(ticket, urgent)
        self._unanswered += 1
        try:
            self._start_replicas()
            return await ticket.reply
        finally:
            self._unanswered -= 1

    def close(self) -> None:
        """Ends the servers. The task group waits until they are gone."""
        for task in self._working.values():
            task.cancel()

    def _start_replicas(self) -> None:
        settings = self._settings
        while self._started < settings.replicas and self._unanswered > len(self._working) * settings.slots:
            replica = Replica(self._server_for(self._started), settings, self.tickets, self._probe, self._figures)
            self._started += 1
            self._working[replica] = self._group.create_task(self._run(replica))

    async def _run(self, replica: Replica) -> None:
        try:
            await replica.run()
        except (ServerError, BusyError) as error:
            del self._working[replica]
            if is_cancelled():  # it failed to end, which must not pass unseen
                raise
            self._start_replicas()
            if not self._working:
                raise
            log.warning("The other replicas take over. %s", error)
