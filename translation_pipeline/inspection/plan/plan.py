"""What a run would do, found out without a lock, a request or a GPU."""

import shlex
from contextlib import closing
from itertools import islice
from typing import Any

from pydantic import BaseModel

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.errors import PipelineError
from translation_pipeline.inspection.plan.estimate import Estimate, estimate
from translation_pipeline.inspection.plan.workload import Workload, measure
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.locking import active_run
from translation_pipeline.pipeline.pipeline import Pipeline, missing_weights
from translation_pipeline.pipeline.scan.shards import scan_shards
from translation_pipeline.pipeline.scan.size import source_chars
from translation_pipeline.pipeline.stages import Stage
from translation_pipeline.report.store import earlier_reports
from translation_pipeline.serving.model_files import ModelFiles
from translation_pipeline.serving.nvml import gpu_count, gpu_memory
from translation_pipeline.serving.sizing import check_fit
from translation_pipeline.settings import Settings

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
    shards_done: int
    stale_shards: list[ShardPlan]
    rows: int
    rows_read: int  # where fewer than `rows`, the stages' counts are scaled up from these
    stages: dict[str, StagePlan] = {}
    obstacles: list[str] = []
    warnings: list[str] = []


def make_plan(settings: Settings, most_rows: int) -> Plan:
    pipeline = Pipeline(settings, needs_weights=False)
    found = scan_shards(pipeline)
    for stage in pipeline.stages:
        stage.fit_to_corpus(lambda: source_chars(found, settings))
    with closing(Memory(settings)) as memory:
        rows_read, workloads = measure(pipeline, memory, found, most_rows)
        refusals = []
        for stage in pipeline.stages:
            try:
                if workloads[stage.name].to_translate and stage.fitting.work_out():
                    pipeline.take_family(stage)
                    rows_read, workloads = measure(pipeline, memory, found, most_rows)
            except PipelineError as error:
                refusals.append(str(error))
    plan = Plan(
        active_run=active_run(settings),
        shards_done=len(found.done),
        stale_shards=[ShardPlan(name=name, rows=stale.rows, reason=stale.why) for name, stale in found.stale.items()],
        rows=found.stale_rows,
        rows_read=rows_read,
        obstacles=[
            *missing_weights(settings),
            *refusals,
            *(f"{one}." for one in dict.fromkeys(found.problems.values())),
        ],
        warnings=found.warnings,
    )
    plan.obstacles += filter(None, [found.refusal(settings)])
    reports = list(islice(earlier_reports(Folder(settings.output)), _REPORTS_READ))
    for stage in pipeline.stages:
        work = workloads[stage.name]
        plan.stages[stage.name] = _stage_plan(stage, work, estimate(stage, work, reports))
        _look_at_server(stage, plan, is_needed=work.to_translate > 0)
    return plan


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
