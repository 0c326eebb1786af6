"""One model with its prompt and server, and the memory's keys for what it is asked."""

import hashlib
import json
from dataclasses import replace

from translation_pipeline import quality
from translation_pipeline.corpus.fingerprints import Fingerprints
from translation_pipeline.errors import SettingsError
from translation_pipeline.prompts import FAMILIES, Question
from translation_pipeline.serving.deployment import Deployment
from translation_pipeline.settings import Settings, StageSettings, choose
from translation_pipeline.stages.weights import describe_model
from translation_pipeline.text import Segment


class Stage:
    def __init__(self, name: str, own: StageSettings, settings: Settings, fingerprints: Fingerprints) -> None:
        self.name = name
        self.columns = own.columns or settings.columns
        family = choose(FAMILIES, own.prompt, f"{name}.prompt")
        if own.chat_template and not own.chat_template.is_file():
            raise SettingsError(f"{name}.chat_template: there is no file {own.chat_template}.")
        self.family = family(name, own, settings.source_lang, settings.target_lang)
        self.deployment = Deployment(self.family)
        self.context_chars = family.context_chars if own.context_chars is None else own.context_chars
        self.placeholder = FAMILIES[settings.draft.prompt].placeholder  # the draft's segments serve both stages

        self.description = described = describe_model(name, settings, fingerprints)
        identity = {
            "model": [described.get("fingerprint", own.model), described.get("lora_fingerprint"), own.revision],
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
