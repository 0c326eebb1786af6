"""Reads the footers of format 1, which has digests in place of a recipe. Nothing else knows of them.

A digest cannot be read back. So it is computed again from today's settings, and from those that differ from them only
in values that leave translations standing.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import suppress
from itertools import combinations, product
from typing import Any

from translation_pipeline import text
from translation_pipeline.corpus.corrections import Corrections, source_digest
from translation_pipeline.corpus.fields.paths import REASONING_KEYS, FieldSelector, cells
from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.output.recipe import Recipe, Values
from translation_pipeline.corpus.output.shards import Footer, OutputShard
from translation_pipeline.errors import SettingsError, TextError
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.stages import STAGES, Stage, TranslationStage
from translation_pipeline.settings import Settings
from translation_pipeline.settings.source import KeepSettings

_SHAPING = ("csv", "json", "existing", "keep", "skip", "language_bound", "tool_arguments", "code_comments")
_FIRST_RELEASE_KEPT = [*REASONING_KEYS, "description"]
_MOST_TERMS_ADDED = 30
_NO_SIZES: Values = {"segment_chars": None, "context_chars": None}
_SWITCHED: Values = {"sampling": {"chat_template_kwargs": {"enable_thinking": False}}}  # as `init` wrote it
_UNKNOWN = {"prompt settings": "those of the earlier release, which did not record them"}


def migrated(footer: Footer, pipeline: Pipeline, name: str) -> Footer:
    """`name` is the output shard's."""
    if footer.format_version > 1:
        return footer
    key = json.dumps([footer.signature, footer.models, footer.columns])
    if key not in pipeline.migrated:
        pipeline.migrated[key] = _values(footer, pipeline)
    values = dict(pipeline.migrated[key])
    if footer.corrected is None:  # before dccf7b0
        values["corrected"] = _corrected(pipeline.settings) if footer.corrections else []
    if footer.untranslated is None and _has_newer_texts(footer, pipeline, name):  # b36fb5d
        keep = values["settings"].get("keep", {})
        fields = [*keep.get("fields", []), *_FIRST_RELEASE_KEPT]
        values["settings"] = values["settings"] | {"keep": keep | {"fields": fields}}
    return footer.model_copy(update=values)


def _corrected(settings: Settings) -> list[str] | None:
    with suppress(SettingsError):  # a run reports it
        return sorted(map(source_digest, Corrections(settings.corrections, settings.target_lang).sources)) or None
    return None


def _values(footer: Footer, pipeline: Pipeline) -> Values:
    languages, form, *_, digest = footer.signature.split("|")
    source_lang, target_lang = languages.split(">")
    form = form.removeprefix("format:").partition(".")[0]
    stages = [stage for stage in pipeline.stages if stage.name in footer.models]
    known, found = max(
        _matches(footer, pipeline, stages, form, digest), key=lambda one: len(one[0]), default=([], None)
    )
    columns, shaping, pairs = found or (pipeline.settings.columns, {}, pipeline.glossary_pairs)
    recipes, settings = {}, {"columns": sorted(columns), **shaping} | ({"format": form} if form != "markdown" else {})
    for kind in (kind for kind in STAGES if kind.name in footer.models):
        model = footer.models[kind.name]
        stage = next((one for one in stages if one.key == kind.key), None)
        # Only a family that follows instructions has settings beyond what `models` shows.
        is_known = stage in known or model["prompt"] == "embedding"
        chosen = stage.recipe(model) if stage else {}
        told = {key: model.get(key) for key in ("model", "fingerprint", "revision", "lora", "lora_fingerprint")}
        recipe = {key: value for key, value in (chosen | told | {"prompt": model["prompt"]}).items() if value}
        recipes[kind.key] = recipe if is_known or recipe != chosen else recipe | _UNKNOWN
        settings |= {kind.key: stage.shaping} if stage and stage.shaping else {}
    return {
        "recipe": Recipe(source_lang=source_lang, target_lang=target_lang, stages=recipes),
        "settings": settings,
        "glossary": pairs,
        "glossary_digest": text.Glossary(pairs).digest if pairs else "",
        "checks_version": 0,  # so that a run writes it in today's format
    }


def _matches(
    footer: Footer, pipeline: Pipeline, stages: list[Stage], form: str, digest: str
) -> Iterator[tuple[list[Stage], tuple[list[str], Values, list[tuple[str, str]]]]]:
    """Earlier settings that give one of the footer's digests, each with the stages that this proves unchanged."""
    translators: dict[str, str] = (footer.model_extra or {}).get("translators", {})
    pairs = pipeline.glossary_pairs
    glossaries = [pairs[:count] for count in {*range(max(len(pairs) - _MOST_TERMS_ADDED, 0), len(pairs) + 1), 0}]
    digests = [(own, text.Glossary(own).digest if own else None) for own in sorted(glossaries, key=len, reverse=True)]
    chosen = pipeline.settings.columns
    written = [path for path in chosen if any(f"{path}.".startswith(f"{name}.") for name in footer.columns)]
    for old in _earlier_stages(footer, stages):
        translating = [one for one in old if isinstance(one, TranslationStage)]
        budget = translating[0].segment_chars if translating else 1200
        for columns, shaping, (own, glossary) in product(
            [chosen, written, list(footer.columns)], _earlier_shaping(pipeline), digests
        ):
            whole: list[Any] = [
                [_shapes(one, columns) for one in old],
                [budget, glossary],
                *[[shaping]] * bool(shaping),
            ]
            if f"settings:{_digest(whole + [[columns]] * (not translating))}" == digest:
                yield stages, (columns, shaping, own)
                return
            so_far: list[Any] = [form, glossary, shaping]
            known = set[str]()
            for stage in translating:
                so_far = [*so_far, _shapes(stage, columns)]
                known |= {stage.name} if translators.get(stage.name) == _digest(so_far) else set()
            if known:
                yield [one for one in stages if one.name in known], (columns, shaping, own)


def _earlier_stages(footer: Footer, stages: list[Stage]) -> Iterator[list[Stage]]:
    """With the defaults of that time, and then with each way of asking, for all translators or for one."""
    ways = product((False, True, "row"), ("masked", "visible"), (False, True))
    tried = [{}, *({"pack": pack, "inline": inline, "row_context": shown} for pack, inline, shown in ways)]
    names = [one.name for one in stages if one.translates]
    changed = [names, *([name] for name in names if len(names) > 1)]
    for other, way, which in product(({}, _NO_SIZES, _SWITCHED), tried, changed):
        old = []
        for stage in stages:
            own, update = stage.own, dict[str, Any](prompt=footer.models[stage.name]["prompt"])
            update |= {"pack": own.pack or False, "inline": own.inline or "masked"} if stage.translates else {}
            update |= way | other if stage.name in which else {}
            if "sampling" in update:
                update["sampling"] = own.sampling.model_copy(update={"extra": own.sampling.extra | update["sampling"]})
            with suppress(SettingsError):  # the family has no place for it
                old.append(stage.with_settings(own.model_copy(update=update)))
        yield old


def _earlier_shaping(pipeline: Pipeline) -> list[Values]:
    """Today's values, and those from before some of them were set."""
    # It had to be stated then, and may have been taken out since.
    stated = pipeline.settings.model_copy(update={"tool_arguments": "translate"})
    today = {key: value for key, value in stated.shaping.items() if key in _SHAPING}
    today["skip"] = [rule for rule in today.get("skip", ()) if rule.keys() & {"matches", "equals"}]
    keep, found = {key: value for key, value in today.get("keep", {}).items() if key != "reasoning"}, []
    fields = keep.get("fields", [])
    for count in reversed(range(len(fields) + 1)):
        earlier = {key: value for key, value in (keep | {"fields": fields[:count]}).items() if value}
        values = {key: value for key, value in (today | {"keep": earlier}).items() if value}
        for size in reversed(range(len(values) + 1)):
            found += [{key: values[key] for key in keys} for keys in combinations(values, size)]
    return [*{json.dumps(one): one for one in found}.values()]


def _shapes(stage: Stage, columns: list[str]) -> list[Any]:
    identity, own = stage.identity.hex(), stage.own
    if isinstance(stage, TranslationStage):
        newer = [*["row_context"] * bool(own.row_context), *sorted(stage.styles.items())]
        return [identity, stage.context_chars, own.columns or columns, *newer]
    if stage.key == "score":
        return [identity, stage.shaping["min_score"]]
    chosen = own.model_dump(include={"min_score", "share", "seed", "part_chars"})
    return [identity, chosen | own.model_dump(include={"only"}, exclude_defaults=True)]


def _has_newer_texts(footer: Footer, pipeline: Pipeline, name: str) -> bool:
    """The first release passed over reasoning and the descriptions of tools."""
    output, keep = Folder(pipeline.settings.output), KeepSettings(fields=_FIRST_RELEASE_KEPT)
    for column in footer.columns if (file := output.find(name)) else ():
        assert file
        now, then = FieldSelector(column), FieldSelector(column, keep=keep)
        for cell in (one for batch in OutputShard(output, file).batches([column]) for one in cells(batch.rows[0])):
            with suppress(TextError):
                if not isinstance(cell, str) and len(now.texts(cell)) > len(then.texts(cell)):
                    return True
    return False


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]
