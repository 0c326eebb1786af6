"""One replica's lease on its GPUs: the locks, the wait for free memory, and the check that it is freed again."""

import asyncio
import os
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from translation_pipeline.corpus.folder import storing
from translation_pipeline.errors import BusyError, ServerError, SettingsError
from translation_pipeline.locks import Lock
from translation_pipeline.log import get_logger
from translation_pipeline.serving.nvml import GIB, Gpu, GpuMemory, gpu_memory, gpu_number
from translation_pipeline.serving.stats import GpuStats
from translation_pipeline.serving.supervision.record import end_abandoned_servers
from translation_pipeline.settings import ServerSettings

log = get_logger(__name__)
RETURN_SECONDS = 10
_DEFAULT_SHARE = 0.9


def lease_folder() -> Path:
    # Not $TMPDIR, which differs between users and jobs.
    return Path(os.environ.get("TRANSLATION_LEASE_DIR") or "/tmp/translation-pipeline-leases")


def memory_share(server: ServerSettings, gpus: tuple[Gpu, ...]) -> float | None:
    """The share of each GPU to wait for and to ask the engine for. `gpus` are those on this machine."""
    if not server.gpu_memory_gib:
        # Never the engine's own default: vLLM 0.35 would take all the free memory.
        has_gpus = server.gpus_of(0) if server.launcher == "slurm" else gpus
        return server.gpu_memory_utilization or (_DEFAULT_SHARE if has_gpus else None)
    total = min((memory.total / GIB for memory in _memories(gpus).values()), default=server.gpu_total_gib)
    if total is None:
        raise SettingsError(
            "server.gpu_memory_gib: NVML cannot tell the GPU's size here. "
            "Set gpu_total_gib too, or ask by gpu_memory_utilization."
        )
    if server.gpu_memory_gib > total:
        raise SettingsError(f"server.gpu_memory_gib: {server.gpu_memory_gib:g} is more than the GPU's {total:.1f}.")
    return round(server.gpu_memory_gib / total, 4)


class GpuLease:
    def __init__(self, gpus: tuple[Gpu, ...], server: ServerSettings, stats: dict[int, GpuStats]) -> None:
        self._gpus = tuple(sorted(gpus, key=_order))  # one order for everybody, so that no two runs wait for each other
        self._server = server
        self._stats = stats
        self._numbers = {gpu: gpu_number(gpu) or 0 for gpu in gpus}  # by which the figures are reported
        self._locks = [Lock(lease_folder() / f"gpu-{quote(str(gpu), '')}.lock", f"GPU {gpu}") for gpu in self._gpus]
        self._our_pids: set[int] = set()

    @property
    def descriptors(self) -> list[int]:
        return [lock.descriptor for lock in self._locks if lock.descriptor is not None]

    async def take(self, holder: str, on_lease: Callable[[Sequence[Gpu]], None] | None = None) -> None:
        """Returns when the GPUs are ours and have the memory. A restart keeps its leases."""
        for lock in self._locks[len(self.descriptors) :]:
            with storing(lock.path):
                with suppress(FileExistsError):
                    lock.path.parent.mkdir(parents=True)
                    lock.path.parent.chmod(0o1777)
                for pause in lock.waits(holder, self._server.lease_timeout):
                    await asyncio.sleep(pause)
        # The run that we waited for may have died together with its supervisor.
        await asyncio.to_thread(end_abandoned_servers)
        if on_lease:
            on_lease(self._gpus)
        await self._wait_for_memory()

    def observe(self, our_pids: set[int]) -> None:
        for gpu, memory in _memories(self._gpus).items():
            self._our_pids |= our_pids & memory.holders.keys()
            if stats := self._stats.get(self._numbers[gpu]):
                stats.now_gib = memory.used_gib
                stats.peak_gib = max(stats.peak_gib, memory.used_gib)

    async def confirm_memory_freed(self) -> None:
        deadline = time.monotonic() + RETURN_SECONDS
        while True:
            memories = _memories(self._gpus)
            for gpu, memory in memories.items():
                if stats := self._stats.get(self._numbers[gpu]):
                    stats.now_gib = stats.after_gib = memory.used_gib
            held = [gpu for gpu, memory in memories.items() if self._our_pids & memory.holders.keys()]
            if not held:
                self._our_pids.clear()
                return
            if time.monotonic() >= deadline:
                raise ServerError(
                    f"The server has ended, but after {RETURN_SECONDS} s its processes still hold memory on "
                    f"GPU {held[0]}, which is used by {memories[held[0]].describe_holders()}."
                )
            await asyncio.sleep(0.1)

    def release(self) -> None:
        for lock in self._locks:
            lock.release()

    async def _wait_for_memory(self) -> None:
        share = memory_share(self._server, self._gpus) or 0
        timeout = self._server.gpu_memory_timeout
        deadline, announced = time.monotonic() + timeout, False
        while shortage := _shortage(memories := _memories(self._gpus), share):
            if time.monotonic() >= deadline:
                raise BusyError(
                    f"After {timeout:g} s, {shortage}. Ask for less with gpu_memory_gib, or raise gpu_memory_timeout."
                )
            if not announced:
                log.info("Waiting up to %g s: %s.", timeout, shortage)
                announced = True
            await asyncio.sleep(0.5)
        for gpu, memory in memories.items():
            used = memory.used_gib
            self._stats.setdefault(self._numbers[gpu], GpuStats(round(memory.total / GIB, 2), used, used, used))


def _order(gpu: Gpu) -> tuple[bool, Gpu]:
    return isinstance(gpu, str), gpu


def _memories(gpus: tuple[Gpu, ...]) -> dict[Gpu, GpuMemory]:
    return {gpu: memory for gpu in gpus if (memory := gpu_memory(gpu))}


def _shortage(memories: dict[Gpu, GpuMemory], share: float) -> str | None:
    for gpu, memory in memories.items():
        if memory.free < share * memory.total:
            return (
                f"GPU {gpu} has {memory.free / GIB:.1f} GiB free of the {share * memory.total / GIB:.1f} GiB "
                f"asked for; the rest is held by {memory.describe_holders()}"
            )
    return None
