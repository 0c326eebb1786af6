"""A report as Prometheus metrics. Those of a live run and of the last one differ in name, so no query adds them up."""

from collections.abc import Iterator, Mapping
from typing import get_args

from prometheus_client.core import Metric

from translation_pipeline.pipeline.progress import expected_segments
from translation_pipeline.pipeline.run import Run
from translation_pipeline.report.model import Report, RunStatus

_GIB = 1 << 30
_STAGE_COUNTS = {
    "requests": "Requests sent to the server.",
    "retries": "Requests sent again after a fault of the server.",
    "restarts": "Restarts of the server.",
    "prompt_tokens": "Prompt tokens, as the server counts them.",
    "generation_tokens": "Generated tokens, as the server counts them.",
    "memory_hits": "Segments that the memory held.",
}
Values = Mapping[tuple[object, ...], float]


class _Metrics:
    """Makes metrics that share a prefix and the labels `output` and `part`."""

    def __init__(self, prefix: str, report: Report) -> None:
        self._prefix = prefix
        self._labels = {"output": report.output} | ({"part": report.part} if report.part else {})

    def __call__(self, name: str, meaning: str, labels: str, values: Values) -> Metric:
        kind = "counter" if name.endswith("_total") else "gauge"
        metric = Metric(self._prefix + name.removesuffix("_total"), meaning, kind)
        for key, value in values.items():
            named = dict(zip(labels.split(), map(str, key), strict=True))
            metric.add_sample(self._prefix + name, self._labels | named, value)
        return metric


def live_metrics(run: Run, report: Report) -> Iterator[Metric]:
    metric = _Metrics("translation_", report)
    stages = report.enabled_stages
    stats = run.state.stats
    for key, meaning in _STAGE_COUNTS.items():
        yield metric(f"{key}_total", meaning, "stage", {(name,): getattr(one, key) for name, one in stages.items()})
    outcomes: Values = {(name, kind): count for name, one in stages.items() for kind, count in one.outcomes.items()}
    yield metric("segments_total", "Segments that this run has settled.", "stage outcome", outcomes)
    expected = {name: expected_segments(stats[name], run.scan.stale_rows) for name in stages}
    left: Values = {(name,): total - stats[name].outcomes.total() for name, total in expected.items()}
    yield metric("segments_left", "Segments still to ask for; an estimate until all rows are read.", "stage", left)
    yield metric("slots", "Requests that may be in flight.", "stage", {(n,): one.slots for n, one in stages.items()})
    busy: Values = {(name,): stats[name].busy_slot_seconds for name in stages}
    yield metric("busy_slot_seconds_total", "Time that answered requests were in flight.", "stage", busy)
    latencies: Values = {
        (name, percent / 100): getattr(stage, f"latency_p{percent}_seconds")
        for name, stage in stages.items()
        for percent in (50, 90, 99)
        if stage.requests
    }
    yield metric("latency_seconds", "A request's time, over the stage so far.", "stage quantile", latencies)
    # Where several stages use a GPU, the later one's reading is the newer.
    gpus: Values = {(index,): gpu.now_gib * _GIB for one in stages.values() for index, gpu in one.gpu_memory.items()}
    yield metric("gpu_memory_bytes", "Memory in use on a leased GPU, by anybody.", "gpu", gpus)


def last_run_metrics(report: Report) -> Iterator[Metric]:
    metric, stages, shards = _Metrics("translation_last_run_", report), report.enabled_stages, report.shards
    statuses: Values = {(one,): one == report.status for one in get_args(RunStatus) if one != "running"}
    yield metric("status", "1 for the way that the run ended.", "status", statuses)
    yield metric("end_timestamp_seconds", "When it ended.", "", {(): report.started_at.timestamp() + report.seconds})
    yield metric("duration_seconds", "How long it took.", "", {(): report.seconds})
    rows: Values = {(status,): getattr(report.rows, status) for status in ("ok", "flagged", "failed", "skipped")}
    yield metric("rows", "Rows of the shards that are done.", "status", rows)
    yield metric("noted_rows", "Rows with a note.", "reason", {(why,): count for why, count in report.reasons.items()})
    states: Values = {("done",): shards.done, ("left",): shards.left, ("unusable",): len(shards.problems)}
    yield metric("shards", "Shards of the input.", "state", states)
    phases: Values = {(name, phase): spent for name, one in stages.items() for phase, spent in one.phases.items()}
    yield metric("phase_seconds", "Where a stage's time went.", "stage phase", phases)
    for key, meaning in (_STAGE_COUNTS | {"gpu_seconds": "Time times the GPUs held."}).items():
        yield metric(key, meaning, "stage", {(name,): getattr(one, key) for name, one in stages.items()})
    rates: Values = {(name,): one.generation_tokens_per_second for name, one in stages.items() if one.requests}
    yield metric("generation_tokens_per_second", "While translating.", "stage", rates)
