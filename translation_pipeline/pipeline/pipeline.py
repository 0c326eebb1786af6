"""What the settings make of a run, checked and ready to use: its stages, and how it segments a text."""

import hashlib
import json
import re

from translation_pipeline import text
from translation_pipeline.corpus.corrections import Corrections
from translation_pipeline.corpus.fingerprints import Fingerprints
from translation_pipeline.corpus.glossary_file import read_glossary
from translation_pipeline.errors import SettingsError
from translation_pipeline.pipeline.stages import STAGES, Stage, TranslationStage
from translation_pipeline.settings import Settings

_TEXT_VERSION = re.compile(r"(\|format:\w+)\.\d+")


class Pipeline:
    def __init__(self, settings: Settings, needs_weights: bool = True) -> None:
        """Whoever only reads the output can do without the weights."""
        if needs_weights and (missing := missing_weights(settings)):
            raise SettingsError("\n".join(missing))
        self.settings = settings
        self.corrections = Corrections(settings.corrections, settings.target_lang)
        self.fingerprints = Fingerprints(settings.memory_folder)
        sections = ((kind, kind.section(settings)) for kind in STAGES)
        self.stages = [kind(own, settings, self.fingerprints) for kind, own in sections if own]
        translating = [stage for stage in self.stages if isinstance(stage, TranslationStage)]
        family = translating[0].family
        self._options = text.SegmentOptions(
            source_lang=settings.source_lang,
            target_lang=settings.target_lang,
            format=settings.format,
            budget=translating[0].segment_chars,
            single_sentences=family.single_sentences,
            placeholder=family.placeholder,
            context_chars=max(stage.context_chars for stage in translating),
            glossary=_glossary(settings),
            mask_terms=not family.takes_terms,
            patterns=tuple(settings.keep.patterns),
        )
        self.signature = self._signature()

    def stage(self, name: str) -> Stage | None:
        return next((stage for stage in self.stages if stage.name == name), None)

    def up_to(self, stage: Stage) -> list[Stage]:
        return self.stages[: self.stages.index(stage) + 1]

    def segment(self, source: str) -> text.Document:
        return text.segment_text(source, self._options)

    def has_same_settings(self, signature: str) -> bool:
        """Whether a signature differs from today's, if at all, only by the release that made it."""
        return _TEXT_VERSION.sub(r"\1", signature) == _TEXT_VERSION.sub(r"\1", self.signature)

    def _signature(self) -> str:
        """One line that changes whenever the output would."""
        settings, options = self.settings, self._options
        shaping = [
            [stage.shapes_output() for stage in self.stages],
            [options.budget, options.glossary and options.glossary.digest],
        ]
        if chosen := settings.model_dump(include={"csv", "keep", "skip", "language_bound"}, exclude_defaults=True):
            shaping.append([chosen])
        parts = [f"{settings.source_lang}>{settings.target_lang}", f"format:{settings.format}.{text.VERSION}"]
        parts += [f"{stage.name}:{stage.family.stage.prompt}.{stage.family.version}" for stage in self.stages]
        return "|".join([*parts, f"settings:{hashlib.sha256(json.dumps(shaping).encode()).hexdigest()[:16]}"])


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
