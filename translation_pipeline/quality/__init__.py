"""Checks on a reply. Scores against references are in `scores`, which is slow to import."""

from translation_pipeline.quality.checks.loop import repeats_itself
from translation_pipeline.quality.finding import Finding, Severity
from translation_pipeline.quality.pair import Candidate
from translation_pipeline.quality.reviewing import VERSION, review, review_refinement
from translation_pipeline.quality.wrappers import unwrap

__all__ = ["VERSION", "Candidate", "Finding", "Severity", "repeats_itself", "review", "review_refinement", "unwrap"]
