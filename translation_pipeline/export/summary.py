"""Which rows an export keeps, and the count of those that it kept and left out."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from pydantic import BaseModel, Field, computed_field

from translation_pipeline.corpus.corrections import CHECK
from translation_pipeline.corpus.output import notes
from translation_pipeline.corpus.output.lengths import Band, Lengths, bands, length_warning
from translation_pipeline.corpus.output.scores import SCORE_COLUMNS
from translation_pipeline.corpus.output.shards import DRAFT_SUFFIX, NOTES_COLUMN, STATUS_COLUMN
from translation_pipeline.pipeline.scan.finished import FinishedShard
from translation_pipeline.report.meaning import Meaning
from translation_pipeline.report.model import ExistingReport

_SCORE = SCORE_COLUMNS["score"].name


@dataclass(frozen=True)
class Wanted:
    """The rows to export."""

    statuses: tuple[str, ...] = ("ok",)
    min_score: float | None = None
    allows_unfit: bool = False

    def __str__(self) -> str:
        score = "" if self.min_score is None else f" with a score of {self.min_score:g} or higher"
        return " or ".join(self.statuses) + score

    def has_status(self, rows: pa.RecordBatch) -> pa.Array:
        return pc.is_in(rows.column(STATUS_COLUMN), pa.array(self.statuses))

    def among(self, rows: pa.RecordBatch) -> pa.Array:
        if self.min_score is None:
            return self.has_status(rows)
        return pc.and_(self.has_status(rows), pc.greater_equal(rows.column(_SCORE), self.min_score).fill_null(False))


class Source(BaseModel):
    name: str
    revision: str | None = None  # of a dataset on the Hub
    path: str = ""


class Summary(BaseModel):
    """What an export holds, and what it left out."""

    folder: str
    splits: Counter[str] = Field(default_factory=Counter)  # rows, also of a split that has none left
    source: Source
    pairs: str | None = None  # then `splits` counts examples
    texts_without_pair: int = 0
    llama_factory: list[str] = []  # the names in dataset_info.json
    llama_factory_obstacle: str | None = None  # why there is no such file
    rows_kept: int = 0
    existing: ExistingReport | None = None
    disagreeing_calls: int = 0  # rows whose tool call quotes the chat in the source language
    lengths: Lengths = Field(default_factory=Lengths, exclude=True)
    meaning: Meaning
    flagged_kept: int = 0
    refined: int = 0  # rows that a second model has changed
    corrected: int = 0  # rows that a person has corrected or approved
    dropped_by_correction: int = 0
    rows_without_text: int = 0  # kept, though a translated column is null or empty, as in the source
    dropped: Counter[str] = Field(default_factory=Counter)  # rows by status
    dropped_by_reason: Counter[str] = Field(default_factory=Counter)
    min_score: float | None = None
    below_min_score: int = 0  # rows dropped besides those
    configs: dict[str, Counter[str]] = {}  # rows by subset and split
    untranslated_columns: list[str] = []  # the paths of prose in the source language, which only --pairs allows
    default_config: str = "default"
    offset_fields: list[str] = []  # that are computed anew
    shards_left_out: list[str]  # as not up to date
    files_left_out: dict[str, str] = {}  # every such input file, and why
    licence: str | None
    licence_files: list[str]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def by_length(self) -> list[Band]:
        return bands([self.lengths])

    @computed_field  # type: ignore[prop-decorator]
    @property
    def length_warning(self) -> str | None:
        return length_warning(self.by_length)


def which_kept(one: FinishedShard, rows: pa.RecordBatch, wanted: Wanted, summary: Summary) -> pa.Array:
    has_status, is_kept = wanted.has_status(rows), wanted.among(rows)
    summary.lengths.count(rows, one.footer.columns, rows.column(STATUS_COLUMN), is_kept)
    summary.rows_kept += is_kept.true_count
    summary.rows_without_text += _count_blank(rows.select(list(one.footer.columns.values())).filter(is_kept))
    summary.below_min_score += has_status.true_count - is_kept.true_count
    for row in rows.select([STATUS_COLUMN, NOTES_COLUMN]).filter(pc.invert(has_status)).to_pylist():
        summary.dropped[row[STATUS_COLUMN]] += 1
        checks = notes.checks_of(row[NOTES_COLUMN])
        summary.dropped_by_reason.update(checks)
        summary.dropped_by_correction += row[STATUS_COLUMN] == "skipped" and CHECK in checks
    for own in rows.column(NOTES_COLUMN).filter(is_kept).to_pylist():
        checks = notes.checks_of(own)
        summary.corrected += CHECK in checks
        summary.disagreeing_calls += "tool_call" in checks
        if existing := summary.existing:
            existing.mended += bool(reasons := notes.mended_for(own))
            existing.kept += not reasons and CHECK not in checks
            existing.mended_by_reason = Counter(existing.mended_by_reason) + Counter(reasons)
    summary.flagged_kept += rows.column(STATUS_COLUMN).filter(is_kept).to_pylist().count("flagged")
    summary.refined += _count_refined(rows.filter(is_kept), one.footer.columns.values())
    return is_kept


def _count_refined(rows: pa.RecordBatch, names: Iterable[str]) -> int:
    """Where a person has corrected a row, the difference from its draft may be theirs."""
    changed = set[int]()
    for name in (name for name in names if name + DRAFT_SUFFIX in rows.schema.names):
        pairs = zip(rows.column(name).to_pylist(), rows.column(name + DRAFT_SUFFIX).to_pylist(), strict=True)
        changed.update(at for at, (final, draft) in enumerate(pairs) if final != draft)
    return sum(CHECK not in notes.checks_of(rows.column(NOTES_COLUMN)[at].as_py()) for at in changed)


def _count_blank(rows: pa.RecordBatch) -> int:
    return sum(not all(row) for row in zip(*(column.to_pylist() for column in rows.columns), strict=True))
