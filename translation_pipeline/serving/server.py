"""One replica's server: wait for its turn, start it, wait until it is ready, end it."""

import asyncio
import logging
import shlex
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from pathlib import Path

from translation_pipeline.corpus.folder import storing
from translation_pipeline.errors import ServerError
from translation_pipeline.serving.client import Client
from translation_pipeline.serving.deployment import Deployment
from translation_pipeline.serving.figures import ServerFigures
from translation_pipeline.serving.gpus import GpuTurn
from translation_pipeline.serving.order import Order
from translation_pipeline.serving.placement import Placement
from translation_pipeline.serving.supervised import Supervised

log = logging.getLogger(__name__)
_POLL_SECONDS = 0.05
_URL_PATIENCE_SECONDS = 10


class ServerFault(Exception):
    """The server crashed, stalled or answers nothing. A restart may help."""


class Server:
    def __init__(self, deployment: Deployment, replica: int, figures: ServerFigures, holder: str, logs: Path) -> None:
        """`holder` tells a waiting run who we are. The server's log goes into the folder `logs`."""
        self._deployment = deployment
        self._settings = deployment.server
        self._replica = replica
        self._figures = figures
        self._holder = holder
        self._turn = GpuTurn(deployment.local_gpus_of(replica), self._settings, figures.gpus)
        self._log_path = logs / f"{deployment.name}-{replica}.log"
        self._supervised: Supervised | None = None
        self._latest: Supervised | None = None  # also after its end, for the log
        self._placement: Placement | None = None
        self._client: Client | None = None
        self._is_ready = self._was_ready = False  # this start, and any
        self.title = f"The {deployment.name} server" + (f" {replica}" if self._settings.replicas > 1 else "")
        self.up_since: float | None = None

    async def start(self) -> Client:
        """Returns once it is ready. Call `stop` afterwards, also if this fails."""
        self._placement, self._is_ready = None, False
        if self._settings.url:
            client = await self._connect(self._settings.url)
        else:
            client = await self._launch()
        self._is_ready = self._was_ready = True
        return client

    @property
    def has_exited(self) -> bool:
        return self._supervised is not None and self._supervised.has_exited

    def observe(self) -> None:
        if self._supervised and self._figures.gpus:
            self._turn.observe(self._supervised.pids())

    def log_tail(self) -> str:
        return self._latest.log_tail() if self._latest else ""

    async def stop(self) -> None:
        """Ends the server but keeps the turn, for a restart."""
        await _uninterrupted(self._end())

    def give_back(self) -> None:
        self._turn.release()

    async def eviction(self) -> str | None:
        """After `stop`: what a scheduler did to this start, if that is why it ended."""
        launcher, placement = self._deployment.launcher, self._placement
        if not (launcher and placement):
            return None
        return await asyncio.to_thread(launcher.eviction, placement, self._is_ready)

    async def _connect(self, url: str) -> Client:
        self._client = client = self._deployment.client(url, self._deployment.key_for_url)
        self.up_since = time.monotonic()
        # One that has answered before may be restarting. One that never has is likelier a wrong address.
        timeout = self._settings.startup_timeout
        if not self._was_ready and "startup_timeout" not in self._settings.model_fields_set:
            timeout = _URL_PATIENCE_SECONDS
        if not await self._comes_true(client.is_up, timeout):
            raise ServerError(
                f"{self._deployment.name}.server.url: nothing is ready at {url} after {timeout:g} s "
                f"to serve {self._deployment.engine.served_name!r}."
            )
        name = self._deployment.new_name()
        if order := await client.loading(name):
            self._supervise(name, order)
        if order or not await client.is_ready():
            await self._await_start(client.is_ready)
        return client

    async def _launch(self) -> Client:
        deployment, launcher, asked = self._deployment, self._deployment.launcher, time.monotonic()
        try:
            await self._turn.take(self._holder)
            self._placement = placement = deployment.placement(self._replica)
            order = deployment.order(placement)
            assert order and launcher
            with storing("the server's cache folders"):
                launcher.make_folders()
            supervised = self._supervise(placement.name, order)
            url = await launcher.address(placement, supervised)
        finally:
            self._figures.queue_seconds += time.monotonic() - asked
        if url is None:
            raise self._died_starting()
        self.up_since = time.monotonic()
        self._client = client = deployment.client(url, placement.key)

        async def is_ready() -> bool:
            return launcher.is_ours(placement, supervised) and await client.is_ready()

        await self._await_start(is_ready)
        return client

    def _supervise(self, name: str, order: Order) -> Supervised:
        with storing(self._log_path):
            self._log_path.parent.mkdir(parents=True, exist_ok=True)
        if str(self._log_path) not in self._figures.logs:
            self._figures.logs.append(str(self._log_path))
        commands = "; ".join(shlex.join(program.argv) for program in order.shown)
        log.info("%s starts: %s (log: %s)", self.title, order.hide_secrets(commands), self._log_path)
        start = self._deployment.launcher.supervised if self._deployment.launcher else Supervised
        supervised = start(name, order, self._settings.folder, self._log_path, self._turn.descriptors)
        self._supervised = self._latest = supervised
        self._figures.starts += 1
        return supervised

    async def _await_start(self, is_ready: Callable[[], Awaitable[bool]]) -> None:
        began, timeout = time.monotonic(), self._settings.startup_timeout
        try:
            ready = await self._comes_true(is_ready, timeout)
        finally:
            self._figures.startup_seconds += time.monotonic() - began
        if not ready and self.has_exited:
            raise self._died_starting()
        if not ready:
            raise ServerError(f"{self.title} was not ready after {timeout:g} s (startup_timeout). {self.log_tail()}")
        log.info("%s is ready after %.1f s.", self.title, time.monotonic() - began)

    def _died_starting(self) -> Exception:
        """A first start that dies is set up wrongly. One that has worked before may well work again."""
        if self._was_ready:
            return ServerFault("exited during start-up")
        return ServerError(f"{self.title} exited during start-up. {self.log_tail()}")

    async def _comes_true(self, condition: Callable[[], Awaitable[bool]], timeout: float) -> bool:
        began = time.monotonic()
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not self.has_exited:
                    self.observe()
                    if await condition():
                        return True
                    # Polling costs a slow start little, and a quick one no time.
                    await asyncio.sleep(min(_POLL_SECONDS + (time.monotonic() - began) / 100, 0.5))
        return False

    async def _end(self) -> None:
        client, supervised, began = self._client, self._supervised, time.monotonic()
        try:
            try:
                self.observe()
                if client:
                    await client.close()
            finally:
                if supervised:
                    await supervised.end()
                    await self._turn.confirm_returned()
                    log.info("%s has ended.", self.title)
        finally:
            now = time.monotonic()
            self._figures.teardown_seconds += now - began if supervised else 0
            gpu_count = len(self._deployment.gpus_of(self._replica)) * self._settings.slurm.nodes
            self._figures.gpu_seconds += (now - (self.up_since or now)) * gpu_count
            self._client = self._supervised = self.up_since = None


async def _uninterrupted(work: Coroutine[None, None, None]) -> None:
    """Holds a cancellation back until `work` is done."""
    task, cancelled = asyncio.create_task(work), False
    while not task.done():
        try:
            await asyncio.wait([task])
        except asyncio.CancelledError:
            cancelled = True
    task.result()
    if cancelled:
        raise asyncio.CancelledError
