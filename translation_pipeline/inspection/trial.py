"""Translates a few rows to look at. The memory keeps them for the real run; no shard is written."""

from contextlib import closing

from translation_pipeline.errors import ShardError
from translation_pipeline.report.model import Report
from translation_pipeline.report.recording import Recording
from translation_pipeline.settings import Settings
from translation_pipeline.stages.run import Run


def try_rows(settings: Settings, rows: int) -> Report:
    """The rows are the report's samples. It is stored like any other, so that `plan` learns the speed from it."""
    with closing(Recording(Run(settings, row_limit=rows))) as recording, recording.step() as run:
        for stage in run.recipe.stages:
            run.fill(stage)
        run.samples.taken = run.preview()
        if run.unusable_shards and not run.samples.taken:
            raise ShardError(run.unusable_shards)
    assert recording.report
    return recording.report
