"""Checks on a reply. Scores against references are in `scores`, which is slow to import."""
# ruff: noqa: F401
# mypy: implicit-reexport

from translation_pipeline.finding import CHECKS, Finding, Severity, muted
from translation_pipeline.quality.checks.loop import repeats_itself
from translation_pipeline.quality.pair import Hypothesis
from translation_pipeline.quality.reviewing import VERSION, review, review_unit, review_whole
from translation_pipeline.quality.rows.language_bound import language_bound
from translation_pipeline.quality.rows.repeat import is_another_text, repeated_neighbour
from translation_pipeline.quality.weighing import score_clears, weighed
from translation_pipeline.quality.wrappers import unwrap
