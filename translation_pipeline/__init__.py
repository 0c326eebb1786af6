"""Translate corpora in batches on a borrowed GPU."""

from translation_pipeline.api import check, run, translate

__all__ = ["check", "run", "translate"]
