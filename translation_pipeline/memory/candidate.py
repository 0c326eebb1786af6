"""One translation of one segment: as a reply, in the memory, in the output or from the user."""

from typing import Literal, NamedTuple

from translation_pipeline.errors import RefusedError
from translation_pipeline.quality import Finding, Severity
from translation_pipeline.quality.verdict import NamedError
from translation_pipeline.text import Segment

MAX_TRIES = 3
NO_RUN = ""  # in the place of a run's id: any run may ask again
PIECEWISE = "piecewise"  # the finding that repair itself gives, which no check can see in the text
OutcomeStatus = Literal["ok", "flagged", "failed", "reverted"]


class Candidate(NamedTuple):
    """A score or a verdict is asked for and stored in the same way. Its text is JSON."""

    text: str | None  # None if it is pending, or was stored as unusable
    findings: tuple[Finding, ...] = ()
    origin: str = ""  # a stage's name, or who else made it
    source: Segment = Segment("")
    notes: tuple[Finding, ...] = ()  # of a reply: those that ask for no repair, and join its findings when it is stored
    # Once it is stored:
    status: OutcomeStatus = "ok"
    tries: int = 1  # the runs that have asked for it
    checks_version: int = 0
    run: str = NO_RUN  # the last of them
    # In its row:
    score: float | None = None
    is_scored: bool = False
    is_pending: bool = False  # it, or its score, has not been asked for yet
    is_written: bool = False  # it is from the output
    errors: tuple[NamedError, ...] | None = None  # that a judge found in it before any refinement; None if not judged

    @classmethod
    def refused(cls, error: RefusedError) -> "Candidate":
        return cls("", (Finding("server", str(error), Severity.FAIL),))

    @property
    def reply(self) -> str:
        return self.text or ""

    @property
    def expected_text(self) -> str | None:
        """While it is pending, its source tells how long it will be."""
        return self.source.text if self.text is None and self.is_pending else self.text

    @property
    def faults(self) -> int:
        """Its findings, but for the doubts that are cleared."""
        return sum(bool(finding.severity) for finding in self.findings) if self.findings else 0

    @property
    def is_doubted(self) -> bool:
        """A pending one may turn out so."""
        return self.is_pending or self.faults > 0

    @property
    def unusable(self) -> bool:
        return any(finding.unusable for finding in self.findings)

    @property
    def is_worth_retrying(self) -> bool:
        """A refinement that the server refused says nothing of the model."""
        return self.status == "failed" or (self.status == "reverted" and self.findings[0].check == "server")

    @property
    def may_be_retried(self) -> bool:
        return self.is_worth_retrying and self.tries < MAX_TRIES

    def has(self, check: str) -> bool:
        return any(finding.check == check for finding in self.findings)

    def or_better(self, other: "Candidate | None") -> "Candidate":
        """Of two replies to one question. An error is worse than any number of doubts."""
        return min(
            self, other or self, key=lambda one: (max([0, *(own.severity for own in one.findings)]), len(one.findings))
        )
