"""What the settings make of a run, checked and ready to use: its stages, and how it segments a text."""

import hashlib
import json
import re
from collections.abc import Mapping, Sequence
from functools import cached_property

from translation_pipeline import quality, text
from translation_pipeline.corpus.corrections import Correction, Corrections, TextPlace
from translation_pipeline.corpus.fields.selection import SourceRow
from translation_pipeline.corpus.fingerprints import Fingerprints
from translation_pipeline.corpus.glossary_file import read_glossary
from translation_pipeline.corpus.output.shards import Footer
from translation_pipeline.errors import SettingsError
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.rows.assembly import TranslatedRow, assemble
from translation_pipeline.pipeline.rows.opening import open_row
from translation_pipeline.pipeline.rows.row import Row
from translation_pipeline.pipeline.stages import STAGES, Stage, TranslationStage
from translation_pipeline.prompts import FAMILIES
from translation_pipeline.settings import Settings

_TEXT_VERSION = re.compile(r"(\|format:\w+)\.\d+")


class Pipeline:
    def __init__(self, settings: Settings, needs_weights: bool = True, with_corrections: bool = True) -> None:
        """Reading the output needs no weights, and measuring a model needs no corrections."""
        if needs_weights and (missing := missing_weights(settings)):
            raise SettingsError("\n".join(missing))
        self.settings = settings
        self.corrections = Corrections(settings.corrections, settings.target_lang, is_ignored=not with_corrections)
        self.fingerprints = Fingerprints(settings.memory_folder)
        sections = ((kind, kind.section(settings)) for kind in STAGES)
        self.stages = [kind(own, settings, self.fingerprints) for kind, own in sections if own]
        self._arrange()

    def take_family(self, stage: Stage) -> None:
        """Once the stage's `fitting` has found that its model is of another family."""
        stage.take_family()
        vars(self).pop("translators", None)
        self._arrange()

    def _arrange(self) -> None:
        settings = self.settings
        self._translating = translating = [stage for stage in self.stages if isinstance(stage, TranslationStage)]
        family = type(translating[0].family) if translating else FAMILIES["chat"]
        self.options = text.SegmentOptions(
            source_lang=settings.source_lang,
            target_lang=settings.target_lang,
            format=settings.format,
            budget=translating[0].segment_chars if translating else family.segment_chars,
            single_sentences=family.single_sentences,
            placeholder=family.placeholder,
            context_chars=max((stage.context_chars for stage in translating), default=0),
            glossary=_glossary(settings),
            mask_terms=not family.takes_terms,
            patterns=tuple(settings.keep.patterns),
            shows_inline=any(stage.own.inline == "visible" for stage in translating),
            translates_comments=settings.code_comments == "translate",
        )
        self.signature = self._signature()

    def stage(self, name: str) -> Stage | None:
        return next((stage for stage in self.stages if stage.name == name), None)

    def up_to(self, stage: Stage) -> list[Stage]:
        return self.stages[: self.stages.index(stage) + 1]

    def row(self, source: SourceRow, corrections: Mapping[TextPlace, Correction]) -> Row:
        return open_row(source, corrections, self.settings, self.options)

    def answered(self, row: Row, memory: Memory, stages: Sequence[Stage] | None = None) -> Row:
        """With all that the memory has for these stages, or for all. What it lacks is pending."""
        for stage in self.stages if stages is None else stages:
            if answers := stage.answers(row, memory):
                row = stage.apply(row._replace(answers=(*row.answers, *answers.values())), answers)
        return row

    def translated(self, row: Row) -> TranslatedRow:
        translated = assemble(row, self.settings)
        for stage in self.stages:
            translated.values.update(stage.columns(row, translated))
        return translated

    def has_same_settings(self, signature: str) -> bool:
        """Whether a signature differs from today's, if at all, only by the release that made it."""
        return _TEXT_VERSION.sub(r"\1", signature) == _TEXT_VERSION.sub(r"\1", self.signature)

    def is_of_today(self, footer: Footer) -> bool:
        return (footer.signature, footer.checks_version) == (
            self.signature,
            quality.VERSION,
        ) and footer.untranslated is not None

    @cached_property
    def translators(self) -> dict[str, str]:
        """For each translating stage, a digest of all that shapes its translations."""
        glossary = self.options.glossary
        shaping: list[object] = [self.settings.format, glossary and glossary.digest, self.settings.shaping]
        return {stage.name: _digest(shaping := [*shaping, stage.shapes_output()]) for stage in self._translating}

    def translators_of(self, footer: Footer) -> list[TranslationStage]:
        """The stages whose translations a written shard holds."""
        is_same = self.has_same_settings(footer.signature)
        return [
            one
            for one in self._translating
            if is_same or footer.translators.get(one.name) == self.translators[one.name]
        ]

    def _signature(self) -> str:
        """One line that changes whenever the output would."""
        settings, options = self.settings, self.options
        shaping = [
            [stage.shapes_output() for stage in self.stages],
            [options.budget, options.glossary and options.glossary.digest],
        ]
        if chosen := settings.shaping:
            shaping.append([chosen])
        if not self._translating:
            shaping.append([settings.columns])
        parts = [f"{settings.source_lang}>{settings.target_lang}", f"format:{settings.format}.{text.VERSION}"]
        parts += [f"{stage.name}:{stage.family.stage.prompt}.{stage.family.version}" for stage in self.stages]
        return "|".join([*parts, f"settings:{_digest(shaping)}"])


def _digest(value: object) -> str:
    return hashlib.sha256(json.dumps(value).encode()).hexdigest()[:16]


def missing_weights(settings: Settings) -> list[str]:
    """A message for each folder that the settings name in vain."""
    return [
        f"{kind.name}.{key}: there is no folder {path}."
        for kind in STAGES
        if (own := kind.section(settings))
        for key, path in (("model", own.weights), ("lora", own.lora))
        if path and not path.is_dir()
    ]


def _glossary(settings: Settings) -> text.Glossary | None:
    if not settings.glossary:
        return None
    pairs = read_glossary(settings.glossary, settings.source_lang, settings.target_lang)
    return text.Glossary([text.Term(*pair) for pair in pairs])
