"""The assets: the scan, one for each stage, and the output. Each opens the run's stored state."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial

import dagster as dg

from translation_pipeline.log import get_logger
from translation_pipeline.orchestration import metadata
from translation_pipeline.orchestration.corpus import Corpus
from translation_pipeline.orchestration.resource import FailedChecks, SettingsResource, forbid_retries
from translation_pipeline.pipeline.run import Run
from translation_pipeline.pipeline.stages import STAGES, Stage
from translation_pipeline.report.recording import report_published

log = get_logger(__name__)
Result = dg.MaterializeResult[None]
_CHECKS = {
    "failed_share": "The share of failed rows is at most max_failed_share.",
    "flagged_share": "The share of flagged rows is at most max_flagged_share.",
    "shards_usable": "Every shard can be read and has the columns to translate.",
}


def source_shards(run: Run) -> Result:
    """The input's shards whose output is missing or out of date."""
    return Result(metadata=metadata.of_scan(run))


def run_stage(kind: type[Stage], run: Run) -> Result:
    stage = run.pipeline.stage(kind.name)
    if not stage:
        log.info("%s is disabled: the settings have no %s section.", kind.title.capitalize(), kind.name)
        return Result(metadata={"enabled": False, "state": "disabled"})
    run.run_stage(stage)
    return Result(metadata=metadata.of_stage(run, kind))


def translations(run: Run) -> Result:
    """The output: every source row with its translation and status, and the run's report."""
    run.publish()
    report = report_published(run)
    return Result(metadata=metadata.of_output(run, report), check_results=metadata.check_results(run, report))


def _after(unlisted: list[type[Stage]], work: Callable[[Run], Result], run: Run) -> Result:
    """The launchpad, or an edit since the assets were loaded, may enable a stage that has no asset."""
    for stage in run.pipeline.stages:
        if type(stage) in unlisted:
            run.run_stage(stage)
    return work(run)


def build_assets(corpus: Corpus, parts: int | None = None) -> list[dg.AssetsDefinition]:
    partitions = dg.StaticPartitionsDefinition([str(index) for index in range(parts)]) if parts else None
    steps: list[tuple[str, str | None, Callable[[Run], Result], set[str]]] = [
        ("source_shards", source_shards.__doc__, source_shards, {"parquet", "json"})
    ]
    settings, unlisted = corpus.settings(), list[type[Stage]]()
    for kind in STAGES:
        if kind.always_listed or (settings and kind.section(settings)):
            work = partial(_after, unlisted, partial(run_stage, kind))
            steps.append((kind.asset, kind.__doc__, work, {"python", "sqlite"}))
            unlisted = []
        else:
            unlisted.append(kind)
    steps.append(("translations", translations.__doc__, partial(_after, unlisted, translations), {"parquet"}))

    def asset(position: int) -> dg.AssetsDefinition:
        (name, description, work, kinds), is_last = steps[position], position == len(steps) - 1

        @dg.asset(
            key=corpus.key(name),
            description=description,
            deps=[corpus.key(steps[position - 1][0])] if position else [],
            kinds=kinds,
            partitions_def=partitions,
            group_name=corpus.prefix or "translation",
            required_resource_keys={corpus.name("settings")},
            check_specs=_check_specs(corpus.key(name), partitions) if is_last else [],
            # Of several corpora in one run, each is written before the next is begun.
            op_tags={"dagster/priority": position},
        )
        def step(context: dg.AssetExecutionContext) -> Iterator:  # type: ignore[type-arg]  # Dagster wants it bare
            resource: SettingsResource = getattr(context.resources, corpus.name("settings"))
            yield from _events(context, resource.step(context, work, is_last))

        return step

    return [asset(position) for position in range(len(steps))]


def _check_specs(asset: dg.AssetKey, partitions: dg.PartitionsDefinition | None) -> list[dg.AssetCheckSpec]:
    """Each part has its own results. Otherwise the part that ends last would speak for all."""
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return [
            dg.AssetCheckSpec(check, asset=asset, description=meaning, blocking=True, partitions_def=partitions)
            for check, meaning in _CHECKS.items()
        ]


def _events(context: dg.AssetExecutionContext, result: Result) -> Iterator[Result | dg.AssetCheckResult]:
    """A backfill takes a partition for done once it is materialized, whatever its checks and its run say after."""
    checks, shown = result.check_results or (), metadata.with_last_throughput(result.metadata or {}, context)
    failed = [check for check in checks if not check.passed]
    # Dagster's own error would name the checks, but neither the files nor the cause.
    faults = [f"{check.check_name}: {check.description}" for check in failed]
    if is_unfinished := context.has_partition_key and shown.get("shards_left"):
        cause = "max_gpu_minutes is reached" if shown[metadata.UNFINISHED] else "A shard is still changing"
        faults.append(f"{cause}, and this part is not finished. Materialize it again.")
    if faults and context.has_partition_key:
        context.log_event(dg.AssetObservation(context.asset_key, partition=context.partition_key, metadata=shown))
        yield from failed if is_unfinished else checks
    else:
        yield Result(metadata=shown, check_results=checks)
    if faults:
        if is_unfinished or not any(check.metadata[metadata.RETRY_MAY_HELP].value for check in failed):
            forbid_retries(context)
        raise FailedChecks("\n".join(faults))
