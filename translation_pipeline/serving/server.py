"""One replica's server: lease its GPUs, start it, wait until it is ready, end it."""

import asyncio
import shlex
import time
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from pathlib import Path

from translation_pipeline.corpus.folder import storing
from translation_pipeline.errors import ServerError
from translation_pipeline.log import get_logger
from translation_pipeline.serving.clients.client import Client
from translation_pipeline.serving.deployment import Deployment
from translation_pipeline.serving.gpu_lease import GpuLease
from translation_pipeline.serving.launch_spec import LaunchSpec, Placement
from translation_pipeline.serving.stats import ServerStats
from translation_pipeline.serving.supervision.handle import SupervisorHandle

log = get_logger(__name__)
_POLL_SECONDS = 0.05
_URL_TIMEOUT_SECONDS = 10


class ServerFault(Exception):
    """The server crashed, stalled or answers nothing. A restart may help."""


class Server:
    def __init__(self, deployment: Deployment, replica: int, stats: ServerStats, holder: str, logs: Path) -> None:
        """`holder` tells a waiting run who we are. The server's log goes into the folder `logs`."""
        self._deployment = deployment
        self._settings = deployment.server
        self.hooks = deployment.hooks
        self._replica = replica
        self._stats = stats
        self._holder = holder
        self._lease = GpuLease(deployment.local_gpus_of(replica), self._settings, stats.gpus)
        self._log_path = logs / f"{deployment.name}-{replica}.log"
        self._supervisor: SupervisorHandle | None = None
        self._latest: SupervisorHandle | None = None  # also after its end, for the log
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
        if self.hooks and not await self.hooks.confirm_model():
            raise ServerFault("does not say which model it serves")
        self._is_ready = self._was_ready = True
        return client

    @property
    def has_exited(self) -> bool:
        return self._supervisor is not None and self._supervisor.has_exited

    def observe(self) -> None:
        if self._supervisor and self._stats.gpus:
            self._lease.observe(self._supervisor.pids())

    def describe_log(self) -> str:
        return self._latest.describe_log() if self._latest else ""

    async def stop(self) -> None:
        """Ends the server but keeps the GPU lease, for a restart."""
        await _uninterrupted(self._end())

    def release_gpus(self) -> None:
        self._lease.release()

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
            timeout = _URL_TIMEOUT_SECONDS
        if not await self._poll(client.is_up, timeout):
            raise ServerError(
                f"{self._deployment.name}.server.url: nothing is ready at {url} after {timeout:g} s "
                f"to serve {self._deployment.engine.served_name!r}."
            )
        name = self._deployment.new_name()
        if spec := await client.loading(name):
            self._supervise(name, spec)
        if spec or not await client.is_ready():
            await self._await_start(client.is_ready)
        return client

    async def _launch(self) -> Client:
        deployment, launcher, asked = self._deployment, self._deployment.launcher, time.monotonic()
        try:
            await self._lease.take(self._holder, self.hooks.on_lease if self.hooks else None)
            self._placement = placement = deployment.placement(self._replica)
            spec = deployment.launch_spec(placement)
            assert spec and launcher
            with storing("the server's cache folders"):
                for folder in launcher.cache_folders:
                    folder.mkdir(parents=True, exist_ok=True)
            supervisor = self._supervise(placement.name, spec)
            url = await launcher.address(placement, supervisor)
        finally:
            self._stats.queue_seconds += time.monotonic() - asked
        if url is None:
            raise self._start_failure()
        self.up_since = time.monotonic()
        self._client = client = deployment.client(url, placement.key)

        async def is_ready() -> bool:
            return launcher.owns_port(placement, supervisor) and await client.is_ready()

        await self._await_start(is_ready)
        return client

    def _supervise(self, name: str, spec: LaunchSpec) -> SupervisorHandle:
        with storing(self._log_path):
            self._log_path.parent.mkdir(parents=True, exist_ok=True)
        if str(self._log_path) not in self._stats.logs:
            self._stats.logs.append(str(self._log_path))
        commands = "; ".join(shlex.join(program.argv) for program in spec.all_programs)
        log.info("%s starts: %s (log: %s)", self.title, spec.hide_secrets(commands), self._log_path)
        start = self._deployment.launcher.supervisor if self._deployment.launcher else SupervisorHandle
        supervisor = start(name, spec, self._settings.folder, self._log_path, self._lease.descriptors)
        self._supervisor = self._latest = supervisor
        self._stats.starts += 1
        return supervisor

    async def _await_start(self, is_ready: Callable[[], Awaitable[bool]]) -> None:
        began, timeout = time.monotonic(), self._settings.startup_timeout
        try:
            ready = await self._poll(is_ready, timeout)
        finally:
            self._stats.startup_seconds += time.monotonic() - began
        if not ready and self.has_exited:
            raise self._start_failure()
        if not ready:
            raise ServerError(
                f"{self.title} was not ready after {timeout:g} s (startup_timeout). {self.describe_log()}"
            )
        log.info("%s is ready after %.1f s.", self.title, time.monotonic() - began)

    def _start_failure(self) -> Exception:
        """A first start that dies is set up wrongly. One that has worked before may well work again."""
        if self._was_ready:
            return ServerFault("exited during start-up")
        return ServerError(f"{self.title} exited during start-up. {self.describe_log()}")

    async def _poll(self, condition: Callable[[], Awaitable[bool]], timeout: float) -> bool:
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
        client, supervisor, began = self._client, self._supervisor, time.monotonic()
        try:
            try:
                self.observe()
                if client:
                    await client.close()
            finally:
                if supervisor:
                    await supervisor.end()
                    await self._lease.confirm_memory_freed()
                    log.info("%s has ended.", self.title)
        finally:
            now = time.monotonic()
            self._stats.teardown_seconds += now - began if supervisor else 0
            gpu_count = len(self._deployment.gpus_of(self._replica)) * self._settings.slurm.nodes
            self._stats.gpu_seconds += (now - (self.up_since or now)) * gpu_count
            self._client = self._supervisor = self.up_since = None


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
