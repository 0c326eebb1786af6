"""How today's settings differ from those that a shard was written with."""

import re
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from translation_pipeline.corpus.output.recipe import changes, stage_changes
from translation_pipeline.corpus.output.shards import Footer
from translation_pipeline.errors import TextError
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.stages import STAGES, Stage
from translation_pipeline.text import Glossary, segment_text

_MARKS = re.compile(r"[_*~\\]")


class GlossaryChange:
    """From the one that a shard was written with."""

    def __init__(self, pairs: list[tuple[str, str]], pipeline: Pipeline) -> None:
        changed = set(pairs) ^ set(pipeline.glossary_pairs)
        self.pairs, self._pipeline = pairs, pipeline
        self.before = Glossary(pairs) if changed else pipeline.options.glossary
        first_words = {word.lower() for source, _ in changed for word in _MARKS.sub(" ", source).split()[:1]}
        self._first_words = Glossary((word, "") for word in first_words)
        self.touches = lru_cache(64)(self._touches)

    def _touches(self, source: str) -> bool:
        """Markup may stand within a term, and code is no prose, so only the segments tell. Few texts need them."""
        if any(self._first_words.find(_MARKS.sub(" ", source))):
            options = replace(self._pipeline.options, mask_terms=False)
            with suppress(TextError):
                now = segment_text(source, options).segments
                then = segment_text(source, replace(options, glossary=self.before)).segments
                return [one.terms for one in then] != [one.terms for one in now]
        return False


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
    """Those whose written results stand. After a translator that is added, changed or removed, none do."""
    stages = []
    for kind in STAGES if footer.recipe.languages == pipeline.recipe.languages else ():
        stage, was_there = pipeline.stage(kind.name), kind.name in footer.models
        if stage and stage.is_among(footer.models) and not _of_stage(footer, stage):
            stages.append(stage)
        elif kind.translates and (stage or was_there):
            break
    return stages


def _of_stage(footer: Footer, stage: Stage) -> list[str]:
    before = footer.recipe.stages.get(stage.key)
    return stage_changes(stage.key, before, stage.recipe(before))
