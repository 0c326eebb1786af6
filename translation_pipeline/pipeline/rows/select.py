"""Chooses among the translations that the stages have made of one segment."""

from collections.abc import Sequence

from translation_pipeline.memory import Outcome


def select(candidates: Sequence[Outcome]) -> Outcome:
    """The usable one with the fewest findings, then the better score, then the later stage's. Else the first."""
    usable: dict[str, Outcome] = {}
    for candidate in candidates:
        if candidate.text is not None:
            # A stage that returns a text unchanged has removed none of its findings.
            usable.setdefault(candidate.text, candidate)
    return min(reversed(usable.values()), key=lambda one: (len(one.findings), -(one.score or 0)), default=candidates[0])
