"""Where a corpus stands, read from the output's footers and the newest report."""

from collections import Counter
from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.output.shards import Counts
from translation_pipeline.pipeline.locking import active_run
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.scan.shards import ShardScan, scan_shards
from translation_pipeline.pipeline.scan.staleness import Staleness
from translation_pipeline.report.model import RunStatus, report_file
from translation_pipeline.report.store import earlier_reports
from translation_pipeline.settings import Settings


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


class CorpusStatus(BaseModel):
    output: str
    active_run: str | None
    last_run: LastRun | None
    rows: Counts
    reasons: dict[str, int]
    shards: list[ShardStatus]
    orphans: list[str]


def read_status(settings: Settings) -> CorpusStatus:
    found = scan_shards(Pipeline(settings, needs_weights=False))
    footers = found.usable.values()
    return CorpusStatus(
        output=settings.output,
        active_run=active_run(settings),
        last_run=_last_run(settings.output),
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


def _last_run(output: str) -> LastRun | None:
    report = next(earlier_reports(Folder(output)), None)
    if report is None:
        return None
    page = report_file(output, report.run_id, "html")
    return LastRun(report=page, **report.model_dump(include=set(LastRun.model_fields)))
