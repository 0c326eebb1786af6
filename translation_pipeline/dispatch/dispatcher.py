"""One queue of requests over all shards and replicas. A server is started only when there is work for it."""

import asyncio
from collections.abc import Callable

from translation_pipeline.dispatch.queue import QueuedRequest, RequestQueue
from translation_pipeline.dispatch.replica import Replica
from translation_pipeline.dispatch.stats import StageStats
from translation_pipeline.dispatch.tasks import is_cancelled
from translation_pipeline.errors import BusyError, ServerError
from translation_pipeline.log import get_logger
from translation_pipeline.prompts import Reply, Request
from translation_pipeline.serving.server import Server
from translation_pipeline.settings import ServerSettings

log = get_logger(__name__)


class Dispatcher:
    def __init__(
        self,
        group: asyncio.TaskGroup,
        settings: ServerSettings,
        server_for: Callable[[int], Server],
        probe: Request,
        stats: StageStats,
    ) -> None:
        self.queue = RequestQueue()
        self._group = group
        self._settings = settings
        self._server_for = server_for
        self._probe_request = probe
        self._stats = stats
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
        queued = QueuedRequest(request, asyncio.get_running_loop().create_future())
        self.queue.add(queued, urgent)
        self._unanswered += 1
        try:
            self._start_replicas()
            return await queued.reply
        finally:
            self._unanswered -= 1

    def close(self) -> None:
        """Ends the servers. The task group waits until they are gone."""
        for task in self._working.values():
            if not task.cancelling():
                task.cancel()
                self._stats.is_resting = True

    async def ended(self) -> None:
        """After `close`, waits until the servers are gone. The next request then starts new ones."""
        if any(task.cancelling() for task in self._working.values()):
            await asyncio.wait(self._working.values())
            self._working, self._started = {}, 0

    def _start_replicas(self) -> None:
        settings = self._settings
        while self._started < settings.replicas and self._unanswered > len(self._working) * settings.slots:
            replica = Replica(self._server_for(self._started), settings, self.queue, self._probe_request, self._stats)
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
