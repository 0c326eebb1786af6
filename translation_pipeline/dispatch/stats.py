"""What is measured of one stage."""

import math
from collections import Counter
from dataclasses import dataclass, field

from translation_pipeline.prompts import Reply
from translation_pipeline.serving.stats import ServerStats

_BUCKET_RATIO = 1.02
_TIMELINE_POINTS = 400


@dataclass(frozen=True)
class Moment:
    seconds: float  # since the run began
    generation_tokens: int  # so far
    slots_in_use: int
    gpu_gib: float | None


@dataclass
class StageStats:
    server: ServerStats = field(default_factory=ServerStats)
    server_seconds: float = 0  # with any server up
    restarts: int = 0
    rows_read: int = 0
    segments: int = 0
    asked: int = 0  # the segments that the memory did not hold
    set_aside: int = 0  # more of them, which wait until a server is started
    outcomes: Counter[str] = field(default_factory=Counter)  # of those
    source_chars: int = 0  # of those that have their outcome
    batches: int = 0  # that have their outcomes, each of which needs one request at best
    requests: int = 0
    retries: int = 0
    prompt_tokens: int = 0
    generation_tokens: int = 0
    uncounted_replies: int = 0  # for which the engine gave no token counts
    first_request: float | None = None
    last_reply: float | None = None
    is_resting: bool = False  # its servers were ended on purpose
    rest_seconds: float = 0  # between those two, like the next
    client_cpu_seconds: float = 0
    busy_slot_seconds: float = 0
    offered_slot_seconds: float = 0
    load_samples: int = 0
    running_sum: float = 0  # the server's own stats, over those samples
    waiting_sum: float = 0
    timeline: list[Moment] = field(default_factory=list)
    latencies: Counter[int] = field(default_factory=Counter)  # by bucket, so that a long run needs no more memory
    timeline_step: float = 0.25

    @property
    def translating_seconds(self) -> float:
        return (
            max(self.last_reply - self.first_request - self.rest_seconds, 0)
            if self.first_request and self.last_reply
            else 0
        )

    @property
    def restart_seconds(self) -> float:
        """What it has cost to start and end one server."""
        return (self.server.startup_seconds + self.server.teardown_seconds) / max(self.server.starts, 1)

    def count_request(self, sent: float) -> None:
        if self.is_resting and self.first_request:
            self.rest_seconds += sent - (self.last_reply or self.first_request)
        self.first_request, self.is_resting = self.first_request or sent, False
        self.requests += 1

    def count_reply(self, reply: Reply, seconds: float) -> None:
        self.prompt_tokens += reply.prompt_tokens or 0
        self.generation_tokens += reply.generation_tokens or 0
        self.uncounted_replies += reply.generation_tokens is None
        self.latencies[round(math.log(max(seconds, 1e-6), _BUCKET_RATIO))] += 1

    def latency(self, quantile: float) -> float:
        """To within 1%."""
        rank = quantile * self.latencies.total()
        for bucket, count in sorted(self.latencies.items()):
            rank -= count
            if rank <= 0:
                return float(_BUCKET_RATIO**bucket)
        return 0

    def note_moment(self, seconds: float, slots_in_use: int) -> None:
        if self.timeline and seconds < self.timeline[-1].seconds + self.timeline_step:
            return
        gpus = self.server.gpus.values()
        gpu_gib = sum(gpu.now_gib for gpu in gpus) if gpus else None
        self.timeline.append(Moment(round(seconds, 2), self.generation_tokens, slots_in_use, gpu_gib))
        if len(self.timeline) > _TIMELINE_POINTS:
            self.timeline = self.timeline[::2]
            self.timeline_step *= 2
