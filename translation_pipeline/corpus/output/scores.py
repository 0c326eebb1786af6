"""The output's score columns, and the summary of one that a shard's footer keeps."""

from dataclasses import dataclass

import pyarrow as pa
from pydantic import BaseModel, Field

from translation_pipeline.intervals import SampleCounts
from translation_pipeline.settings import Settings

BINS, LOWEST_KEPT = 20, 5


@dataclass(frozen=True)
class ScoreColumn:
    name: str
    top: int  # the best score; the worst is 0
    check: str  # how the note on a low score begins
    meaning: str


SCORE_COLUMNS = {  # by the settings' section
    "score": ScoreColumn("translation_score", 1, "meaning", "The lowest score of the row's segments, from 0 to 1."),
    "judge": ScoreColumn("translation_judge_score", 100, "judge", "The judge's, from 0 to 100. Null where not judged."),
}


def score_columns(settings: Settings) -> dict[str, ScoreColumn]:
    return {section: column for section, column in SCORE_COLUMNS.items() if getattr(settings, section, None)}


def score_fields(settings: Settings) -> list[tuple[str, pa.DataType]]:
    return [(column.name, pa.float64()) for column in score_columns(settings).values()]


class LowRow(BaseModel):
    score: float
    shard: str
    row: int
    notes: list[str]
    source: str  # its beginning, like the next
    translation: str


class ScoreSummary(BaseModel):
    rows: int = 0  # that have a score
    total: float = 0
    doubted: int = 0  # those of them that the stage flags
    unanswered: int = 0  # rows for which a score was asked in vain
    histogram: list[int] = Field(default_factory=lambda: [0] * BINS)  # in equal steps from 0 to the top
    lowest: list[LowRow] = []
    counted: SampleCounts | None = None

    @property
    def sample(self) -> SampleCounts:
        """An earlier release did not leave out the rows that other checks flag."""
        return self.counted or SampleCounts(self.rows, self.doubted, self.rows - self.doubted)

    def count(self, score: float | None, top: int, is_doubted: bool) -> None:
        if score is None:
            self.unanswered += is_doubted
            return
        self.rows += 1
        self.total += score
        self.doubted += is_doubted
        self.histogram[min(max(int(round(score * BINS / top, 6)), 0), BINS - 1)] += 1

    def is_among_lowest(self, score: float) -> bool:
        return len(self.lowest) < LOWEST_KEPT or score < self.lowest[-1].score

    def keep_lowest(self, *rows: LowRow) -> None:
        self.lowest = sorted([*self.lowest, *rows], key=lambda row: row.score)[:LOWEST_KEPT]

    def merge(self, other: "ScoreSummary") -> None:
        self.rows += other.rows
        self.total += other.total
        self.doubted += other.doubted
        self.unanswered += other.unanswered
        self.histogram = [sum(pair) for pair in zip(self.histogram, other.histogram, strict=True)]
        self.keep_lowest(*other.lowest)
