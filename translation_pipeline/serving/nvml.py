"""What NVML knows of this machine's GPUs and their memory."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import psutil
import pynvml

from translation_pipeline.errors import SettingsError

GIB = 1 << 30
_NOT_SUPPORTED = 3  # NVML's code
Gpu = int | str  # nvidia-smi's number, or the id of a MIG instance or of a GPU that NVML does not show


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


def gpu_count() -> int:
    with suppress(pynvml.NVMLError), _nvml():
        return int(pynvml.nvmlDeviceGetCount())
    return 0


def gpu_memory(gpu: Gpu) -> GpuMemory | None:
    """None where NVML is absent or may not tell, which does not mean that there is no GPU."""
    with suppress(pynvml.NVMLError), _nvml():
        device = _device(gpu)
        if isinstance(gpu, int):  # of a divided GPU, CUDA takes the first instance
            device = next(_instances(device), device)
        holders = {}
        with suppress(pynvml.NVMLError):
            processes = pynvml.nvmlDeviceGetComputeRunningProcesses(device)
            holders = {process.pid: process.usedGpuMemory or 0 for process in processes}
        return GpuMemory(*_total_and_free(device), holders)
    return None


def gpu_number(gpu: Gpu) -> int | None:
    """nvidia-smi's number of a GPU, or of the one that a MIG instance is a part of."""
    if isinstance(gpu, int):
        return gpu
    with suppress(pynvml.NVMLError), _nvml():
        for number in range(pynvml.nvmlDeviceGetCount()):
            with suppress(pynvml.NVMLError):  # another job's GPU may be closed to us
                device = _device(number)
                ids = map(_uuid, _instances(device) if _is_instance_uuid(gpu) else [device])
                # CUDA takes the beginning of a UUID too. Old drivers name an instance MIG-GPU-uuid/1/0.
                wanted = gpu if _is_instance_uuid(gpu) else gpu.removeprefix("MIG-").partition("/")[0]
                if any(one.lower().startswith(wanted.lower()) for one in ids):
                    return number
    return None


def name_for_container(gpu: Gpu) -> Gpu:
    """A job that is shown only its own GPUs numbers them from 0, while a container engine has the host's numbers."""
    with suppress(pynvml.NVMLError, AttributeError), _nvml():
        if isinstance(gpu, int) and pynvml.nvmlDeviceGetMinorNumber(device := _device(gpu)) != gpu:
            return _uuid(device)
    return gpu


@contextmanager
def _nvml() -> Iterator[None]:
    """Raises NVMLError where NVML is absent."""
    pynvml.nvmlInit()
    try:
        yield
    finally:
        pynvml.nvmlShutdown()


def _device(gpu: Gpu) -> Any:
    if isinstance(gpu, str):
        return pynvml.nvmlDeviceGetHandleByUUID(gpu)
    if gpu >= (count := pynvml.nvmlDeviceGetCount()):
        raise SettingsError(f"server.gpus: there is no GPU {gpu}; this machine has {count}, numbered from 0.")
    return pynvml.nvmlDeviceGetHandleByIndex(gpu)


def _instances(device: Any) -> Iterator[Any]:
    with suppress(pynvml.NVMLError, AttributeError):  # the GPU, or the installed binding, has no MIG
        for index in range(pynvml.nvmlDeviceGetMaxMigDeviceCount(device)):
            with suppress(pynvml.NVMLError):  # an empty place
                yield pynvml.nvmlDeviceGetMigDeviceHandleByIndex(device, index)


def _total_and_free(device: Any) -> tuple[int, int]:
    try:
        memory = pynvml.nvmlDeviceGetMemoryInfo(device)
    except pynvml.NVMLError as error:
        if error.value != _NOT_SUPPORTED:
            raise
        shared = psutil.virtual_memory()  # as on DGX Spark, whose GPU has no memory of its own
        return shared.total, shared.available
    return memory.total, memory.free


def _is_instance_uuid(name: str) -> bool:
    return name.startswith("MIG-") and "/" not in name


def _uuid(device: Any) -> str:
    return str(pynvml.nvmlDeviceGetUUID(device))


def _name(pid: int) -> str:
    try:
        return psutil.Process(pid).name()
    except psutil.Error:
        return "a program"
