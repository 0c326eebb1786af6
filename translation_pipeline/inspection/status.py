"""Where a corpus stands, read from the output's footers and the newest report."""

from collections import Counter
from datetime import UTC, datetime
from typing import Literal

from pydantic import BaseModel

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.output.shards import Counts
from translation_pipeline.pipeline.locking import active_run
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.scan.shards import ShardScan, scan_shards
from translation_pipeline.pipeline.scan.staleness import Staleness
from translation_pipeline.report.live import LONGEST_SECONDS
from translation_pipeline.report.model import RunProgress, RunStatus, report_file
from translation_pipeline.report.store import earlier_reports
from translation_pipeline.settings import Settings

_SILENT_SECONDS = 5 * LONGEST_SECONDS


class ShardStatus(BaseModel):
    name: str
    state: Literal["done", "stale", "unusable"]
    reason: str | None = None
    rows: Counts | None = None  # None unless its output is usable


class LastRun(BaseModel):
    run_id: str
    status: RunStatus
    started_at: datetime
    seconds: float
    error: str | None
    row_limit: int | None
    report: str


class Running(RunProgress):
    run_id: str
    part: str | None
    report: str


class CorpusStatus(BaseModel):
    output: str
    active_run: str | None
    running: list[Running]  # the run, or each part, as it last reported
    last_run: LastRun | None
    rows: Counts
    reasons: dict[str, int]
    shards: list[ShardStatus]
    orphans: list[str]


def read_status(settings: Settings) -> CorpusStatus:
    found = scan_shards(Pipeline(settings, needs_weights=False))
    footers, active = found.usable.values(), active_run(settings)
    running, last_run = _runs(settings.output, bool(active) or "://" in settings.output)
    return CorpusStatus(
        output=settings.output,
        active_run=active,
        running=running,
        last_run=last_run,
        rows=sum((footer.rows for footer in footers), Counts()),
        reasons=dict(sum((footer.reasons for footer in footers), Counter[str]()).most_common()),
        shards=sorted(_shards(found), key=lambda shard: shard.name),
        orphans=found.orphans,
    )


def _shards(found: ShardScan) -> list[ShardStatus]:
    rows = {name: footer.rows for name, footer in found.usable.items()}
    return [
        *(ShardStatus(name=name, state="done", rows=rows[name]) for name in found.done),
        *(
            ShardStatus(
                name=name,
                state="done" if one.reason is Staleness.RELEASE else "stale",
                reason=one.why,
                rows=rows.get(name),
            )
            for name, one in found.stale.items()
        ),
        *(ShardStatus(name=name, state="unusable", reason=why) for name, why in found.problems.items()),
    ]


def _runs(output: str, may_be_active: bool) -> tuple[list[Running], LastRun | None]:
    """Those under way, and the last that has ended. One whose report is no longer renewed was killed."""
    running, last = list[Running](), None
    for report in earlier_reports(Folder(output)):
        page = report_file(output, report.run_id, "html")
        age = (datetime.now(UTC) - report.started_at).total_seconds() - report.seconds
        if report.progress and may_be_active and age < _SILENT_SECONDS:
            running.append(Running(run_id=report.run_id, part=report.part, report=page, **dict(report.progress)))
            continue
        last = last or (report.of_killed_run() if report.progress else report)
        if age > _SILENT_SECONDS or not may_be_active:
            break
    if not last:
        return running, None
    page = report_file(output, last.run_id, "html")
    return running, LastRun(report=page, **last.model_dump(include=set(LastRun.model_fields)))
