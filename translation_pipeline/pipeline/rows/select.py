"""Every translation is a candidate, whoever made it. `select` alone chooses among them."""

from collections.abc import Sequence
from typing import NamedTuple

from translation_pipeline.quality import Finding
from translation_pipeline.quality.verdict import NamedError
from translation_pipeline.text import Segment

CORRECTION, EXISTING = "correction", "existing"  # the origins besides the stages


class Candidate(NamedTuple):
    origin: str
    source: Segment
    text: str | None  # None if it failed, or is pending
    findings: tuple[Finding, ...] = ()
    score: float | None = None
    is_scored: bool = False
    is_pending: bool = False  # it, or its score, has not been asked for yet
    is_written: bool = False  # it is from the output
    errors: tuple[NamedError, ...] | None = None  # that a judge found in it before any refinement; None if not judged

    @property
    def faults(self) -> int:
        """Its findings, but for the doubts that are cleared."""
        return sum(bool(finding.severity) for finding in self.findings) if self.findings else 0

    @property
    def expected_text(self) -> str | None:
        """While it is pending, its source tells how long it will be."""
        return self.source.text if self.text is None and self.is_pending else self.text

    @property
    def is_doubted(self) -> bool:
        """A pending one may turn out so."""
        return self.is_pending or self.faults > 0


def select(candidates: Sequence[Candidate]) -> Candidate:
    """A person's; or the usable one with the fewest faults, then the better score, then the later. Else the first."""
    if len(candidates) == 1:
        return candidates[0]
    usable: dict[str, Candidate] = {}
    for candidate in candidates:
        if candidate.origin == CORRECTION:
            return candidate
        if candidate.text is not None:
            # A stage that returns a text unchanged has removed none of its findings.
            usable.setdefault(candidate.text, candidate)
    return min(reversed(usable.values()), key=lambda one: (one.faults, -(one.score or 0)), default=candidates[0])
