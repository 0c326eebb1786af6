"""Turns what a run has measured into its report."""

import time

from translation_pipeline.report.advice import advice
from translation_pipeline.report.model import Report, RunStatus, ShardsReport, StageReport
from translation_pipeline.stages.run import Run


def build_report(run: Run, status: RunStatus, error: str | None = None) -> Report:
    survey = run.survey
    return Report(
        run_id=run.id,
        status=status,
        error=error,
        started_at=run.started_at,
        seconds=round(time.monotonic() - run.began, 3),
        publish_seconds=round(run.publish_seconds, 3),
        output=run.settings.output,
        source_lang=run.settings.source_lang,
        target_lang=run.settings.target_lang,
        signature=run.recipe.signature,
        reached_max_gpu_minutes=run.ran_out_of_time,
        row_limit=run.row_limit,
        rows=survey.rows,
        rows_written=sum(survey.done[name].rows.total for name in run.written),
        reasons=dict(survey.reasons.most_common()),
        shards=ShardsReport(
            total=len(survey.done) + survey.left + len(survey.problems),
            done=len(survey.done),
            written=len(run.written),
            left=survey.left,
            problems=survey.problems,
            orphans=survey.orphans,
        ),
        stages={name: stage_report(run, name) for name in run.figures},
        samples=run.samples.taken,
    )


def stage_report(run: Run, name: str) -> StageReport:
    figures, served = run.figures[name], run.figures[name].server
    stage = next((stage for stage in run.recipe.stages if stage.name == name), None)
    server = stage.deployment.server if stage else None
    seconds = figures.translating_seconds
    statuses = ("ok", "flagged", "failed") if name == "draft" else ("changed", "unchanged", "reverted")
    report = StageReport(
        enabled=stage is not None,
        model=stage.description if stage else {},
        engine=server.engine if server else None,
        launcher=("url" if server.url else server.launcher) if server else None,
        slots=server.slots * server.replicas if server else 0,
        server_starts=served.starts,
        restarts=figures.restarts,
        queue_seconds=round(served.queue_seconds, 3),
        startup_seconds=round(served.startup_seconds, 3),
        translating_seconds=round(seconds, 3),
        teardown_seconds=round(served.teardown_seconds, 3),
        server_seconds=round(figures.server_seconds, 3),
        gpu_seconds=round(served.gpu_seconds, 3),
        segments=figures.segments,
        memory_hits=max(figures.segments - figures.asked, 0),
        source_chars=figures.source_chars,
        outcomes={status: figures.outcomes[status] for status in statuses},
        requests=figures.requests,
        retries=figures.retries,
        prompt_tokens=figures.prompt_tokens,
        generation_tokens=figures.generation_tokens,
        tokens_counted=not figures.uncounted_replies,
        requests_per_second=_ratio(figures.requests, seconds),
        prompt_tokens_per_second=_ratio(figures.prompt_tokens, seconds),
        generation_tokens_per_second=_ratio(figures.generation_tokens, seconds),
        latency_p50_seconds=round(figures.latency(0.5), 4),
        latency_p90_seconds=round(figures.latency(0.9), 4),
        latency_p99_seconds=round(figures.latency(0.99), 4),
        slot_occupancy=_ratio(figures.busy_slot_seconds, figures.offered_slot_seconds),
        client_cpu_share=_ratio(figures.client_cpu_seconds, seconds),
        server_running_mean=_ratio(figures.running_sum, figures.load_samples) if figures.load_samples else None,
        server_waiting_mean=_ratio(figures.waiting_sum, figures.load_samples) if figures.load_samples else None,
        gpu_memory=served.gpus,
        advice=[],
        server_logs=served.logs,
        timeline=figures.timeline,
    )
    if server:
        report.advice = advice(report, server)
    return report


def _ratio(amount: float, of: float) -> float:
    return round(amount / of, 3) if of else 0
