"""Checks on a reply. Scores against references are in `scores`, which is slow to import."""

from translation_pipeline.quality.checks.loop import repeats_itself
from translation_pipeline.quality.checks.tokens import lost_tokens
from translation_pipeline.quality.clearing import score_clears
from translation_pipeline.quality.finding import Finding, Severity
from translation_pipeline.quality.pair import Candidate
from translation_pipeline.quality.reviewing import VERSION, review, review_refinement
from translation_pipeline.quality.rows.arguments import translated_arguments
from translation_pipeline.quality.rows.choices import equal_choices
from translation_pipeline.quality.rows.language_bound import language_bound
from translation_pipeline.quality.rows.repeat import repeated_neighbour
from translation_pipeline.quality.wrappers import unwrap

__all__ = [
    "VERSION",
    "Candidate",
    "Finding",
    "Severity",
    "equal_choices",
    "language_bound",
    "lost_tokens",
    "repeated_neighbour",
    "repeats_itself",
    "review",
    "review_refinement",
    "score_clears",
    "translated_arguments",
    "unwrap",
]
