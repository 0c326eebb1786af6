"""The four assets. They share one `Session`, so they run in one process."""

import logging
from collections.abc import Callable, Iterator, Sequence

import dagster as dg

from translation_pipeline.orchestration import metadata
from translation_pipeline.orchestration.corpus import Corpus
from translation_pipeline.orchestration.session import Session
from translation_pipeline.report.recording import Recording

log = logging.getLogger(__name__)
Result = dg.MaterializeResult[None]
_CHECKS = {
    "failed_share": "The share of failed rows is at most max_failed_share.",
    "flagged_share": "The share of flagged rows is at most max_flagged_share.",
    "shards_usable": "Every shard can be read and has the columns to translate.",
}


def source_shards(recording: Recording) -> Result:
    """The input's shards whose output is missing or out of date."""
    return Result(metadata=metadata.of_survey(recording.run))


def draft(recording: Recording) -> Result:
    """The first model's translations, in the translation memory. Its server runs only while there is work."""
    run = recording.run
    run.fill(run.recipe.draft)
    return Result(metadata=metadata.of_stage(run, "draft"))


def refined(recording: Recording) -> Result:
    """The second model's improvements of the drafts. Disabled where the settings have no `refine`."""
    run = recording.run
    if not run.recipe.refine:
        log.info("Refinement is disabled: the settings have no refine section.")
        return Result(metadata={"enabled": False, "state": "disabled"})
    run.fill(run.recipe.refine)
    return Result(metadata=metadata.of_stage(run, "refine"))


def translations(recording: Recording) -> Result:
    """The output: every source row with its translation and status, and the run's report."""
    run = recording.run
    run.publish()
    report = recording.finish()
    if report.error:
        log.error("%s", report.error)
    return Result(metadata=metadata.of_output(run, report), check_results=metadata.check_results(run))


_STEPS = (source_shards, draft, refined, translations)


def build_assets(corpus: Corpus) -> list[dg.AssetsDefinition]:
    checks = [
        dg.AssetCheckSpec(name, asset=corpus.key("translations"), description=description, blocking=True)
        for name, description in _CHECKS.items()
    ]
    return [
        _asset(corpus, source_shards, None, {"parquet", "json"}),
        _asset(corpus, draft, "source_shards", {"python", "sqlite"}),
        _asset(corpus, refined, "draft", {"python", "sqlite"}),
        _asset(corpus, translations, "refined", {"parquet"}, checks),
    ]


def _asset(
    corpus: Corpus,
    work: Callable[[Recording], Result],
    after: str | None,
    kinds: set[str],
    checks: Sequence[dg.AssetCheckSpec] = (),
) -> dg.AssetsDefinition:
    @dg.asset(
        key=corpus.key(work.__name__),
        description=work.__doc__,
        deps=[corpus.key(after)] if after else [],
        kinds=kinds,
        group_name=corpus.prefix or "translation",
        required_resource_keys={corpus.name("settings")},
        check_specs=checks,
        # Of several corpora in one run, each is written before the next is begun.
        op_tags={"dagster/priority": _STEPS.index(work)},
    )
    def step(context: dg.AssetExecutionContext) -> Iterator:  # type: ignore[type-arg]  # Dagster takes only a bare one
        session: Session = getattr(context.resources, corpus.name("settings"))
        yield session.step(context, work)

    return step
