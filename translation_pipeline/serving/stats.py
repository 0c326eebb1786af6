"""What is measured of a stage's servers, summed over its replicas."""

from dataclasses import dataclass, field


@dataclass
class GpuStats:
    """The memory in use on one GPU, by anybody."""

    total_gib: float
    before_gib: float
    peak_gib: float
    now_gib: float
    after_gib: float | None = None


@dataclass
class ServerStats:
    starts: int = 0
    queue_seconds: float = 0  # waiting for a lease, for memory or for a scheduler
    startup_seconds: float = 0
    teardown_seconds: float = 0
    gpu_seconds: float = 0  # from start to end, times the GPUs held
    gpus: dict[int, GpuStats] = field(default_factory=dict)
    logs: list[str] = field(default_factory=list)
