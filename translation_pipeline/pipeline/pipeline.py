"""What the settings make of a run, checked and ready to use: its stages, and how it segments a text."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from translation_pipeline import quality, text
from translation_pipeline.corpus.corrections import Correction, Corrections, TextPlace
from translation_pipeline.corpus.fields.selection import SourceRow
from translation_pipeline.corpus.fingerprints import Fingerprints
from translation_pipeline.corpus.glossary_file import read_glossary
from translation_pipeline.corpus.output.recipe import Recipe, Values
from translation_pipeline.errors import SettingsError
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.rows.assembly import TranslatedRow, assemble
from translation_pipeline.pipeline.rows.links import Earlier
from translation_pipeline.pipeline.rows.opening import open_row
from translation_pipeline.pipeline.rows.row import Row
from translation_pipeline.pipeline.rows.verifier import Verifier
from translation_pipeline.pipeline.stages import STAGES, Stage, TranslationStage
from translation_pipeline.prompts import FAMILIES
from translation_pipeline.settings import Settings, choose
from translation_pipeline.text.protect.protected import CONTROL_TOKEN


class Pipeline:
    def __init__(self, settings: Settings, needs_weights: bool = True, with_corrections: bool = True) -> None:
        """Reading the output needs no weights, and measuring a model needs no corrections."""
        if needs_weights and (missing := missing_weights(settings)):
            raise SettingsError("\n".join(missing))
        for name in settings.ignore_checks:
            choose(quality.CHECKS, name, "ignore_checks")
        self.settings = settings
        self.corrections = Corrections(settings.corrections, settings.target_lang, is_ignored=not with_corrections)
        self.fingerprints = Fingerprints(settings.memory_folder)
        sections = ((kind, kind.section(settings)) for kind in STAGES)
        self.stages = [kind(own, settings, self.fingerprints) for kind, own in sections if own]
        for at, stage in enumerate(self.stages):
            stage.later = self.stages[at + 1 :]
        self._arrange()
        self.verifier = Verifier(settings.verify) if settings.verify else None
        if self.verifier and needs_weights:
            self.verifier.load()

    def take_family(self, stage: Stage) -> None:
        """Once the stage's `fitting` has found that its model is of another family."""
        stage.take_family()
        self._arrange()

    def _arrange(self) -> None:
        settings = self.settings
        self.translators = translating = [stage for stage in self.stages if isinstance(stage, TranslationStage)]
        family = type(translating[0].family) if translating else FAMILIES["chat"]
        pairs = _glossary_pairs(settings.glossary, settings) if settings.glossary else ()
        self.glossary_pairs = list(pairs)
        glossary = text.Glossary(self.glossary_pairs) if self.glossary_pairs else None
        self.glossary_digest = glossary.digest if glossary else ""
        self.options = text.SegmentOptions(
            source_lang=settings.source_lang,
            target_lang=settings.target_lang,
            format=settings.format,
            budget=translating[0].segment_chars if translating else family.segment_chars,
            single_sentences=family.single_sentences,
            placeholder=family.placeholder,
            context_chars=max((stage.context_chars for stage in translating), default=0),
            glossary=glossary,
            mask_terms=not family.takes_terms,
            patterns=tuple(settings.keep.patterns),
            shows_inline=any(stage.family.shows_inline for stage in translating),
            keeps_reasoning=settings.keep.reasoning,
            translates_comments=settings.code_comments == "translate",
        )
        self.recipe = Recipe(
            source_lang=settings.source_lang,
            target_lang=settings.target_lang,
            stages={stage.key: stage.recipe() for stage in self.stages},
        )
        self.shaping: Values = {
            "columns": sorted(settings.columns),
            **settings.model_dump(include={"format"}, exclude_defaults=True),
            **settings.shaping,
            **{stage.key: stage.shaping for stage in self.stages if stage.shaping},
        }
        self.signature = self._signature()
        self.migrated: dict[str, Values] = {}  # what earlier footers have turned out to mean

    def stage(self, name: str) -> Stage | None:
        return next((stage for stage in self.stages if stage.name == name), None)

    def up_to(self, stage: Stage) -> list[Stage]:
        return self.stages[: self.stages.index(stage) + 1]

    def row(
        self, source: SourceRow, corrections: Mapping[TextPlace, Correction], earlier: Earlier | None = None
    ) -> Row:
        return open_row(source, corrections, self.settings, self.options, earlier)

    def answered(self, row: Row, memory: Memory, stages: Sequence[Stage] | None = None) -> Row:
        """With all that the memory has for these stages, or for all. What it lacks is pending."""
        for stage in self.stages if stages is None else stages:
            row = stage.answered(row, stage.answers(row, memory))
        return row

    def translated(self, row: Row) -> TranslatedRow:
        translated = assemble(row, self.settings)
        if self.verifier and (objections := [("", one) for one in self.verifier.findings(row, translated)]):
            translated = assemble(row._replace(findings=(*row.findings, *objections)), self.settings)
        for stage in self.stages:
            translated.values.update(stage.columns(row, translated))
        return translated

    def _signature(self) -> str:
        """One line that changes with the recipe, the glossary and the other settings that shape the output."""
        values = json.dumps([self.recipe.model_dump(), self.shaping, self.glossary_digest], sort_keys=True)
        parts = [f"{self.settings.source_lang}>{self.settings.target_lang}"]
        parts += [f"{stage.name}:{stage.model['prompt']}" for stage in self.stages]
        return "|".join([*parts, f"settings:{hashlib.sha256(values.encode()).hexdigest()[:16]}"])


def missing_weights(settings: Settings) -> list[str]:
    """A message for each folder that the settings name in vain."""
    return [
        f"{kind.name}.{key}: there is no folder {path}."
        for kind in STAGES
        if (own := kind.section(settings))
        for key, path in (("model", own.weights), ("lora", own.lora))
        if path and not path.is_dir()
    ]


def _glossary_pairs(path: Path, settings: Settings) -> list[tuple[str, str]]:
    """A term that holds a control token is masked and never found. A translation would reach the prompt."""
    pairs = read_glossary(path, settings.source_lang, settings.target_lang)
    for term, translation in pairs:
        if (token := re.search(CONTROL_TOKEN, translation, re.VERBOSE)) and token[0] not in term:
            raise SettingsError(f"the glossary {path}: the translation of {term!r} holds the control token {token[0]}.")
    return pairs
