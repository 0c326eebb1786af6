"""What one stage made of one segment."""

from dataclasses import dataclass
from typing import Literal

from translation_pipeline.quality import Finding

MAX_TRIES = 3
NO_RUN = ""  # in the place of a run's id: any run may ask again
PIECEWISE = "piecewise"  # the finding that repair itself gives, which no check can see in the text
OutcomeStatus = Literal["ok", "flagged", "failed", "reverted"]


@dataclass(frozen=True, slots=True)
class Outcome:
    status: OutcomeStatus
    text: str | None  # None when it failed, or when the earlier translation stands
    findings: tuple[Finding, ...] = ()
    tries: int = 1  # the runs that have asked for it
    checks_version: int = 0
    run: str = NO_RUN  # the last of them

    @property
    def may_be_retried(self) -> bool:
        return self.is_worth_retrying and self.tries < MAX_TRIES

    @property
    def is_worth_retrying(self) -> bool:
        """A refinement that the server refused says nothing of the model."""
        return self.status == "failed" or (self.status == "reverted" and self.findings[0].check == "server")
