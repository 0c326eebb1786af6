"""Ways to score how much of a segment's meaning its translation has. `score.scorer` chooses from this table."""

from translation_pipeline.pipeline.scorers.scorer import Score, Scorer
from translation_pipeline.pipeline.scorers.similarity import Similarity

SCORERS: dict[str, type[Scorer]] = {"similarity": Similarity}

__all__ = ["SCORERS", "Score", "Scorer"]
