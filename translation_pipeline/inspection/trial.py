"""Translates a few rows to look at. The memory keeps them for the real run; no shard is written."""

import uuid
from contextlib import closing

from translation_pipeline.errors import ShardError
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.run import Run
from translation_pipeline.pipeline.state import RunLock
from translation_pipeline.report.model import Report
from translation_pipeline.report.recording import recorded, report
from translation_pipeline.settings import Settings


def try_rows(settings: Settings, rows: int) -> Report:
    """The rows are the report's samples. It is stored like any other, so that `plan` learns the speed from it."""
    pipeline = Pipeline(settings)
    with closing(RunLock(settings, str(uuid.uuid4()))) as lock, recorded(Run(pipeline, lock, rows)) as run:
        for stage in pipeline.stages:
            run.run_stage(stage)
        run.preview()
        if run.scan.problems_message and not run.samples.taken:
            raise ShardError(run.scan.problems_message)
        return report(run, "incomplete")
