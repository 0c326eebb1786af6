"""Which doubts the comparison of sentence vectors can clear."""

from translation_pipeline.quality.finding import Check, Finding

MEANING = Check("meaning", "The meaning differs from the source's.", doubts="the ")  # "not scored" is no doubt
# Vectors show what is missing or added. They are alike for a text and its copy, and for a question and its answer.
# At these limits, about 1 in 100 paragraphs that are cut short or lack a sentence is cleared too.
_LEAST_SCORES = {"length": 0.7, "cut_off": 0.8}


def score_clears(finding: Finding, score: float) -> bool:
    """Whether a segment's score, from 0 to 1, shows that this finding on it is a false alarm."""
    return finding.is_doubt and finding.check in _LEAST_SCORES and score >= _LEAST_SCORES[finding.check]
