"""One 96 GiB GPU, whose memory is held by the living processes that have claimed some with hold_memory.py."""

from types import SimpleNamespace

from pynvml import NVMLError

from translation_pipeline_tests.project import living

TOTAL = 96 << 30


class ScriptedNvml:
    NVMLError = NVMLError

    def __init__(self, folder):
        self.folder = folder
        self.leaks = False

    def nvmlInit(self):
        pass

    nvmlShutdown = nvmlInit

    def nvmlDeviceGetCount(self):
        return 1

    def nvmlDeviceGetHandleByIndex(self, index):
        return index

    def nvmlDeviceGetComputeRunningProcesses(self, device):
        claims = {int(claim.name): int(claim.readlink().name) for claim in self.folder.iterdir()}
        return [
            SimpleNamespace(pid=pid, usedGpuMemory=claims[pid]) for pid in (claims if self.leaks else living(claims))
        ]

    def nvmlDeviceGetMemoryInfo(self, device):
        used = sum(process.usedGpuMemory for process in self.nvmlDeviceGetComputeRunningProcesses(device))
        return SimpleNamespace(total=TOTAL, free=TOTAL - used)
