"""What NVML knows of a GPU's memory."""

from contextlib import suppress
from dataclasses import dataclass

import psutil
import pynvml

from translation_pipeline.errors import SettingsError

GIB = 1 << 30


@dataclass(frozen=True)
class GpuMemory:
    total: int
    free: int
    holders: dict[int, int]  # bytes by process id

    @property
    def used_gib(self) -> float:
        return round((self.total - self.free) / GIB, 2)

    def describe_holders(self) -> str:
        largest = sorted(self.holders.items(), key=lambda holder: -holder[1])
        named = [f"{_name(pid)} (process {pid}, {size / GIB:.1f} GiB)" for pid, size in largest]
        return ", ".join(named) or "processes that NVML does not show here"


def gpu_memory(index: int) -> GpuMemory | None:
    """None where NVML is absent or cannot tell."""
    try:
        pynvml.nvmlInit()
    except pynvml.NVMLError:
        return None
    try:
        if index >= (count := pynvml.nvmlDeviceGetCount()):
            raise SettingsError(f"server.gpus: there is no GPU {index}; this machine has {count}, numbered from 0.")
        device = pynvml.nvmlDeviceGetHandleByIndex(index)
        memory = pynvml.nvmlDeviceGetMemoryInfo(device)
        holders = {}
        with suppress(pynvml.NVMLError):
            processes = pynvml.nvmlDeviceGetComputeRunningProcesses(device)
            holders = {process.pid: process.usedGpuMemory or 0 for process in processes}
        return GpuMemory(memory.total, memory.free, holders)
    except pynvml.NVMLError:
        return None
    finally:
        with suppress(pynvml.NVMLError):
            pynvml.nvmlShutdown()


def _name(pid: int) -> str:
    try:
        return psutil.Process(pid).name()
    except psutil.Error:
        return "a program"
