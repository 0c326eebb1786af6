"""What every stage has: a model with its server, its questions about a row, and the memory's keys for those."""

import copy
import hashlib
import inspect
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any, ClassVar, Self

from translation_pipeline.corpus.fingerprints import Fingerprints
from translation_pipeline.corpus.output.recipe import Values
from translation_pipeline.errors import SettingsError
from translation_pipeline.memory import Candidate, Memory, OutcomeStatus
from translation_pipeline.pipeline.fitting import thinking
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

_CHOSEN = {"template", "style", "instructions", "examples", "reasoning_effort"}


class Stage(ABC):
    """A subclass's docstring describes its asset."""

    name: ClassVar[str]  # in the memory and the report
    key: ClassVar[str]  # its section of the settings
    asset: ClassVar[str]
    title: ClassVar[str]
    counted: ClassVar[tuple[str, ...]] = ("ok", "flagged", "failed")  # what the report counts its outcomes as
    cost: ClassVar[float] = 1  # a guess at its GPU time beside the draft's, by which `max_gpu_minutes` is divided
    translates: ClassVar[bool] = False
    selects: bool = True  # it bears on which candidate is selected
    always_listed: ClassVar[bool] = False  # its asset and its report exist even when it is disabled
    later: Sequence["Stage"] = ()  # the run's stages after it

    def __init__(self, own: StageSettings, settings: Settings, fingerprints: Fingerprints) -> None:
        self.settings = settings
        if own.chat_template and not own.chat_template.is_file():
            raise SettingsError(f"{self.name}.chat_template: there is no file {own.chat_template}.")
        self._named_model = describe_model(self.name, own, settings.output, fingerprints)
        record = ModelRecord(self.name, self._named_model, settings)
        self.fitting = Fitting(own, lambda other: self.with_settings(other).family, record)
        self.take_family()

    def take_family(self) -> None:
        """Again whenever `fitting` has found that the model is of another."""
        self._forget_cached()
        self.own, self.family, self.deployment = self.fitting.own, self.fitting.family, self.fitting.deployment

    def with_settings(self, own: StageSettings) -> Self:
        """The same model, asked in another way."""
        other = copy.copy(self)
        other._forget_cached()
        other.own = own
        other.family = other.make_family()
        return other

    def _forget_cached(self) -> None:
        for name, _ in inspect.getmembers(type(self), lambda member: isinstance(member, cached_property)):
            vars(self).pop(name, None)

    @cached_property
    def identity(self) -> bytes:
        return hashlib.sha256(json.dumps(self.shapes_answers(), sort_keys=True).encode()).digest()

    @property
    def model(self) -> dict[str, str]:
        """What footers and reports say of it."""
        return self._named_model | self.fitting.facts

    @classmethod
    @abstractmethod
    def section(cls, settings: Settings) -> StageSettings | None:
        """Its part of the settings. With None it is disabled."""

    def is_among(self, written: Container[str]) -> bool:
        """Whether a shard that was written with these stages has been through it."""
        return self.name in written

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

    def look_up(self, row: Row, memory: Memory) -> Answers:
        questions = self.questions(row).items()
        return {at: self.find(one, row, memory, not row.texts[at[0]].correction) for at, one in questions}

    def answers(self, row: Row, memory: Memory) -> Answers:
        """Where the memory lacks some, and the output has the stage's result for the row, none is needed."""
        found = self.look_up(row, memory)
        if row.standing and any(one.is_needed and not one.outcome for one in found.values()) and self.is_written(row):
            return {at: one._replace(outcome=None, is_needed=False) for at, one in found.items()}
        return found

    def answered(self, row: Row, answers: Answers) -> Row:
        if not answers:
            return row
        row = row._replace(answers=(*row.answers, *answers.values()))
        if row.standing and not any(one.is_needed or one.outcome for one in answers.values()) and self.is_written(row):
            return self.apply_written(row)
        return self.apply(row, answers)

    def is_written(self, row: Row) -> bool:
        """For a stage whose result is in a row's notes and columns."""
        return False

    def apply_written(self, row: Row) -> Row:
        return row

    def fit_to_corpus(self, source_chars: Callable[[], int]) -> None:  # noqa: B027
        """For a stage whose work is bounded, whatever the corpus's size."""

    @property
    def reads_first_replies(self) -> bool:
        """Whether it can be asked about the first translator's replies while that still works."""
        return False

    def objection(self, answers: Mapping[Question, str]) -> str | None:
        """Why the run should stop, going by its answers about those."""
        return None

    def may_ask_more(self, row: Row, answers: Answers) -> bool:
        """Whether these answers may raise further questions about the row."""
        return False

    def batches(self, row: Row, answers: Answers, missing: Sequence[Place]) -> Iterator[Batch]:
        """Which of the missing answers are asked for together."""
        return (Batch((answers[place],)) for place in missing)

    def first_request(self, batch: Batch) -> Request:
        return self.family.request(batch.answers[0].question)

    def shapes_answers(self) -> dict[str, Any]:
        """It is part of every key in the memory, so its form must stay."""
        own, model = self.own, self.model
        style = None if isinstance(own.style, dict) else own.style  # a role's style is in its questions' keys
        return {
            "model": [model.get("fingerprint", own.model), model.get("lora_fingerprint"), own.revision],
            "prompt": [own.prompt, 1, own.template, own.instructions, style],
            "languages": [self.settings.source_lang, self.settings.target_lang],
            "examples": [[example.source, example.target] for example in own.examples],
            "chat_template": own.chat_template and own.chat_template.read_text("utf-8"),
            "fields": self.family.fields,
        }

    def recipe(self, written: Values | None = None) -> Values:
        """What the user has chosen about its results. A value that is left to the run is taken from `written`."""
        own, written = self.own, written or {}
        named = {key: self.model.get(key) for key in ("model", "fingerprint", "revision", "lora", "lora_fingerprint")}
        prompt = None if "prompt" in own.model_fields_set else written.get("prompt")
        sampling = own.sampling.model_dump(exclude={"max_tokens"}, exclude_defaults=True)
        if not thinking.is_chosen(own) and thinking.without_switch(written.get("sampling", {})) == sampling:
            sampling = written.get("sampling", {})
        template = own.chat_template and hashlib.sha256(own.chat_template.read_bytes()).hexdigest()[:16]
        values = own.model_dump(include=_CHOSEN, exclude_defaults=True) | {
            "sampling": sampling,
            "chat_template": template,
        }
        return {
            key: value for key, value in (named | {"prompt": prompt or self.model["prompt"]} | values).items() if value
        }

    @cached_property
    def shaping(self) -> Values:
        """Its other settings that shape the output. What is written stays valid when they change."""
        return self.own.model_dump(include={"only", "columns"}, exclude_defaults=True)

    def status(self, question: Question, findings: Sequence[Finding]) -> OutcomeStatus:
        return "failed" if any(finding.unusable for finding in findings) else "flagged" if findings else "ok"

    def counted_as(self, question: Question, outcome: Candidate) -> str:
        return outcome.status

    def review_stored(self, question: Question, text: str) -> tuple[Finding, ...]:
        """Today's findings on an answer that an earlier release has stored."""
        return ()

    def find(self, question: Question, row: Row, memory: Memory, is_needed: bool = True) -> Answer:
        key = self.key_of(question)
        return Answer(question, key, *memory.look_up(key, partial(self.review_stored, question), row.since), is_needed)

    def key_of(self, question: Question) -> bytes:
        segment, context = question.segment, question.row
        terms = [[term.source, term.target] for term in segment.terms]
        asked: list[Any] = [segment.text, segment.placeholders, terms, segment.context, question.draft]
        asked += [[context.role, context.earlier, context.draft_before, context.draft_after]] if context else []
        asked += [question.style] if question.style else []
        if segment.shown or segment.within:
            asked.append({"shown": segment.shown, "within": segment.within, "names": []})
        asked += [{"errors": question.errors}] if question.errors else []
        return hashlib.sha256(self.identity + json.dumps(asked).encode()).digest()[:16]
