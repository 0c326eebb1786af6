"""What a run would do, found out without a lock, a request or a GPU."""

import math
import shlex
from contextlib import closing
from itertools import islice
from typing import Any

from pydantic import BaseModel

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.errors import PipelineError
from translation_pipeline.inspection.plan.disk import Disk, disk_needed, shortages
from translation_pipeline.inspection.plan.estimate import WRITING_FACTOR, Estimate, estimate
from translation_pipeline.inspection.plan.measuring import USUAL_ROWS, Measures, measure
from translation_pipeline.inspection.plan.survey import Survey
from translation_pipeline.inspection.plan.workload import Workload
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.locking import active_run
from translation_pipeline.pipeline.pipeline import Pipeline, missing_weights
from translation_pipeline.pipeline.scan.size import source_chars
from translation_pipeline.pipeline.scan.staleness import Staleness
from translation_pipeline.pipeline.stages import Stage
from translation_pipeline.report.store import earlier_reports
from translation_pipeline.serving.model_files import ModelFiles
from translation_pipeline.serving.nvml import gpu_count, gpu_memory
from translation_pipeline.serving.sizing import check_fit
from translation_pipeline.settings import Settings
from translation_pipeline.units import counted, duration

_REPORTS_READ = 200


class ShardPlan(BaseModel):
    name: str
    rows: int
    reason: str


class StagePlan(BaseModel):
    model: str
    segments: int
    in_memory: int
    repeated: int
    to_translate: int
    requests: int  # without repairs
    estimate: Estimate
    url: str | None
    commands: list[str] = []  # of the first replica
    sample_request: dict[str, Any] | None
    download: str | None = None  # what its server will fetch first


class Plan(BaseModel):
    active_run: str | None
    shards: int
    shards_scanned: int  # where fewer, the next two and `rows` are scaled up from these
    shards_done: int
    shards_stale: int
    stale_shards: list[ShardPlan]  # those that were scanned, and all that have no output
    rows: int
    rows_read: int  # where fewer than `rows`, the other figures are scaled up from these
    stages: dict[str, StagePlan] = {}
    parts: int
    hours: float | None = None  # from start to end; None if a stage's time is unknown
    driver_cpu_hours: float = 0  # over all parts
    disk: Disk
    reasoning_share: float = 0  # of the text, that `keep.reasoning` would leave out
    obstacles: list[str] = []
    warnings: list[str] = []


def make_plan(settings: Settings, most_rows: int) -> Plan:
    pipeline = Pipeline(settings, needs_weights=False)
    survey = Survey(pipeline, effort=max(most_rows / USUAL_ROWS, 1))
    found, refusals = survey.scan, list[str]()
    for stage in pipeline.stages:
        stage.fit_to_corpus(lambda: round(source_chars(found, settings) * survey.growth()))
    with closing(Memory(settings)) as memory:
        measures = measure(pipeline, memory, survey, most_rows)
        for stage in pipeline.stages:
            try:
                if measures.workloads[stage.name].to_translate and stage.fitting.work_out():
                    pipeline.take_family(stage)
                    measures = measure(pipeline, memory, survey, most_rows)
            except PipelineError as error:
                refusals.append(str(error))
    try:
        _ = pipeline.verifier and pipeline.verifier.load()
    except PipelineError as error:
        refusals.append(str(error))
    reasons, stale = {name: one.why for name, one in found.stale.items()}, survey.count(list(found.stale))
    plan = Plan(
        active_run=active_run(settings),
        shards=len(survey.shards),
        shards_scanned=survey.shards_scanned,
        shards_done=survey.count(list(found.done)),
        shards_stale=stale,
        stale_shards=[
            ShardPlan(name=name, rows=rows, reason=reasons.get(name, Staleness.NEW))
            for name, rows in survey.rows().items()
        ],
        rows=survey.total_rows(),
        rows_read=measures.rows_read,
        parts=max(min(settings.parts or 1, stale), 1),
        disk=disk_needed(pipeline, measures, stale),
        reasoning_share=round(measures.reasoning_chars / max(measures.chars, 1), 3),
        obstacles=[
            *missing_weights(settings),
            *refusals,
            *(f"{one}." for one in dict.fromkeys(found.problems.values())),
            *filter(None, [found.refusal(settings)]),
        ],
        warnings=[*found.warnings, *measures.warnings],
    )
    plan.obstacles += shortages(plan.disk, settings)
    _add_stages(plan, pipeline, measures)
    return plan


def _add_stages(plan: Plan, pipeline: Pipeline, measures: Measures) -> None:
    reports = list(islice(earlier_reports(Folder(pipeline.settings.output)), _REPORTS_READ))
    parts = plan.shards_stale / math.ceil(plan.shards_stale / plan.parts) if plan.shards_stale else 1  # by the largest
    for stage in pipeline.stages:
        work = measures.workloads[stage.name]
        expected = estimate(stage, work, measures.opening_seconds, reports, parts)
        plan.stages[stage.name] = _stage_plan(stage, work, expected)
        _look_at_server(stage, plan, is_needed=work.to_translate > 0)
        if expected.parts_needed:
            plan.obstacles.append(_starved(stage, expected, plan))
    estimates = [one.estimate for one in plan.stages.values()]
    is_written_meanwhile = bool(pipeline.stages and plan.stages[pipeline.stages[-1].name].to_translate)
    writing = 0 if is_written_meanwhile else WRITING_FACTOR * measures.opening_seconds / 60
    plan.driver_cpu_hours = round((writing + sum(one.driver_cpu_minutes for one in estimates)) / 60, 5)
    if len(minutes := [one.minutes for one in estimates if one.minutes is not None]) == len(estimates):
        plan.hours = round((writing / parts + sum(minutes)) / 60, 5)


def _starved(stage: Stage, expected: Estimate, plan: Plan) -> str:
    server, needed = stage.deployment.server, expected.parts_needed or 0
    replicas = server.replicas * (1 if server.url else plan.parts)
    fed = "the server" if server.url else counted(replicas, "replica")
    each = "" if server.url else f", with `replicas: {max(replicas // needed, 1)}` for each"
    return (
        f"{stage.name}: {counted(plan.parts, 'driver')} cannot feed {fed}. Each has one core, and the work takes "
        f"{duration(expected.driver_cpu_minutes * 60)} of one. {needed:,} parts would do: set `parts: {needed}`{each}."
        + f" A part takes whole shards, so split the input into {needed:,} files or more."
        * (plan.shards_stale < needed)
    )


def _stage_plan(stage: Stage, work: Workload, expected: Estimate) -> StagePlan:
    sample = None
    if request := work.first_request and stage.fitting.fitted(work.first_request):
        kind = "prompt" if isinstance(request.prompt, str) else "messages"
        sample = {kind: request.prompt, "max_tokens": request.max_tokens, **request.fields}
    return StagePlan(
        model=stage.model["model"],
        segments=work.in_memory + work.repeated + work.to_translate,
        in_memory=work.in_memory,
        repeated=work.repeated,
        to_translate=work.to_translate,
        requests=work.requests,
        estimate=expected,
        url=stage.deployment.server.url,
        sample_request=sample,
        download=_download(stage) if work.to_translate and stage.deployment.launcher else None,
    )


def _download(stage: Stage) -> str | None:
    if not (files := ModelFiles(stage.own, stage.own.commit)).must_download:
        return None
    size = files.weights_bytes()
    return f"{stage.own.model}, {f'{size / 1e9:.1f} GB' if size else 'of unknown size'}"


def _look_at_server(stage: Stage, plan: Plan, is_needed: bool) -> None:
    """Each look is taken whatever the others find, so that the user hears of every obstacle at once."""
    deployment = stage.deployment

    def note_commands() -> None:
        # A fixed port is not probed: the active run may hold it.
        if spec := deployment.launch_spec(deployment.placement(0, port=deployment.server.port)):
            commands = [spec.hide_secrets(shlex.join(program.argv)) for program in spec.all_programs]
            plan.stages[deployment.name].commands = commands

    def find_gpus() -> None:
        wanted = [gpu for replica in range(deployment.server.replicas) for gpu in deployment.local_gpus_of(replica)]
        sizes = list(map(gpu_memory, wanted))  # raises for one that does not exist
        if deployment.gpus_of(0) and deployment.server.launcher != "slurm" and not (sizes and gpu_count()):
            plan.warnings.append(
                f"{deployment.name}.server.gpus: NVML shows no GPU that this job may use. "
                "The run would start the server all the same, which fails if the engine needs one."
            )

    def weigh() -> None:
        if model := stage.fitting.footprint:
            check_fit(deployment, model)

    for look in (note_commands, deployment.check, find_gpus, weigh) if is_needed else (note_commands,):
        try:
            look()
        except PipelineError as error:
            found = plan.obstacles if is_needed else plan.warnings
            found.extend({str(error)} - set(found))
