"""A stage's tokens and time, from what earlier runs of its model did with a character of source text."""

import math

from pydantic import BaseModel

from translation_pipeline.inspection.plan.workload import Workload
from translation_pipeline.pipeline.stages import Stage
from translation_pipeline.report.model import Report, StageReport

_PROMPT_BYTES_IN_A_TOKEN = 4
_SOURCE_BYTES_FOR_A_GENERATED_TOKEN = 3
_RUNS_USED = 10
# A run's CPU time over that of the parsing and prompting that `plan` does itself. A benchmark checks the first.
_ASKING_FACTOR, WRITING_FACTOR = 12, 2
_WARM_UP_SECONDS, _TELLING_SECONDS = 1, 10  # of CPU: loading the checks, and a run in which that hardly counts


class Estimate(BaseModel):
    prompt_tokens: int
    generation_tokens: int
    requests: int | None = None  # with repairs
    earlier_runs: int = 0
    earlier_segments: int = 0  # that those translated
    minutes: float | None = None  # from start to end, with the replicas and parts that are set; None without such a run
    gpu_minutes: float | None = None  # over all of them, like the next
    driver_cpu_minutes: float = 0
    parts_needed: int | None = None  # whose drivers would keep as many replicas busy


def estimate(stage: Stage, work: Workload, opening_seconds: float, reports: list[Report], parts: float) -> Estimate:
    """`parts` is by how much they divide the time."""
    expected = Estimate(
        prompt_tokens=work.prompt_bytes // _PROMPT_BYTES_IN_A_TOKEN,
        generation_tokens=work.source_bytes // _SOURCE_BYTES_FOR_A_GENERATED_TOKEN,
    )
    cpu = (opening_seconds + work.cpu_seconds) * (_ASKING_FACTOR if work.to_translate else 1)
    if not work.to_translate:
        expected.minutes = expected.gpu_minutes = 0
    elif runs := _comparable(stage, reports):
        server, ratio = stage.deployment.server, work.source_chars / sum(run.source_chars for run in runs)
        if all(run.tokens_counted for run in runs):
            expected.generation_tokens = round(ratio * sum(run.generation_tokens for run in runs))
            expected.prompt_tokens = round(ratio * sum(run.prompt_tokens for run in runs))
        used = sum(max(run.client_cpu_share * run.translating_seconds - _WARM_UP_SECONDS, 0) for run in runs)
        cpu = max(used * ratio, cpu * (used < _TELLING_SECONDS))
        sharing = 1 if server.url else parts  # all parts ask the same server
        # The slots that stood empty as a run began and ended do so once, however long it is.
        busy = ratio * sum(run.translating_seconds * run.slot_occupancy * _replicas(run, server.slots) for run in runs)
        idle = sum(run.translating_seconds * (1 - run.slot_occupancy) for run in runs) / len(runs)
        serving = busy / server.replicas / sharing + idle * min(ratio * len(runs), 1)
        starts = max(sum(run.server_starts for run in runs), 1)
        start_and_end = sum(run.startup_seconds + run.teardown_seconds for run in runs) / starts
        minutes = (start_and_end + max(serving, cpu / parts if _is_starved(serving, cpu / parts) else 0)) / 60
        gpus = sum(len(stage.deployment.gpus_of(replica)) for replica in range(server.replicas))
        expected.minutes, expected.gpu_minutes = round(minutes, 3), round(minutes * gpus * sharing, 3)
        expected.parts_needed = math.ceil(cpu / max(serving, 1)) if _is_starved(serving, cpu / parts) else None
        expected.requests = work.requests + round(ratio * sum(run.further_requests for run in runs))
        expected.earlier_runs = len(runs)
        expected.earlier_segments = sum(sum(run.outcomes.values()) for run in runs)
    expected.driver_cpu_minutes = round(cpu / 60, 3)
    return expected


def _is_starved(serving: float, driving: float) -> bool:
    """By more than these figures can be wrong, and for long enough to matter."""
    return driving > 1.3 * serving + 60


def _replicas(run: StageReport, slots: int) -> int:
    """A run in rounds starts each of them several times."""
    return max(min(run.server_starts - run.restarts, run.slots if run.slots % slots else run.slots // slots), 1)


def _named(model: dict[str, str]) -> dict[str, str]:
    """Without what only a run finds out, and an earlier release did not note."""
    return {key: value for key, value in model.items() if not key.startswith(("commit", "served_", "thinking"))}


def _comparable(stage: Stage, reports: list[Report]) -> list[StageReport]:
    """The newest runs of this model and engine; if there are any with today's slots on a replica, only those."""
    server = stage.deployment.server
    runs = [
        run
        for run in (report.stages[stage.name] for report in reports if stage.name in report.stages)
        if (_named(run.model), run.engine) == (_named(stage.model), server.engine) and run.source_chars
    ]
    return ([run for run in runs if run.slots == server.slots * _replicas(run, server.slots)] or runs)[:_RUNS_USED]
