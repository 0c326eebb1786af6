"""Starts a run when shards have landed or changed, and have stopped growing."""

import hashlib
import time
from functools import cache

import dagster as dg
from pydantic import BaseModel

from translation_pipeline.corpus.folder import File, Folder
from translation_pipeline.corpus.listing import list_input
from translation_pipeline.corpus.parts import own_shards
from translation_pipeline.errors import PipelineError, SettingsError
from translation_pipeline.orchestration.corpus import Corpus
from translation_pipeline.orchestration.parts import failed_parts
from translation_pipeline.orchestration.resource import MAX_RETRIES_TAG, NEWEST_FILE_TAG
from translation_pipeline.pipeline.locking import active_run
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.scan.shards import scan_shards
from translation_pipeline.settings import Settings, load_settings
from translation_pipeline.settings.part import Part

_TICK_SECONDS = 5
_LONGEST_WAIT_SECONDS = 600  # for an input that never rests; then the shards that do are taken
_SECONDS_TO_TAKE_THE_LOCK = 60
_UNDER_WAY = [dg.DagsterRunStatus(name) for name in ("QUEUED", "NOT_STARTED", "STARTING", "STARTED")]


class _Cursor(BaseModel):
    seen: str = ""  # a hash of the listing
    seen_since: float = 0
    waiting_since: float | None = None
    requested: str = ""
    requests: int = 0


def build_sensor(corpus: Corpus, job: dg.JobDefinition, parts: int | None) -> dg.SensorDefinition:
    @dg.sensor(
        name=corpus.name("new_shards"),
        job=job,
        minimum_interval_seconds=_TICK_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
        description=__doc__,
    )
    def new_shards(context: dg.SensorEvaluationContext) -> list[dg.RunRequest] | dg.SkipReason:
        settings = None
        try:
            settings = load_settings(corpus.path)
            shards = list_input(settings, opening=False).shards
        except PipelineError as error:
            if settings and isinstance(error, SettingsError):  # the input's folder may yet be made
                return dg.SkipReason(str(error))
            raise dg.Failure(str(error)) from None
        cursor = _Cursor.model_validate_json(context.cursor or "{}")
        files = [shard.file for shard in shards]
        decision = _decide(cursor, files, settings, _active_run(context.instance, job.name, settings))
        requests = (
            _where_needed(decision, settings, parts, _failed(context.instance, corpus.key("translations"), parts))
            if isinstance(decision, dg.RunRequest)
            else decision
        )
        context.update_cursor(cursor.model_dump_json())
        return requests

    return new_shards


def _decide(
    cursor: _Cursor, files: list[File], settings: Settings, active: str | None
) -> dg.RunRequest | dg.SkipReason:
    now, listing, settle_seconds = time.time(), _hash(files), settings.sensor.settle_seconds
    changed = listing != cursor.seen
    if changed:
        cursor.seen, cursor.seen_since = listing, now
    if not files or listing == cursor.requested:
        cursor.waiting_since = None
        return dg.SkipReason("No shard has landed or changed.")
    cursor.waiting_since = cursor.waiting_since or now
    if changed or now - cursor.seen_since < settle_seconds:
        newest = max(file.modified for file in files)
        files = [file for file in files if file.modified < newest - settle_seconds]
        if now - cursor.waiting_since < _LONGEST_WAIT_SECONDS or not files or _hash(files) == cursor.requested:
            return dg.SkipReason("Waiting until the shards have stopped growing.")
    if active:
        return dg.SkipReason(f"Waiting for {active}.")
    cursor.requested, cursor.waiting_since = _hash(files), None
    cursor.requests += 1
    tags = {
        NEWEST_FILE_TAG: repr(max(file.modified for file in files)),
        MAX_RETRIES_TAG: str(settings.sensor.max_retries),
        "dagster/retry_strategy": "ALL_STEPS",
    }
    return dg.RunRequest(run_key=f"{cursor.requests}-{cursor.requested}", tags=tags)


def _where_needed(
    request: dg.RunRequest, settings: Settings, parts: int | None, failed: set[str | None]
) -> list[dg.RunRequest] | dg.SkipReason:
    """One run for each part that has work, or that has failed: the change may have been to remove its bad shard."""
    newest = float(request.tags[NEWEST_FILE_TAG])
    written = {file.name: file.modified for file in Folder(settings.output).list()}
    listed = cache(lambda: list_input(settings, opening=bool(parts)).shards)

    def has_work(own: Settings) -> bool:
        try:
            if any(  # a shard that is newer than its output is not even read
                one.is_always_data and written.get(one.output_name, 0) < one.file.modified <= newest
                for one in own_shards(own, listed())
            ):
                return True
            found = scan_shards(Pipeline(own, needs_weights=False), newest)
        except PipelineError:  # the run says what is wrong
            return True
        return bool(found.stale or found.problems)

    chosen: dict[str | None, Part | None] = (
        {str(index): Part(index, parts) for index in range(parts)} if parts else {None: None}
    )
    return [
        dg.RunRequest(run_key=f"{request.run_key}-{key or 0}", tags=request.tags, partition_key=key)
        for key, part in chosen.items()
        if key in failed or has_work(settings.for_part(part))
    ] or dg.SkipReason("Every shard is up to date.")


def _failed(instance: dg.DagsterInstance, output: dg.AssetKey, parts: int | None) -> set[str | None]:
    """The partitions whose last run failed. None stands for a whole corpus that has not succeeded."""
    if parts:
        return {*failed_parts(instance, output, parts)}
    runs = [instance.get_run_by_id(one.asset_entry.last_run_id or "") for one in instance.get_asset_records([output])]
    return set() if any(run and run.is_success for run in runs) else {None}


def _active_run(instance: dg.DagsterInstance, job: str, settings: Settings) -> str | None:
    """A live lock tells. A run's status counts only until it can have taken the lock: a killed run keeps its status."""
    if holder := active_run(settings):
        return holder
    for record in instance.get_run_records(dg.RunsFilter(job_name=job, statuses=_UNDER_WAY), limit=20):
        run, age = record.dagster_run, time.time() - record.update_timestamp.timestamp()
        has_begun = run.status == dg.DagsterRunStatus.STARTED and any(
            step.materialization_events for step in instance.get_run_step_stats(run.run_id)
        )
        if run.status == dg.DagsterRunStatus.QUEUED or (age < _SECONDS_TO_TAKE_THE_LOCK and not has_begun):
            return f"run {run.run_id}, which is starting"
    return None


def _hash(files: list[File]) -> str:
    return hashlib.sha256(repr([(file.name, file.stamp) for file in files]).encode()).hexdigest()[:16]
