"""A run that a test takes through its steps, to do something in between."""

from contextlib import closing, contextmanager

from translation_pipeline.pipeline.locking import RunLock
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.run import Run


@contextmanager
def unopened_run(project, run_id="stepwise"):
    settings = project.settings()
    with closing(RunLock(settings, run_id)) as lock, closing(Run(Pipeline(settings), lock)) as run:
        yield run
