"""The resource that carries one run from asset to asset."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

import dagster as dg

from translation_pipeline.errors import PipelineError
from translation_pipeline.orchestration.run_config import config_schema
from translation_pipeline.report.recording import Recording
from translation_pipeline.settings import Settings, load_settings
from translation_pipeline.stages.run import Run

T = TypeVar("T")
# The sensor's: the date of the newest file that it saw settle. Newer files may still be growing.
NEWEST_FILE_TAG = "translation/newest_file"


class Session:
    """Reads the settings in the first step, where a mistake shows as one message."""

    def __init__(self, path: Path, overrides: Mapping[str, Any]) -> None:
        self._path = path
        self._overrides = overrides
        self.recording: Recording | None = None
        self.error: PipelineError | None = None

    def step(self, context: dg.AssetExecutionContext, work: Callable[[Recording], T]) -> T:
        try:
            with _logging_to(context.log):
                if not self.recording:
                    settings = load_settings(self._path, self._overrides)
                    run = Run(settings, context.run.run_id, newest_file=_newest_file(context.run, settings))
                    self.recording = Recording(run)
                with self.recording.step():
                    return work(self.recording)
        except PipelineError as error:
            self.error = error
        finally:
            if self.recording and self.recording.report:  # it is over, though other corpora may follow
                self.close()
        # Raised out here, or Dagster would print the message again as its own cause.
        raise dg.Failure(str(self.error), allow_retries=False)

    def close(self) -> None:
        if self.recording:
            self.recording.close()


def _newest_file(run: dg.DagsterRun, settings: Settings) -> float | None:
    """The sensor's tag is copied to later runs, which must still take every file that has settled since."""
    is_by_hand = run.parent_run_id and "dagster/retry_number" not in run.tags
    if is_by_hand or NEWEST_FILE_TAG not in run.tags:
        return None
    return max(float(run.tags[NEWEST_FILE_TAG]), time.time() - settings.sensor.settle_seconds)


def session_resource(path: Path) -> dg.ResourceDefinition:
    @dg.resource(config_schema=config_schema(), description=f"Overrides for single keys of {path.name}.")
    def settings(context: dg.InitResourceContext) -> Iterator[Session]:
        session = Session(path, context.resource_config)
        try:
            yield session
        finally:
            session.close()

    return settings


class _Forward(logging.Handler):
    def __init__(self, target: logging.Logger) -> None:
        super().__init__(logging.INFO)
        self._target = target

    def emit(self, record: logging.LogRecord) -> None:
        self._target.log(record.levelno, record.getMessage())


@contextmanager
def _logging_to(target: logging.Logger) -> Iterator[None]:
    ours, handler = logging.getLogger("translation_pipeline"), _Forward(target)
    ours.setLevel(min(ours.getEffectiveLevel(), logging.INFO))
    ours.addHandler(handler)
    try:
        yield
    finally:
        ours.removeHandler(handler)
