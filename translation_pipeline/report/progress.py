"""How far a whole run has come, over all its stages."""

from translation_pipeline.dispatch.stats import StageStats
from translation_pipeline.pipeline.progress import expected_segments
from translation_pipeline.pipeline.requests.budget import seconds_left
from translation_pipeline.pipeline.run import Run
from translation_pipeline.report.model import RunProgress


def progress_of(run: Run) -> RunProgress:
    scan, stats = run.scan, run.state.stats
    rows = scan.stale_rows + sum(scan.done[name].rows.total for name in scan.written)
    shares = {stage: _share_done(stats[stage.name], rows) for stage in run.pipeline.stages}
    # Until each slot has had a reply, the pace says nothing.
    whole = {
        stage: stats[stage.name].translating_seconds / share
        for stage, share in shares.items()
        if share and (share == 1 or stats[stage.name].outcomes.total() > stage.deployment.server.slots)
    }
    share_done, left = 0.0, None
    if seconds_a_cost := max((seconds / stage.cost for stage, seconds in whole.items()), default=0):
        whole = {stage: whole.get(stage, seconds_a_cost * stage.cost) for stage in shares}
        needed = sum(seconds * (1 - shares[stage]) for stage, seconds in whole.items())
        share_done, left = (
            1 - needed / sum(whole.values()),
            round(max(min(needed, seconds_left(run.settings, stats)), 0)),
        )
    done = scan.rows.total
    return RunProgress(
        rows_done=done, rows_total=done + scan.stale_rows, share_done=round(share_done, 3), seconds_left=left
    )


def _share_done(stats: StageStats, rows: int) -> float:
    expected = expected_segments(stats, rows)
    return min(stats.outcomes.total() / expected if expected else stats.rows_read / max(rows, 1), 1)
