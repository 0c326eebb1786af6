"""Which doubts stand. An error always does."""

from collections.abc import Iterable, Sequence

from translation_pipeline.finding import Finding

# Vectors show what is missing or added. They are alike for a text and its copy, and for a question and its answer.
# At these limits, about 1 in 100 paragraphs that are cut short or lack a sentence is cleared too.
_LEAST_SCORES = {"length": 0.7, "cut_off": 0.8}
# Good translations have a doubt in 1 to 3 of 100 paragraphs, so a long row seldom has none.
_MOST_IN_DOUBT = 0.15
_LONG_ROW_SEGMENTS, _LONG_ROW_CHARS = 10, 1000


def score_clears(finding: Finding, score: float) -> bool:
    """Whether a segment's score, from 0 to 1, shows that this finding on it is a false alarm."""
    return finding.kind == "doubt" and finding.check in _LEAST_SCORES and score >= _LEAST_SCORES[finding.check]


def weighed(findings: Sequence[Finding], segments: Iterable[tuple[str, Sequence[Finding]]]) -> Sequence[Finding]:
    """A row's findings, in order. In a long row, doubts about a small share of its segments become notes.

    `segments` has each one's source and findings. A doubt that none of them has is about all of the row.
    """
    if not (doubts := {one for one in findings if one.kind == "doubt"}):
        return findings
    parts = [(len(source), doubts.intersection(own)) for source, own in segments]
    doubted, total = [size for size, own in parts if own], sum(size for size, _ in parts)
    is_long = len(parts) >= _LONG_ROW_SEGMENTS and total >= _LONG_ROW_CHARS
    if not is_long or max(sum(doubted) / total, len(doubted) / len(parts)) > _MOST_IN_DOUBT:
        return findings
    placed = {one for _, own in parts for one in own}
    return [one.cleared("its small share of the row") if one in placed else one for one in findings]
