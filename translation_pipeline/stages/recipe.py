"""All that the settings say about a text's translation, checked and ready to use."""

import hashlib
import json

from translation_pipeline import text
from translation_pipeline.corpus.fingerprints import Fingerprints
from translation_pipeline.corpus.glossary_file import read_glossary
from translation_pipeline.errors import SettingsError
from translation_pipeline.settings import Settings
from translation_pipeline.stages.stage import Stage
from translation_pipeline.stages.weights import missing_weights


class Recipe:
    def __init__(self, settings: Settings, needs_weights: bool = True) -> None:
        """Whoever only reads the output can do without the weights."""
        if needs_weights and (missing := missing_weights(settings)):
            raise SettingsError("\n".join(missing))
        self.settings = settings
        self.fingerprints = Fingerprints(settings.memory_folder)
        self.draft = Stage("draft", settings.draft, settings, self.fingerprints)
        self.refine = Stage("refine", settings.refine, settings, self.fingerprints) if settings.refine else None
        self.stages = [stage for stage in (self.draft, self.refine) if stage]
        family = self.draft.family
        self._cutting = text.SegmentOptions(
            source_lang=settings.source_lang,
            target_lang=settings.target_lang,
            format=settings.format,
            budget=settings.draft.segment_chars or family.segment_chars,
            single_sentences=family.single_sentences,
            placeholder=family.placeholder,
            context_chars=max(stage.context_chars for stage in self.stages),
            glossary=_glossary(settings),
            mask_terms=not family.takes_terms,
        )
        self.signature = self._signature()

    def cut(self, source: str) -> text.Document:
        return text.segment(source, self._cutting)

    def _signature(self) -> str:
        """One line that changes whenever the output would."""
        settings, cutting = self.settings, self._cutting
        shaping = [
            [[stage.identity.hex(), stage.context_chars, stage.columns] for stage in self.stages],
            [cutting.budget, cutting.glossary and cutting.glossary.digest],
        ]
        parts = [f"{settings.source_lang}>{settings.target_lang}", f"format:{settings.format}.{text.VERSION}"]
        parts += [f"{stage.name}:{stage.family.stage.prompt}.{stage.family.version}" for stage in self.stages]
        return "|".join([*parts, f"settings:{hashlib.sha256(json.dumps(shaping).encode()).hexdigest()[:16]}"])


def _glossary(settings: Settings) -> text.Glossary | None:
    if not settings.glossary:
        return None
    pairs = read_glossary(settings.glossary, settings.source_lang, settings.target_lang)
    return text.Glossary([text.Term(*pair) for pair in pairs])
