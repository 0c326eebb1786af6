"""What turns a stage's questions into answers, through its server."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass

from translation_pipeline.errors import RefusedError
from translation_pipeline.pipeline.rows.row import Lookup
from translation_pipeline.prompts import Question, Reply, Request
from translation_pipeline.quality import Finding, Severity

# With True the request goes ahead of the queue. It raises RefusedError if this request alone cannot be answered.
Ask = Callable[[Request, bool], Awaitable[Reply]]


@dataclass(frozen=True, slots=True)
class Attempt:
    text: str
    findings: tuple[Finding, ...] = ()

    @classmethod
    def refused(cls, error: RefusedError) -> "Attempt":
        return cls("", (Finding("server", str(error), Severity.FAIL),))

    @property
    def unusable(self) -> bool:
        return any(finding.unusable for finding in self.findings)

    def has(self, check: str) -> bool:
        return any(finding.check == check for finding in self.findings)

    def or_better(self, other: "Attempt | None") -> "Attempt":
        better = other and (other.unusable, len(other.findings)) < (self.unusable, len(self.findings))
        return other if other and better else self


class Worker(ABC):
    @abstractmethod
    async def answer(self, question: Question, urgent: bool = False) -> Attempt:
        """The best attempt. A refusal is an attempt too."""

    def batches(self, missing: list[Lookup]) -> Iterator[list[Lookup]]:
        """Which of one row's questions are answered together."""
        return ([lookup] for lookup in missing)

    async def answer_batch(self, batch: list[Lookup]) -> list[Attempt]:
        return [await self.answer(lookup.question) for lookup in batch]
