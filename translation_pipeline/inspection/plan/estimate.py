"""A stage's tokens and time, from what earlier runs of its model did with a character of source text."""

from pydantic import BaseModel

from translation_pipeline.inspection.plan.workload import Workload
from translation_pipeline.pipeline.stages import Stage
from translation_pipeline.report.model import Report, StageReport

_PROMPT_BYTES_IN_A_TOKEN = 4
_SOURCE_BYTES_FOR_A_GENERATED_TOKEN = 3
_RUNS_USED = 10


class Estimate(BaseModel):
    prompt_tokens: int
    generation_tokens: int
    earlier_runs: int = 0
    earlier_segments: int = 0  # that those translated
    minutes: float | None = None  # None without an earlier run
    gpu_minutes: float | None = None


def estimate(stage: Stage, work: Workload, reports: list[Report]) -> Estimate:
    expected = Estimate(
        prompt_tokens=work.prompt_bytes // _PROMPT_BYTES_IN_A_TOKEN,
        generation_tokens=work.source_bytes // _SOURCE_BYTES_FOR_A_GENERATED_TOKEN,
    )
    if not work.to_translate:
        expected.minutes = expected.gpu_minutes = 0
    elif runs := _comparable(stage, reports):
        ratio = work.source_chars / sum(run.source_chars for run in runs)
        if all(run.tokens_counted for run in runs):
            expected.generation_tokens = round(ratio * sum(run.generation_tokens for run in runs))
        starts = max(sum(run.server_starts for run in runs), 1)
        start_and_end = sum(run.startup_seconds + run.teardown_seconds for run in runs) / starts
        minutes = (start_and_end + ratio * sum(run.translating_seconds for run in runs)) / 60
        gpus = sum(len(stage.deployment.gpus_of(replica)) for replica in range(stage.deployment.server.replicas))
        expected.minutes, expected.gpu_minutes = round(minutes, 3), round(minutes * gpus, 3)
        expected.earlier_runs = len(runs)
        expected.earlier_segments = sum(sum(run.outcomes.values()) for run in runs)
    return expected


def _named(model: dict[str, str]) -> dict[str, str]:
    """Without what only a run finds out, and an earlier release did not note."""
    return {key: value for key, value in model.items() if not key.startswith(("commit", "served_", "thinking"))}


def _comparable(stage: Stage, reports: list[Report]) -> list[StageReport]:
    """The newest runs of this model and engine; if there are any with today's slots, only those."""
    server = stage.deployment.server
    runs = [
        run
        for run in (report.stages[stage.name] for report in reports if stage.name in report.stages)
        if (_named(run.model), run.engine) == (_named(stage.model), server.engine) and run.source_chars
    ]
    return ([run for run in runs if run.slots == server.slots * server.replicas] or runs)[:_RUNS_USED]
