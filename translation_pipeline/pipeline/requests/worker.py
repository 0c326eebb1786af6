"""What turns a stage's questions into answers, through its server."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from translation_pipeline.memory import Candidate, Memory
from translation_pipeline.pipeline.rows.row import Answer, Place, Row
from translation_pipeline.prompts import Question, Reply, Request
from translation_pipeline.text import Blocks, Segment

# With True the request goes ahead of the queue. It raises RefusedError if this request alone cannot be answered.
Ask = Callable[[Request, bool], Awaitable[Reply]]


class Followed(NamedTuple):
    """A segment whose translation a later request is shown."""

    text: int
    segment: Segment
    key: bytes
    written: str | None = None  # its translation, if that is in the output
    is_awaited: bool = True  # otherwise it is shown only if it comes before a slot would be idle

    def translation(self, memory: Memory) -> str | None:
        if self.written or not (stored := memory.get(self.key)):
            return self.written
        return stored.text if self.is_awaited or stored.status == "ok" else None


class Batch(NamedTuple):
    """Questions that share a request, if the model can answer them together."""

    answers: tuple[Answer, ...]
    blocks: Blocks | None = None  # how their segments stand in the text
    follows: tuple[Followed, ...] = ()
    after: tuple[bytes, ...] = ()  # further keys whose replies it waits for
    translated: tuple[tuple[str, str], ...] = ()  # of `follows`, once they are known
    awaited_by: int = 0
    depth: int = 0  # the requests of its text that go before it

    @property
    def questions(self) -> list[Question]:
        return [
            replace(one.question, translated=self.translated, awaited_by=self.awaited_by)
            if self.translated or self.awaited_by
            else one.question
            for one in self.answers
        ]

    def with_translations(self, memory: Memory) -> "Batch":
        if not self.follows:
            return self
        known = [(one, text) for one in self.follows if (text := one.translation(memory))]
        texts = ([(one.segment, text) for one, text in own] for _, own in groupby(known, lambda pair: pair[0].text))
        return self._replace(translated=tuple(turn for pairs in texts for turn in self.as_turn(pairs)))

    @staticmethod
    def as_turn(pairs: Sequence[tuple[Segment, str]]) -> list[tuple[str, str]]:
        """One text's segments and their translations, if it has any."""
        sides = "\n".join(one.readable() for one, _ in pairs), "\n".join(one.readable(text) for one, text in pairs)
        return [sides] if pairs else []


class Worker(ABC):
    @abstractmethod
    async def answer(self, question: Question, urgent: bool = False) -> Candidate:
        """The best attempt. A refusal is an attempt too."""

    async def answer_batch(self, batch: Batch, urgent: bool = False) -> list[Candidate]:
        return [await self.answer(question, urgent) for question in batch.questions]

    def close(self) -> None:  # noqa: B027
        """Within its event loop."""


def missing_places(
    row: Row, answers: Mapping[Place, Answer], memory: Memory, is_under_way: Callable[[bytes], bool]
) -> list[Place]:
    """What must be asked for, with one place for each key: the first in the order of reading."""
    places = [place for place, one in answers.items() if one.is_needed and memory.must_ask(one.outcome)]
    if len(places) > 1 and len(row.texts) > 1:
        order = {index: rank for rank, index in enumerate(row.shape.preceding)}
        places.sort(key=lambda place: order[place[0]])
    firsts = {answers[place].key: place for place in reversed(places)}
    return [place for place in places if firsts[answers[place].key] == place and not is_under_way(answers[place].key)]
