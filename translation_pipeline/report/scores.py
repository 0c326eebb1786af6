"""The scores of the whole corpus, from the shards' footers."""

from collections.abc import Iterable

from pydantic import Field

from translation_pipeline.corpus.output.scores import ScoreSummary, score_columns
from translation_pipeline.corpus.output.shards import Footer
from translation_pipeline.intervals import Interval, SampleCounts, wilson_interval
from translation_pipeline.settings import Settings
from translation_pipeline.units import counted


class ScoresReport(ScoreSummary):
    column: str
    top: int
    counted: SampleCounts | None = Field(None, exclude=True)  # `meaning` has it
    mean: float | None = None
    estimate: Interval | None = None  # of the share that would be doubted, where only a sample was scored

    def __str__(self) -> str:
        said = [f"{counted(self.rows, 'row')} with a score."]
        if self.mean is not None:
            said += [f"The mean is {self.mean:.3g} of {self.top}; {self.doubted:,} flagged for it."]
        if self.unanswered:
            said += [f"{counted(self.unanswered, 'further row')} flagged because the model gave no usable answer."]
        return " ".join(said)


def scores_reports(footers: Iterable[Footer], settings: Settings) -> dict[str, ScoresReport]:
    """By the settings' section."""
    reports = {name: ScoresReport(column=one.name, top=one.top) for name, one in score_columns(settings).items()}
    for footer in sorted(footers, key=lambda footer: footer.source):
        for name in reports.keys() & footer.scores.keys():
            reports[name].merge(footer.scores[name])
    for name, report in reports.items():
        if report.rows:
            report.mean = report.total / report.rows
            is_sample = (getattr(settings, name).share or 1) < 1
            report.estimate = wilson_interval(report.doubted, report.rows) if is_sample else None
    return reports
