"""Checks on a reply. Scores against references are in `scores`, which is slow to import."""

from translation_pipeline.quality.candidate import Candidate, Finding

__all__ = ["VERSION", "Candidate", "Finding", "repeats_itself", "review", "review_refinement", "unwrap"]
VERSION = 1


def review(candidate: Candidate) -> tuple[Finding, ...]:
    if not candidate.finished:
        return (Finding("cut_off", "the server stopped the reply", True),)
    if not candidate.text.strip():
        return (Finding("empty", "no text", True),)
    if any(candidate.text.count(mark) != 1 for mark in candidate.segment.placeholders):
        return (Finding("spans", "lost or doubled", True),)
    return ()


def unwrap(candidate: Candidate) -> str | None:
    return None


def review_refinement(candidate: Candidate, draft: str) -> tuple[Finding, ...]:
    return review(candidate)


def repeats_itself(text: str) -> bool:
    return False
