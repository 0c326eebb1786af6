"""What the UI shows of each asset. It plots numbers across runs."""

import re
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import dagster as dg
import pandas as pd
import pyarrow.parquet as pq

from translation_pipeline.corpus.output.scores import SCORE_COLUMNS
from translation_pipeline.corpus.output.shards import NOTES_COLUMN, STATUS_COLUMN, Footer, read_footer
from translation_pipeline.errors import ShardError
from translation_pipeline.orchestration.score_metadata import of_meaning, of_scores
from translation_pipeline.pipeline.publish.samples import Sample
from translation_pipeline.pipeline.run import Run
from translation_pipeline.pipeline.stages import Stage
from translation_pipeline.report.build import shares, stage_report
from translation_pipeline.report.html import render_markdown
from translation_pipeline.report.model import Report, StageReport
from translation_pipeline.report.plain_text import markdown_text, printable
from translation_pipeline.report.store import earlier_reports

RETRY_MAY_HELP = "retry_may_help"  # of a check
UNFINISHED = "unfinished"  # of the output: max_gpu_minutes has left shards to the next run
_PREVIEW_CHARS = 200
_MOST_SHARDS, _REPORTS_READ = 100, 200
_LOG_LINES, _LOG_LINE_CHARS = 40, 300
_TOTALLED = ("server_starts", "startup_seconds", "gpu_seconds", "requests", "memory_hits")
_OF_REQUESTS = re.compile("_per_second|latency_|slot_occupancy|client_cpu_share")
_RATES_FROM = "throughput_from_run"
_RATED = ("prompt_tokens", "generation_tokens")


def of_scan(run: Run) -> dict[str, Any]:
    scan = run.scan
    return {
        "dagster/uri": run.settings.input,
        "shards_to_translate": len(scan.stale),
        "shards_done": len(scan.done),
        "shards_unusable": len(scan.problems),
        "rows_to_translate": scan.stale_rows,
        "why": dg.MetadataValue.json(
            {name: str(stale.reason) for name, stale in islice(scan.stale.items(), _MOST_SHARDS)}
        ),
    }


def of_stage(run: Run, kind: type[Stage]) -> dict[str, Any]:
    stage = stage_report(run, kind)
    # The UI keeps this order, so the throughput comes first.
    shown: dict[str, Any] = {key: value for key, value in stage if key.endswith("_per_second")}
    shown |= {key: value for key, value in stage if isinstance(value, int | float)}
    if not stage.requests:  # a zero would be plotted as if the server had been slow
        shown = {key: value for key, value in shown.items() if not _OF_REQUESTS.search(key)}
    shown |= {"rows": run.state.stats[kind.name].rows_read, "model": stage.model["model"]}
    shown |= {f"segments_{outcome}": count for outcome, count in stage.outcomes.items()}
    for index, gpu in stage.gpu_memory.items():
        moments = {"before": gpu.before_gib, "peak": gpu.peak_gib, "after": gpu.after_gib}
        shown |= {f"gpu{index}_{moment}_gib": gib for moment, gib in moments.items() if gib is not None}
    for index, path in enumerate(stage.server_logs):
        shown[f"server_log_{index}"] = dg.MetadataValue.path(path)
        with suppress(OSError):
            shown[f"server_log_{index}_end"] = dg.MetadataValue.md(_end_of(Path(path)))
    return shown | ({"advice": " ".join(stage.advice)} if stage.advice else {})


def of_output(run: Run, report: Report) -> dict[str, Any]:
    shown: dict[str, Any] = {
        "dagster/uri": report.output,
        **_row_counts(run, report),
        **{
            f"rows_{status}": getattr(report.rows, status) for status in ("total", "ok", "flagged", "failed", "skipped")
        },
        "rows_written": report.rows_written,
        "shards_written": report.shards.written,
        "shards_left": report.shards.left,
        UNFINISHED: report.reached_max_gpu_minutes and bool(run.scan.stale),
        "seconds": report.seconds,
        **_totals(list(report.stages.values())),
        "report": dg.MetadataValue.md(render_markdown(report)),
        "report_file": dg.MetadataValue.path(report.file("html")),
        "signature": report.signature,
    }
    shown |= of_scores(report.scores) | (of_meaning(report.meaning) if report.meaning else {})
    # The UI shows only the newest materialization, so a run that wrote nothing repeats the last rows written.
    if samples := report.samples or _earlier_samples(run):
        shown["preview"] = dg.MetadataValue.md(_preview(samples))
    if shard := next((run.scan.shards[name] for name in run.scan.done if name in run.scan.shards), None):
        with run.output.open(shard.output_name) as stream:
            schema, meanings = pq.read_schema(stream), _added_columns(run.scan.done[shard.name])
        columns = [dg.TableColumn(field.name, str(field.type), meanings.get(field.name)) for field in schema]
        shown["dagster/column_schema"] = dg.TableSchema(columns)
    return shown


def with_last_throughput(shown: Mapping[str, Any], context: dg.AssetExecutionContext) -> dict[str, Any]:
    """The UI shows only the newest materialization, so one that made no request repeats the last one's figures."""
    if shown.get("requests") != 0 or not (
        event := context.instance.get_latest_materialization_event(context.asset_key)
    ):
        return dict(shown)
    earlier = event.asset_materialization.metadata if event.asset_materialization else {}
    if not (rates := {key: value for key, value in earlier.items() if _OF_REQUESTS.search(key)}):
        return dict(shown)
    return {**rates, _RATES_FROM: earlier.get(_RATES_FROM, dg.MetadataValue.dagster_run(event.run_id)), **shown}


def check_results(run: Run, report: Report) -> list[dg.AssetCheckResult]:
    reasons = dg.MetadataValue.json(dict(run.scan.reasons.most_common()))
    # The estimate has the same limit as the flagged rows.
    unfit = {"flagged": f"{report.meaning.summary} "} if report.meaning and report.meaning.is_unfit else {}
    results = [
        dg.AssetCheckResult(
            check_name=f"{share.status}_share",
            passed=share.passed and share.status not in unfit,
            description=f"{unfit.get(share.status, '')}{share}",
            metadata={
                "share": share.value,
                "limit": share.limit,
                "rows": share.rows,
                "rows_by_reason": reasons,
                "rows_by_shard": dg.MetadataValue.json(dict(islice(share.shards.items(), _MOST_SHARDS))),
                RETRY_MAY_HELP: share.status == "failed" and any(one.rows_to_retry for one in run.scan.done.values()),
            },
        )
        for share in shares(run)
    ]
    problems = run.scan.problems_message
    usable = dg.AssetCheckResult(
        check_name="shards_usable",
        passed=not problems,
        description=problems,
        metadata={RETRY_MAY_HELP: run.scan.has_storage_fault},
    )
    return [*results, usable]


def _row_counts(run: Run, report: Report) -> dict[str, Any]:
    """The overview shows the newest `dagster/row_count` as the whole asset's, whichever part gave it."""
    if not report.part:
        return {"dagster/row_count": report.rows.total}
    rows = 0
    for name in {shard.output_name for shard in run.scan.shards.values()}:
        with suppress(ShardError):  # its own part reports it
            rows += footer.rows.total if (footer := read_footer(run.output, name)) else 0
    return {"dagster/row_count": rows, "dagster/partition_row_count": report.rows.total, "part": report.part}


def _earlier_samples(run: Run) -> list[Sample]:
    """Of this run's shards: other parts leave their reports in the same place."""
    for report in islice(earlier_reports(run.output), _REPORTS_READ if run.scan.done else 0):
        if not report.row_limit and (own := [one for one in report.samples if one.shard in run.scan.done]):
            return own
    return []


def _totals(stages: list[StageReport]) -> dict[str, float]:
    totals = {key: sum(getattr(stage, key) for stage in stages) for key in (*_TOTALLED, *_RATED)}
    seconds = sum(stage.translating_seconds for stage in stages)
    return totals | {f"{key}_per_second": round(totals[key] / seconds, 3) for key in _RATED if seconds}


def _added_columns(footer: Footer) -> dict[str, str]:
    meanings = {
        STATUS_COLUMN: "ok, flagged (usable, but a check objects), failed or skipped.",
        NOTES_COLUMN: "The reasons.",
    }
    meanings |= {one.name: one.meaning for one in SCORE_COLUMNS.values() if one.name in footer.row_columns}
    meanings |= dict.fromkeys(footer.added_columns, "The first stage's translation.")
    meanings |= dict.fromkeys(footer.columns.values(), "The translation. Null where it failed.")
    return meanings


def _preview(samples: list[Sample]) -> str:
    rows = pd.DataFrame(
        {"status": one.status, "source": one.source, "draft": one.draft, "translation": one.final}
        | {"notes": "; ".join(one.notes) or None}
        for one in samples
    )
    texts = rows.dropna(axis="columns", how="all").fillna("").map(lambda text: markdown_text(text[:_PREVIEW_CHARS]))
    return str(texts.to_markdown(index=False, disable_numparse=True))


def _end_of(log: Path) -> str:
    """An indented code block, which no line can close as it could a fence."""
    with log.open(encoding="utf-8", errors="replace") as lines:
        last = deque(lines, _LOG_LINES)
    return "\n".join(f"    {printable(line[:_LOG_LINE_CHARS].rstrip())}" for line in last) or "The log is empty."
