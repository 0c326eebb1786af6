"""What every stage has: a model with its prompt and server, and the memory's keys for what it is asked."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

from translation_pipeline import quality
from translation_pipeline.corpus.fingerprints import Fingerprints
from translation_pipeline.errors import SettingsError
from translation_pipeline.memory import Outcome, OutcomeStatus
from translation_pipeline.pipeline.stages.weights import describe_model
from translation_pipeline.prompts import FAMILIES, Question
from translation_pipeline.serving.deployment import Deployment
from translation_pipeline.settings import Settings, StageSettings, choose
from translation_pipeline.text import Segment


class Stage(ABC):
    """A subclass's docstring describes its asset."""

    name: ClassVar[str]  # in the settings, the memory and the report
    asset: ClassVar[str]
    title: ClassVar[str]
    counted: ClassVar[tuple[str, ...]] = ("ok", "flagged", "failed")  # what the report counts its outcomes as
    refines: ClassVar[bool] = False  # its questions hold an earlier translation

    def __init__(self, own: StageSettings, settings: Settings, fingerprints: Fingerprints) -> None:
        name = self.name
        self.columns = own.columns or settings.columns
        family = choose(FAMILIES, own.prompt, f"{name}.prompt")
        if own.chat_template and not own.chat_template.is_file():
            raise SettingsError(f"{name}.chat_template: there is no file {own.chat_template}.")
        self.family = family(name, own, settings.source_lang, settings.target_lang, self.refines)
        self.deployment = Deployment(self.family)
        self.context_chars = family.context_chars if own.context_chars is None else own.context_chars
        self.placeholder = FAMILIES[settings.draft.prompt].placeholder  # the draft's segments serve every stage

        self.model = described = describe_model(name, own, settings.output, fingerprints)
        identity = {
            "model": [described.get("fingerprint", own.model), described.get("lora_fingerprint"), own.revision],
            "prompt": [own.prompt, family.version, own.template, own.instructions, own.style],
            "languages": [settings.source_lang, settings.target_lang],
            "examples": [[example.source, example.target] for example in own.examples],
            "chat_template": own.chat_template and own.chat_template.read_text("utf-8"),
            "fields": self.family.fields,
        }
        self.identity = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).digest()

    @classmethod
    @abstractmethod
    def section(cls, settings: Settings) -> StageSettings | None:
        """Its part of the settings. With None it is disabled."""

    @abstractmethod
    def question(self, segment: Segment, earlier: Outcome | None) -> Question | None:
        """What it asks about a segment, if anything. `earlier` is the best that the stages before it have made."""

    def review(self, question: Question, candidate: quality.Candidate) -> tuple[quality.Finding, ...]:
        return quality.review(candidate)

    def status(self, findings: Sequence[quality.Finding]) -> OutcomeStatus:
        return "failed" if any(finding.unusable for finding in findings) else "flagged" if findings else "ok"

    def counted_as(self, question: Question, outcome: Outcome) -> str:
        return outcome.status

    def with_own_context(self, segment: Segment) -> Segment:
        """No more of it than this stage takes."""
        if len(segment.context) <= self.context_chars:
            return segment
        return replace(segment, context=segment.context[-self.context_chars :] if self.context_chars else "")

    def key(self, question: Question) -> bytes:
        segment = question.segment
        terms = [[term.source, term.target] for term in segment.terms]
        asked = json.dumps([segment.text, segment.placeholders, terms, segment.context, question.draft])
        return hashlib.sha256(self.identity + asked.encode()).digest()[:16]

    def candidate(self, segment: Segment, text: str, finished: bool = True) -> quality.Candidate:
        family = self.family
        return quality.Candidate(segment, text, family.source_lang, family.target_lang, finished, self.placeholder)

    def review_stored(self, question: Question, text: str) -> tuple[quality.Finding, ...]:
        return self.review(question, self.candidate(question.segment, text))
