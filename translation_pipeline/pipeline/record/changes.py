"""How today's settings differ from those that a shard was written with."""

from translation_pipeline.corpus.output.recipe import changes, stage_changes
from translation_pipeline.corpus.output.shards import Footer
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.stages import Stage


def changed_values(footer: Footer, pipeline: Pipeline) -> list[str]:
    """In words. The glossary is not among them, since it concerns only some texts."""
    before, now = footer.recipe, pipeline.recipe
    found = list(changes(before.languages, now.languages))
    for section in {**before.stages, **now.stages}:
        stage = next((one for one in pipeline.stages if one.key == section), None)
        found += _of_stage(footer, stage) if stage else stage_changes(section, before.stages[section], None)
    both = before.stages.keys() & now.stages.keys()
    others = {**before.stages, **now.stages}.keys() - both
    old, new = ({key: one[key] for key in one if key not in others} for one in (footer.settings, pipeline.shaping))
    return [*found, *changes(old, new)]


def standing_stages(footer: Footer, pipeline: Pipeline) -> list[Stage]:
    """Those whose written results stand. After a translator that is done again, all are."""
    stages = []
    for stage in pipeline.stages if footer.recipe.languages == pipeline.recipe.languages else ():
        if stage.name in footer.models and not _of_stage(footer, stage):
            stages.append(stage)
        elif stage.translates:
            break
    return stages


def _of_stage(footer: Footer, stage: Stage) -> list[str]:
    before = footer.recipe.stages.get(stage.key)
    return stage_changes(stage.key, before, stage.recipe(before))
