"""A run that a test takes through its steps, to do something in between."""

import uuid
from contextlib import closing, contextmanager

from translation_pipeline.pipeline.locking import RunLock
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.run import Run


@contextmanager
def unopened_run(project, run_id="stepwise"):
    settings = project.settings()
    with closing(RunLock(settings, run_id)) as lock, closing(Run(Pipeline(settings), lock)) as run:
        yield run


def run_steps(settings):
    """A whole run without Dagster, which takes most of a small one's time."""
    with closing(RunLock(settings, str(uuid.uuid4()))) as lock, closing(Run(Pipeline(settings), lock)) as run:
        run.open()
        for stage in run.pipeline.stages:
            run.run_stage(stage)
        run.publish()
