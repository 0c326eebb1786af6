"""Turns what a run has measured into its report."""

from collections import Counter
from dataclasses import dataclass

from translation_pipeline.corpus.output.lengths import bands
from translation_pipeline.corpus.output.notes import checks_of
from translation_pipeline.corpus.output.shards import Counts
from translation_pipeline.pipeline.run import Run
from translation_pipeline.pipeline.stages import STAGES, Stage
from translation_pipeline.report.advice import advice
from translation_pipeline.report.bad_rows import reading_settings, rows_command
from translation_pipeline.report.meaning import meaning_of
from translation_pipeline.report.model import ExistingReport, Report, RunStatus, ShardsReport, StageReport, report_file
from translation_pipeline.report.progress import progress_of
from translation_pipeline.report.scores import scores_reports
from translation_pipeline.units import counted, some


@dataclass(frozen=True)
class Share:
    """The share of the corpus's rows that have a status, against its limit."""

    status: str
    shards: dict[str, int]  # those that hold such rows, with how many
    total: int
    limit: float
    report: str  # the run's file
    language_bound: int = 0  # further rows of that status, which say nothing of the model

    @property
    def rows(self) -> int:
        return sum(self.shards.values())

    @property
    def value(self) -> float:
        return self.rows / max(self.total, 1)

    @property
    def passed(self) -> bool:
        return self.value <= self.limit

    def __str__(self) -> str:
        found = f"{counted(self.rows, 'row')} ({self.value:.2%}) {'is' if self.rows == 1 else 'are'} {self.status}"
        said = f"{found}; max_{self.status}_share is {self.limit:g}."
        if self.language_bound:
            said += f" Not counted: {counted(self.language_bound, 'more row')}, flagged only as language_bound."
        if not self.rows:
            return said
        named = some([f"{name} ({rows:,})" for name, rows in self.shards.items()])
        listed = "the rows of both kinds" if self.language_bound else "the rows"
        command = rows_command(self.report, self.status)
        return f"{said}\nBy shard, earlier runs included: {named}.\n`{command}` lists {listed}."


def shares(run: Run) -> list[Share]:
    rows, settings, done = run.scan.rows, run.settings, run.scan.done
    failed = {name: one.rows.failed for name, one in done.items()}
    flagged = {name: one.rows.flagged - one.rows_language_bound for name, one in done.items()}
    total, exempt = rows.total - rows.skipped, rows.flagged - sum(flagged.values())
    file = report_file(settings.output, run.state.run_id)
    return [
        Share("failed", _most_first(failed), total, settings.max_failed_share, file),
        Share("flagged", _most_first(flagged), total, settings.max_flagged_share, file, exempt),
    ]


def _most_first(counts: dict[str, int]) -> dict[str, int]:
    return dict((+Counter(counts)).most_common())


def build_report(run: Run, status: RunStatus, error: str | None = None) -> Report:
    state, scan = run.state, run.scan
    bad_rows = {name: one.rows.flagged + one.rows.failed for name, one in scan.done.items()}
    report = Report(
        run_id=state.run_id,
        status=status,
        error=error,
        started_at=state.started_at,
        seconds=round(run.seconds, 3),
        publish_seconds=round(run.publish_seconds, 3),
        output=run.settings.output,
        source_lang=run.settings.source_lang,
        target_lang=run.settings.target_lang,
        signature=run.pipeline.signature,
        reached_max_gpu_minutes=state.ran_out_of_time,
        row_limit=run.row_limit,
        sample_seed=run.sample_seed,
        part=str(run.settings.part) if run.settings.part else None,
        progress=progress_of(run) if status == "running" else None,
        warnings=scan.warnings,
        rows=scan.rows,
        rows_written=sum(scan.done[name].rows.total for name in scan.written),
        rows_copied=scan.rows_copied,
        reasons=dict(scan.reasons.most_common()),
        existing=_existing(run) if run.settings.existing else None,
        by_length=bands(one.lengths for one in scan.done.values()),
        shards=ShardsReport(
            total=len(scan.done) + scan.left + len(scan.problems),
            done=len(scan.done),
            written=len(scan.written),
            left=scan.left,
            problems=scan.problems,
            orphans=scan.orphans,
            with_bad_rows={name: scan.done[name].rows for name in _most_first(bad_rows)},
        ),
        stages={
            kind.name: stage_report(run, kind) for kind in STAGES if kind.always_listed or kind.section(run.settings)
        },
        samples=run.samples.taken,
        scores=scores_reports(scan.done.values(), run.settings),
        meaning=meaning_of(scan.done.values(), run.settings, run.pipeline.corrections),
        settings=reading_settings(run.settings),
    )
    return _of_trial(report) if run.row_limit else report


def _of_trial(report: Report) -> Report:
    """Its figures are those of the rows tried, and not the corpus's."""
    rows, reasons = Counts(), Counter[str]()
    for sample in {(one.shard, one.row): one for one in report.samples}.values():
        rows += Counts(total=1, **{sample.status: 1})
        reasons.update(checks_of(sample.notes))
    corpus: dict[str, object] = {"existing": None, "by_length": [], "scores": {}, "meaning": None}
    shards = report.shards.model_copy(update={"with_bad_rows": {}})
    return report.model_copy(update={"rows": rows, "reasons": dict(reasons.most_common()), "shards": shards} | corpus)


def _existing(run: Run) -> ExistingReport:
    footers = run.scan.done.values()
    mended, reasons = (
        sum(one.rows_ok_by_mending for one in footers),
        sum((one.rows_mended for one in footers), Counter[str]()),
    )
    return ExistingReport(kept=run.scan.rows.ok - mended, mended=mended, mended_by_reason=dict(reasons.most_common()))


def stage_report(run: Run, kind: type[Stage]) -> StageReport:
    stats, stage = run.state.stats[kind.name], run.pipeline.stage(kind.name)
    served = stats.server
    server = stage.deployment.server if stage else None
    seconds = stats.translating_seconds
    report = StageReport(
        enabled=stage is not None,
        model=stage.model if stage else {},
        engine=server.engine if server else None,
        launcher=("url" if server.url else server.launcher) if server else None,
        slots=server.slots * server.replicas if server else 0,
        server_starts=served.starts,
        restarts=stats.restarts,
        queue_seconds=round(served.queue_seconds, 3),
        startup_seconds=round(served.startup_seconds, 3),
        translating_seconds=round(seconds, 3),
        teardown_seconds=round(served.teardown_seconds, 3),
        server_seconds=round(stats.server_seconds, 3),
        gpu_seconds=round(served.gpu_seconds, 3),
        segments=stats.segments,
        memory_hits=max(stats.segments - stats.asked, 0),
        source_chars=stats.source_chars,
        outcomes={status: stats.outcomes[status] for status in kind.counted},
        requests=stats.requests,
        further_requests=max(stats.requests - stats.batches, 0),
        retries=stats.retries,
        prompt_tokens=stats.prompt_tokens,
        generation_tokens=stats.generation_tokens,
        tokens_counted=not stats.uncounted_replies,
        requests_per_second=_ratio(stats.requests, seconds),
        prompt_tokens_per_second=_ratio(stats.prompt_tokens, seconds),
        generation_tokens_per_second=_ratio(stats.generation_tokens, seconds),
        latency_p50_seconds=round(stats.latency(0.5), 4),
        latency_p90_seconds=round(stats.latency(0.9), 4),
        latency_p99_seconds=round(stats.latency(0.99), 4),
        slot_occupancy=_ratio(stats.busy_slot_seconds, stats.offered_slot_seconds),
        client_cpu_share=_ratio(stats.client_cpu_seconds, seconds),
        server_running_mean=_ratio(stats.running_sum, stats.load_samples) if stats.load_samples else None,
        server_waiting_mean=_ratio(stats.waiting_sum, stats.load_samples) if stats.load_samples else None,
        gpu_memory=served.gpus,
        advice=[],
        server_logs=served.logs,
        timeline=stats.timeline,
    )
    if server:
        report.advice = advice(report, server)
    return report


def _ratio(amount: float, of: float) -> float:
    return round(amount / of, 3) if of else 0
