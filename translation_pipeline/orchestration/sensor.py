"""Starts a run when shards have landed or changed, and have stopped growing."""

import hashlib
import time

import dagster as dg
from pydantic import BaseModel

from translation_pipeline.corpus.folder import File, Folder
from translation_pipeline.corpus.formats import Shard
from translation_pipeline.corpus.listing import list_input
from translation_pipeline.errors import PipelineError, SettingsError
from translation_pipeline.orchestration.corpus import Corpus
from translation_pipeline.orchestration.resource import MAX_RETRIES_TAG, NEWEST_FILE_TAG
from translation_pipeline.pipeline.locking import active_run
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.scan.shards import scan_shards
from translation_pipeline.settings import Settings, load_settings
from translation_pipeline.settings.part import Part, assign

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
    def new_shards(context: dg.SensorEvaluationContext) -> dg.RunRequest | list[dg.RunRequest] | dg.SkipReason:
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
            _of_parts(decision, shards, settings, parts) if parts and isinstance(decision, dg.RunRequest) else decision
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


def _of_parts(
    request: dg.RunRequest, shards: list[Shard], settings: Settings, parts: int
) -> list[dg.RunRequest] | dg.SkipReason:
    """One run for each part that has a stale shard. A shard that is newer than its output is not even read."""
    assigned = assign({shard.name: shard.file.size for shard in shards}, parts)
    newest = float(request.tags[NEWEST_FILE_TAG])
    written = {file.name: file.modified for file in Folder(settings.output).list()}
    settled = [shard for shard in shards if shard.file.modified <= newest and shard.is_always_data]
    with_work = {assigned[one.name] for one in settled if one.file.modified > written.get(one.output_name, 0)}
    try:
        for index in set(range(parts)) - with_work:
            pipeline = Pipeline(settings.for_part(Part(index, parts)), needs_weights=False)
            found = scan_shards(pipeline, newest)
            with_work |= {index} if found.stale or found.problems else set()
    except PipelineError as error:
        raise dg.Failure(str(error)) from None
    return [
        dg.RunRequest(run_key=f"{request.run_key}-{index}", tags=request.tags, partition_key=str(index))
        for index in sorted(with_work)
    ] or dg.SkipReason("Every shard is up to date.")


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
