"""What every stage has: a model with its server, its questions about a row, and the memory's keys for those."""

import copy
import hashlib
import inspect
import json
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from typing import Any, ClassVar

from translation_pipeline.corpus.fingerprints import Fingerprints
from translation_pipeline.errors import SettingsError
from translation_pipeline.memory import Memory, Outcome, OutcomeStatus
from translation_pipeline.pipeline.fitting.fitting import Fitting
from translation_pipeline.pipeline.fitting.record import ModelRecord
from translation_pipeline.pipeline.requests.worker import Ask, Batch, Worker
from translation_pipeline.pipeline.rows.assembly import TranslatedRow
from translation_pipeline.pipeline.rows.row import Answer, Place, Row
from translation_pipeline.pipeline.stages.weights import describe_model
from translation_pipeline.prompts import Family, Question, Request
from translation_pipeline.quality import Finding
from translation_pipeline.settings import Settings, StageSettings

Answers = dict[Place, Answer]


class Stage(ABC):
    """A subclass's docstring describes its asset."""

    name: ClassVar[str]  # in the memory and the report
    asset: ClassVar[str]
    title: ClassVar[str]
    counted: ClassVar[tuple[str, ...]] = ("ok", "flagged", "failed")  # what the report counts its outcomes as
    cost: ClassVar[float] = 1  # a guess at its GPU time beside the draft's, by which `max_gpu_minutes` is divided
    translates: ClassVar[bool] = False
    always_listed: ClassVar[bool] = False  # its asset and its report exist even when it is disabled

    def __init__(self, own: StageSettings, settings: Settings, fingerprints: Fingerprints) -> None:
        self.settings = settings
        if own.chat_template and not own.chat_template.is_file():
            raise SettingsError(f"{self.name}.chat_template: there is no file {own.chat_template}.")
        self._named_model = describe_model(self.name, own, settings.output, fingerprints)
        self.fitting = Fitting(own, self._family_for, ModelRecord(self.name, self._named_model, settings))
        self.take_family()

    def take_family(self) -> None:
        """Again whenever `fitting` has found that the model is of another."""
        for name, _ in inspect.getmembers(type(self), lambda member: isinstance(member, cached_property)):
            vars(self).pop(name, None)
        self.own, self.family, self.deployment = self.fitting.own, self.fitting.family, self.fitting.deployment
        self.identity = hashlib.sha256(json.dumps(self.shapes_answers(), sort_keys=True).encode()).digest()

    @property
    def model(self) -> dict[str, str]:
        """What footers and reports say of it."""
        return self._named_model | self.fitting.facts

    def _family_for(self, own: StageSettings) -> Family:
        other = copy.copy(self)
        other.own = own
        return other.make_family()

    @classmethod
    @abstractmethod
    def section(cls, settings: Settings) -> StageSettings | None:
        """Its part of the settings. With None it is disabled."""

    @abstractmethod
    def make_family(self) -> Family: ...

    @abstractmethod
    def questions(self, row: Row) -> dict[Place, Question]:
        """Where an earlier stage is still pending, those that it may have: `plan` counts them."""

    @abstractmethod
    def apply(self, row: Row, answers: Answers) -> Row: ...

    def columns(self, row: Row, translated: TranslatedRow) -> dict[str, float | None]:
        """Its own in the output."""
        return {}

    @abstractmethod
    def worker(self, ask: Ask) -> Worker: ...

    def answers(self, row: Row, memory: Memory) -> Answers:
        return {at: self.find(one, memory, not row.texts[at[0]].correction) for at, one in self.questions(row).items()}

    def may_ask_more(self, row: Row, answers: Answers) -> bool:
        """Whether these answers may raise further questions about the row."""
        return False

    def batches(self, row: Row, answers: Answers, missing: Sequence[Place]) -> Iterator[Batch]:
        """Which of the missing answers are asked for together."""
        return (Batch((answers[place],)) for place in missing)

    def first_request(self, batch: Batch) -> Request:
        return self.family.request(batch.answers[0].question)

    def shapes_answers(self) -> dict[str, Any]:
        """With a change of any of this, everything is asked for again."""
        own, model = self.own, self.model
        style = None if isinstance(own.style, dict) else own.style  # a role's style is in its questions' keys
        return {
            "model": [model.get("fingerprint", own.model), model.get("lora_fingerprint"), own.revision],
            "prompt": [own.prompt, self.family.version, own.template, own.instructions, style],
            "languages": [self.settings.source_lang, self.settings.target_lang],
            "examples": [[example.source, example.target] for example in own.examples],
            "chat_template": own.chat_template and own.chat_template.read_text("utf-8"),
            "fields": self.family.fields,
        }

    def shapes_output(self) -> list[Any]:
        """With a change of any of this, the shards are written again."""
        return [self.identity.hex()]

    def status(self, question: Question, findings: Sequence[Finding]) -> OutcomeStatus:
        return "failed" if any(finding.unusable for finding in findings) else "flagged" if findings else "ok"

    def counted_as(self, question: Question, outcome: Outcome) -> str:
        return outcome.status

    def review_stored(self, question: Question, text: str) -> tuple[Finding, ...]:
        """Today's findings on an answer that an earlier release has stored."""
        return ()

    def find(self, question: Question, memory: Memory, is_needed: bool = True) -> Answer:
        """Released keys must stay valid, so a newer part of a question is in its key only where it is used."""
        segment, row = question.segment, question.row
        terms = [[term.source, term.target] for term in segment.terms]
        asked: list[Any] = [segment.text, segment.placeholders, terms, segment.context, question.draft]
        asked += [[row.role, row.earlier, row.draft_before, row.draft_after]] if row else []
        asked += [question.style] if question.style else []
        if segment.shown or segment.within or question.names:
            asked.append({"shown": segment.shown, "within": segment.within, "names": question.names})
        key = hashlib.sha256(self.identity + json.dumps(asked).encode()).digest()[:16]
        return Answer(question, key, *memory.look_up(key, partial(self.review_stored, question)), is_needed)
