"""What every model family has."""

import re
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from translation_pipeline import languages
from translation_pipeline.errors import SettingsError
from translation_pipeline.prompts.exchange import Message, Reply, Request
from translation_pipeline.prompts.thoughts import Thoughts
from translation_pipeline.settings import StageSettings
from translation_pipeline.text import Segment

OPTIONAL_SETTINGS = (
    "template",
    "style",
    "instructions",
    "examples",
    "context_chars",
    "chat_template",
    "pack",
    "inline",
    "row_context",
)
_RETRY_TEMPERATURE = 0.4
# Only chooses wording, so it need not be exact. The second dollar of "$5 and $6" closes nothing.
_MATH = re.compile(r"\$[^$\n]+\$(?!\d)|\$\$|\\[(\[]")
_MOST_STOPS = 4  # that vLLM and OpenAI take in a request


@dataclass(frozen=True, slots=True)
class RowContext:
    role: str | None = None  # of the text: its speaker, or its column
    earlier: tuple[tuple[str, str], ...] = ()  # the role and one line of prose for each text before it
    draft_before: str = ""  # for a refiner, like the next
    draft_after: str = ""


_NO_CONTEXT = RowContext()


@dataclass(frozen=True, slots=True)
class Question:
    segment: Segment
    draft: str | None = None  # given to a refiner
    room: int = 1  # multiplies the token budget
    again: bool = False  # the first reply was bad, so ask differently
    row: RowContext | None = None
    style: str | None = None  # of its role, where styles differ by role
    translated: tuple[tuple[str, str], ...] = ()  # the texts that it follows, in order: each source and its translation
    awaited_by: int = 0  # characters of the texts that are sent only after its reply
    findings: tuple[str, ...] = ()  # on the draft; they follow from it, so the memory's key leaves them out
    errors: tuple[str, ...] = ()  # that a judge found in the draft


class Family(ABC):
    segment_chars: ClassVar[int] = 1200
    single_sentences: ClassVar[bool] = False
    context_chars: ClassVar[int] = 0
    row_context_chars: ClassVar[int] = 300  # the same, with `row_context`
    placeholder: ClassVar[str] = "[{}]"
    takes: ClassVar[frozenset[str]] = frozenset()  # the optional settings that it has a place for
    takes_terms: ClassVar[bool] = False  # otherwise the glossary's terms are masked
    refines: ClassVar[bool] = False
    chats: ClassVar[bool] = True  # otherwise it continues a text
    embeds: ClassVar[bool] = False  # it gives vectors, and no text
    vllm_flags: ClassVar[tuple[str, ...]] = ()
    chat_route_since: ClassVar[tuple[int, ...]] = ()  # the first vLLM whose chat route passes its messages on whole

    def __init__(
        self, name: str, stage: StageSettings, source_lang: str, target_lang: str, refining: bool = False
    ) -> None:
        self.name = name  # the stage's
        self.stage = stage
        self.refining = refining
        self.source_lang, self.target_lang = source_lang, target_lang
        self.source_name, self.target_name = languages.name(source_lang), languages.name(target_lang)
        self.pack = ("pack" in self.takes and "row") if stage.pack is None else stage.pack
        self.shows_inline = "inline" in self.takes and stage.inline != "masked"
        self.fields = stage.sampling.request_fields()
        for key in OPTIONAL_SETTINGS:
            if getattr(stage, key) not in (None, False, "", [], {}, "masked") and key not in self.takes:
                raise SettingsError(f"{name}.{key}: the {stage.prompt} prompt has no place for it.")
        if refining and not self.refines:
            raise SettingsError(f"{name}.prompt: {stage.prompt} follows no instructions, so it cannot refine.")
        self.prepare()

    def prepare(self) -> None:  # noqa: B027
        """Refuses what the family cannot do, and adds its own request fields."""

    @abstractmethod
    def prompt(self, question: Question) -> str | list[Message]: ...

    def request(self, question: Question) -> Request:
        fields: dict[str, Any] = self.fields
        if question.again:
            fields = fields | {"temperature": max(fields["temperature"], _RETRY_TEMPERATURE)}
            fields["seed"] = fields.get("seed", 0) + 1
        if stops := [*self.own_stops(question), *self.stage.sampling.stops]:
            fields = fields | {"stop": stops[:_MOST_STOPS]}
        budget = self.stage.sampling.max_tokens or self.token_budget(question.segment)
        prompt, tokens = self.prompt(question), budget * question.room
        return Request(prompt, tokens, fields, awaited_by=question.awaited_by, segment=question.segment)

    def own_stops(self, question: Question) -> list[str]:
        return []

    def style(self, question: Question) -> str | None:
        return self.stage.style if isinstance(self.stage.style, str) else question.style

    def shows_math(self, question: Question) -> bool:
        return self.shows_inline and bool(_MATH.search(question.segment.text))

    def shows_code(self, question: Question) -> bool:
        return self.shows_inline and "`" in question.segment.text

    def context(self, question: Question) -> tuple[RowContext, str]:
        """What to show of its row and of the source before it, beside what `translated` shows."""
        if (row := question.row) and (question.translated or not (row.earlier or self.stage.row_context)):
            row = replace(row, role=None, earlier=())
        return row or _NO_CONTEXT, question.segment.context

    def can_send(self, pack: Segment) -> bool:
        """Only a pack has line breaks, after which its text might pass for a part of the prompt."""
        return True

    def token_budget(self, segment: Segment) -> int:
        # A token for each byte: four times what llm-jp needs, and about enough for a tokenizer with no Japanese.
        return len(segment.text.encode()) + 48

    def translation(self, reply: Reply, source: str) -> str:
        """The user's stop strings are applied here too, since not all of them may fit into a request."""
        thoughts = Thoughts(source, self.source_lang, self.target_lang)
        text = thoughts.removed_from(self.answer(reply.text), reply.finished)
        for stop in self.stage.sampling.stops:
            text = text.partition(stop)[0]
        return text.strip()

    def answer(self, reply: str) -> str:
        """The part of a reply that the family's own format marks as the answer."""
        return reply
