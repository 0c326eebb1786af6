"""96 GiB GPUs, whose memory is held by the living processes that have claimed some with hold_memory.py."""

from types import SimpleNamespace

from pynvml import NVML_ERROR_NOT_FOUND, NVMLError

from translation_pipeline_tests.project import living

TOTAL = 96 << 30


class ScriptedNvml:
    """A handle is a UUID: `GPU-1abc` for GPU 1, and `MIG-1abc-0` for its first instance."""

    NVMLError = NVMLError

    def __init__(self, folder):
        self.folder = folder
        self.leaks = False
        self.count = 1
        self.instances = 0  # into which each GPU is divided
        self.hidden = 0  # the host's GPUs before the first that is shown
        self.memory_error = None  # of a whole GPU

    def nvmlInit(self):
        pass

    nvmlShutdown = nvmlInit

    def nvmlDeviceGetCount(self):
        return self.count

    def nvmlDeviceGetHandleByIndex(self, index):
        return f"GPU-{index}abc"

    def nvmlDeviceGetUUID(self, device):
        return device

    nvmlDeviceGetHandleByUUID = nvmlDeviceGetUUID

    def nvmlDeviceGetMinorNumber(self, device):
        return int(device[4]) + self.hidden

    def nvmlDeviceGetMaxMigDeviceCount(self, device):
        return 7

    def nvmlDeviceGetMigDeviceHandleByIndex(self, device, index):
        if index >= self.instances:
            raise NVMLError(NVML_ERROR_NOT_FOUND)
        return f"MIG{device[3:]}-{index}"

    def nvmlDeviceGetComputeRunningProcesses(self, device):
        claims = {int(claim.name): int(claim.readlink().name) for claim in self.folder.iterdir()}
        return [
            SimpleNamespace(pid=pid, usedGpuMemory=claims[pid]) for pid in (claims if self.leaks else living(claims))
        ]

    def nvmlDeviceGetMemoryInfo(self, device):
        if self.memory_error and device.startswith("GPU"):
            raise NVMLError(self.memory_error)
        total = TOTAL // self.instances if device.startswith("MIG") else TOTAL
        used = sum(process.usedGpuMemory for process in self.nvmlDeviceGetComputeRunningProcesses(device))
        return SimpleNamespace(total=total, free=total - used)
