"""One model with its prompt and server, and the memory's keys for what it is asked."""

import hashlib
import json
from dataclasses import replace
from pathlib import Path

from translation_pipeline import quality
from translation_pipeline.corpus.fingerprints import Fingerprints
from translation_pipeline.corpus.folder import storing
from translation_pipeline.errors import SettingsError
from translation_pipeline.prompts import FAMILIES, Question
from translation_pipeline.serving.deployment import Deployment
from translation_pipeline.settings import Settings, StageSettings, choose
from translation_pipeline.text import Segment


class Stage:
    def __init__(self, name: str, own: StageSettings, settings: Settings, fingerprints: Fingerprints) -> None:
        self.name = name
        self.columns = own.columns or settings.columns
        family = choose(FAMILIES, own.prompt, f"{name}.prompt")
        for key, path, exists in (
            ("model", own.weights, Path.is_dir),
            ("lora", own.lora, Path.is_dir),
            ("chat_template", own.chat_template, Path.is_file),
        ):
            if path and not exists(path):
                raise SettingsError(
                    f"{name}.{key}: there is no {'folder' if exists is Path.is_dir else 'file'} {path}."
                )
        self.family = family(name, own, settings.source_lang, settings.target_lang)
        self.deployment = Deployment(self.family)
        self.context_chars = family.context_chars if own.context_chars is None else own.context_chars
        self.placeholder = FAMILIES[settings.draft.prompt].placeholder  # the draft's segments serve both stages

        with storing(own.weights or own.lora):
            weights = own.weights and fingerprints.of_weights(own.weights)
            adapter = own.lora and fingerprints.of_weights(own.lora)
        described = {
            "model": own.weights.name if own.weights else own.model,
            "fingerprint": weights,
            "revision": own.revision,
            "lora": own.lora and own.lora.name,
            "lora_fingerprint": adapter,
            "prompt": own.prompt,
        }
        self.description = {key: value for key, value in described.items() if value}
        identity = {
            "model": [weights or own.model, adapter, own.revision],
            "prompt": [own.prompt, family.version, own.template, own.instructions, own.style],
            "languages": [settings.source_lang, settings.target_lang],
            "examples": [[example.source, example.target] for example in own.examples],
            "chat_template": own.chat_template and own.chat_template.read_text("utf-8"),
            "fields": self.family.fields,
        }
        self.identity = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).digest()

    def question(self, segment: Segment, draft: str | None = None) -> Question:
        """The segment with no more context than this stage takes."""
        if len(segment.context) > self.context_chars:
            segment = replace(segment, context=segment.context[-self.context_chars :] if self.context_chars else "")
        return Question(segment, draft)

    def key(self, question: Question) -> bytes:
        segment = question.segment
        terms = [[term.source, term.target] for term in segment.terms]
        asked = json.dumps([segment.text, segment.placeholders, terms, segment.context, question.draft])
        return hashlib.sha256(self.identity + asked.encode()).digest()[:16]

    def candidate(self, segment: Segment, text: str, finished: bool = True) -> quality.Candidate:
        family = self.family
        return quality.Candidate(segment, text, family.source_lang, family.target_lang, finished, self.placeholder)

    def review(self, question: Question, candidate: quality.Candidate) -> tuple[quality.Finding, ...]:
        if question.draft is None:
            return quality.review(candidate)
        return quality.review_refinement(candidate, question.draft)
