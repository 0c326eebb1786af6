"""Checks on a reply. Scores against references are in `scores`, which is slow to import."""

from translation_pipeline.quality.checks.loop import repeats_itself
from translation_pipeline.quality.finding import Finding, Severity
from translation_pipeline.quality.language_bound import language_bound
from translation_pipeline.quality.pair import Candidate
from translation_pipeline.quality.reviewing import VERSION, review, review_refinement
from translation_pipeline.quality.rows import equal_choices, repeated_neighbour, translated_arguments
from translation_pipeline.quality.wrappers import unwrap

__all__ = [
    "VERSION",
    "Candidate",
    "Finding",
    "Severity",
    "equal_choices",
    "language_bound",
    "repeated_neighbour",
    "repeats_itself",
    "review",
    "review_refinement",
    "translated_arguments",
    "unwrap",
]
