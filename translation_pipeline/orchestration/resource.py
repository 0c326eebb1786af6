"""The `settings` resource. It reads the settings once and holds the run's locks; the rest is stored state."""

import logging
import math
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing
from functools import cached_property, partial
from pathlib import Path
from typing import Any, TypeVar

import dagster as dg

from translation_pipeline.errors import FormatVersionError, PipelineError, SettingsError
from translation_pipeline.log import Listener, listening
from translation_pipeline.orchestration.run_config import config_schema
from translation_pipeline.pipeline.locking import RunLock
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.run import Run
from translation_pipeline.pipeline.state import RunState
from translation_pipeline.report.recording import recorded, try_to_report
from translation_pipeline.settings import Settings, load_settings
from translation_pipeline.settings.part import Part

T = TypeVar("T")
# The sensor's: the date of the newest file that it saw settle. Newer files may still be growing.
NEWEST_FILE_TAG = "translation/newest_file"
MAX_RETRIES_TAG = "dagster/max_retries"


class StepFailure(dg.Failure):
    def __init__(self, error: PipelineError) -> None:
        super().__init__(str(error), allow_retries=False)
        self.error = error


class FailedChecks(dg.Failure):
    def __init__(self, description: str) -> None:
        super().__init__(description, allow_retries=False)


class SettingsResource:
    """Not a ConfigurableResource, which cannot tell a key that is left out from one set to null, as `refine` may be."""

    def __init__(self, path: Path, overrides: Mapping[str, Any], part: Part | None = None) -> None:
        self._part = part
        self._path = path
        self._overrides = overrides
        self._lock: RunLock | None = None
        self._listener: Listener = lambda record: None

    @cached_property
    def pipeline(self) -> Pipeline:
        """Built in the first step, where a mistake shows as one message."""
        return Pipeline(load_settings(self._path, self._overrides).for_part(self._part))

    def step(self, context: dg.AssetExecutionContext, work: Callable[[Run], T], is_last: bool) -> T:
        is_over, self._listener = True, partial(_forward, target=context.log)
        try:
            with listening(self._listener):
                self._part = self._part or _part_of(context)
                settings = self.pipeline.settings
                self._lock = self._lock or RunLock(settings, context.run.run_id)
                with recorded(Run(self.pipeline, self._lock), _newest_file(context.run, settings)) as run:
                    result = work(run)
            is_over = is_last
            return result
        except PipelineError as error:
            failure = StepFailure(error)
            if isinstance(error, SettingsError | FormatVersionError):
                forbid_retries(context)
        finally:
            if is_over:  # its report is written, and other corpora may follow
                self._unlock()
        # Raised out here, or Dagster would print the message again as its own cause.
        raise failure

    def close(self) -> None:
        """Reports a run that was ended between two steps, or of which not every asset was selected."""
        try:
            if self._lock and (state := RunState.load(self.pipeline.settings, self._lock.run_id)):
                run = Run(self.pipeline, self._lock)
                run.state = state
                with listening(self._listener):
                    try_to_report(run, "incomplete")
        finally:
            self._unlock()

    def _unlock(self) -> None:
        if self._lock:
            self._lock.close()
        self._lock = None


def settings_resource(path: Path) -> dg.ResourceDefinition:
    @dg.resource(config_schema=config_schema(), description=f"Overrides for single keys of {path.name}.")
    def settings(context: dg.InitResourceContext) -> Iterator[SettingsResource]:
        with closing(SettingsResource(path, context.resource_config)) as resource:
            yield resource

    return settings


def forbid_retries(context: dg.AssetExecutionContext) -> None:
    """For a fault that cannot pass until somebody acts. Dagster reads the tag once the run has failed."""
    if context.run.tags.get(MAX_RETRIES_TAG, "0") != "0":
        context.log.info("The run is not tried again, since it would meet the same fault.")
    context.instance.add_run_tags(context.run.run_id, {MAX_RETRIES_TAG: "0"})


def _part_of(context: dg.AssetExecutionContext) -> Part | None:
    if not (partitions := context.assets_def.partitions_def):
        return None
    if not context.has_partition_key:
        raise SettingsError("With `parts`, a run takes one partition. Choose one, or launch a backfill.")
    return Part(int(context.partition_key), len(partitions.get_partition_keys()))


def _newest_file(run: dg.DagsterRun, settings: Settings) -> float:
    """The sensor's tag is copied to later runs, which must still take every file that has settled since."""
    is_by_hand = run.parent_run_id and "dagster/retry_number" not in run.tags
    if is_by_hand or NEWEST_FILE_TAG not in run.tags:
        return math.inf
    return max(float(run.tags[NEWEST_FILE_TAG]), time.time() - settings.sensor.settle_seconds)


def _forward(record: logging.LogRecord, target: logging.Logger) -> None:
    if record.levelno >= logging.INFO:
        target.log(record.levelno, record.getMessage())
