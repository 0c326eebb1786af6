"""The report's format. `_runs/<run id>.json` holds one `Report`."""

from datetime import datetime
from typing import Any, Literal

from pydantic import BaseModel

from translation_pipeline.corpus.output.lengths import Band
from translation_pipeline.corpus.output.shards import Counts
from translation_pipeline.dispatch.stats import Moment
from translation_pipeline.pipeline.publish.samples import Sample
from translation_pipeline.report.bad_rows import BadRows
from translation_pipeline.report.meaning import Meaning
from translation_pipeline.report.scores import ScoresReport
from translation_pipeline.serving.stats import GpuStats
from translation_pipeline.units import counted, duration

FORMAT_VERSION = 1
RUNS_FOLDER = "_runs"
RunStatus = Literal["running", "succeeded", "incomplete", "failed", "cancelled"]


def report_name(run_id: str, extension: str) -> str:
    return f"{RUNS_FOLDER}/{run_id}.{extension}"


def report_file(output: str, run_id: str, extension: str = "json") -> str:
    address, mark, query = output.partition("?") if "://" in output else (output, "", "")
    return f"{address}/{report_name(run_id, extension)}{mark}{query}"


class StageReport(BaseModel):
    enabled: bool
    model: dict[str, str]
    engine: str | None
    launcher: str | None
    slots: int  # over all replicas
    server_starts: int
    restarts: int
    queue_seconds: float
    startup_seconds: float
    translating_seconds: float
    teardown_seconds: float
    server_seconds: float
    gpu_seconds: float
    segments: int
    memory_hits: int
    source_chars: int = 0  # of the segments that this run settled
    outcomes: dict[str, int]
    requests: int
    further_requests: int = 0  # of those: repairs, retries and probes
    retries: int
    prompt_tokens: int
    generation_tokens: int
    tokens_counted: bool  # false where the engine gives no counts
    requests_per_second: float
    prompt_tokens_per_second: float
    generation_tokens_per_second: float
    latency_p50_seconds: float
    latency_p90_seconds: float
    latency_p99_seconds: float
    slot_occupancy: float
    client_cpu_share: float
    server_running_mean: float | None
    server_waiting_mean: float | None
    gpu_memory: dict[int, GpuStats]
    advice: list[str]
    server_logs: list[str]
    timeline: list[Moment]

    @property
    def phases(self) -> dict[str, float]:
        return {
            "queue": self.queue_seconds,
            "start-up": self.startup_seconds,
            "translating": self.translating_seconds,
            "teardown": self.teardown_seconds,
        }


class ShardsReport(BaseModel):
    total: int
    done: int
    written: int
    left: int
    problems: dict[str, str]
    orphans: list[str]
    with_bad_rows: dict[str, Counts] = {}  # whichever run wrote them, the worst first


class ExistingReport(BaseModel):
    """What became of the translation that the user had. The rows that are not `ok` are in neither count."""

    kept: int
    mended: int
    mended_by_reason: dict[str, int]

    def __str__(self) -> str:
        reasons = ", ".join(f"{reason} {count:,}" for reason, count in self.mended_by_reason.items())
        said = f"Of the existing translations, {self.kept:,} were kept as they are and {self.mended:,} were mended"
        return f"{said} ({reasons})." if reasons else f"{said}."


class RunProgress(BaseModel):
    rows_done: int  # in finished shards, whichever run wrote them
    rows_total: int
    share_done: float  # of this run's work, by its time
    seconds_left: float | None  # None until there are enough replies to tell

    def __str__(self) -> str:
        said = f"{self.rows_done:,} of {counted(self.rows_total, 'row')} are in finished shards."
        if self.seconds_left is None:
            return said
        return f"{said} The run is {self.share_done:.0%} done, with about {duration(self.seconds_left)} left."


class Report(BaseModel):
    format_version: int = FORMAT_VERSION
    run_id: str
    status: RunStatus
    error: str | None
    started_at: datetime
    seconds: float
    publish_seconds: float
    output: str
    source_lang: str = ""
    target_lang: str = ""
    signature: str
    reached_max_gpu_minutes: bool
    row_limit: int | None = None  # of a trial, which writes no shard
    sample_seed: int | None = None  # of a trial whose rows are a random sample
    part: str | None = None  # such as `0-of-4`; the figures are then that part's alone
    progress: RunProgress | None = None  # while it is running
    warnings: list[str] = []
    rows: Counts  # of every shard that is done, by this run or an earlier one; in a trial, of the rows tried
    rows_written: int
    rows_copied: int = 0  # of those, unchanged from the earlier output; the stages' figures leave them out
    reasons: dict[str, int]
    existing: ExistingReport | None = None
    by_length: list[Band] = []
    shards: ShardsReport
    stages: dict[str, StageReport]
    samples: list[Sample]
    bad_rows: BadRows = BadRows()  # of the same shards as `rows`; a trial's are among its samples
    settings: dict[str, Any] = {}  # those that `rows --report` needs
    scores: dict[str, ScoresReport] = {}  # under `score` and `judge`; of the same shards as `rows`
    meaning: Meaning | None = None  # of those too; a trial has none

    @property
    def enabled_stages(self) -> dict[str, StageReport]:
        return {name: stage for name, stage in self.stages.items() if stage.enabled}

    @property
    def outcome(self) -> str:
        return f"{self.status}, with {counted(len(self.warnings), 'warning')}" if self.warnings else self.status

    def of_killed_run(self) -> "Report":
        error = "The run was killed. These are its last figures."
        return self.model_copy(update={"status": "cancelled", "error": error, "progress": None})

    def file(self, extension: str = "json") -> str:
        return report_file(self.output, self.run_id, extension)
