"""Every translation is a candidate, whoever made it. `select` alone chooses among them."""

from collections.abc import Sequence

from translation_pipeline.memory import Candidate

CORRECTION, EXISTING = "correction", "existing"  # the origins besides the stages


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
