"""How far a stage has come. The corpus streams, so the total is an estimate until all of it has been read."""

import time
from dataclasses import dataclass
from datetime import timedelta

from translation_pipeline.stages.figures import StageFigures


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int
    total: int
    is_estimate: bool
    segments_per_second: float
    tokens_per_second: float

    @classmethod
    def of(cls, stage: str, figures: StageFigures, rows: int) -> "Progress":
        done = figures.outcomes.total()
        seconds = time.monotonic() - figures.first_request if figures.first_request else float("inf")
        total = max(figures.asked, round(figures.asked * rows / max(figures.rows_read, 1)))
        return cls(stage, done, total, figures.rows_read < rows, done / seconds, figures.generation_tokens / seconds)

    @property
    def pace(self) -> str:
        if not self.segments_per_second:
            return f"{self.tokens_per_second:,.0f} tokens/s"
        left = timedelta(seconds=round((self.total - self.done) / self.segments_per_second))
        return f"{self.segments_per_second:,.1f} segments/s, {self.tokens_per_second:,.0f} tokens/s, {left} left"

    def __str__(self) -> str:
        return f"{self.stage}: {self.done:,} of {'about ' * self.is_estimate}{self.total:,} segments; {self.pace}"
