"""Scores one column's translations against references."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from pydantic import BaseModel

from translation_pipeline.corpus.corrections import CHECK
from translation_pipeline.corpus.fields.paths import FieldSelector, top_column
from translation_pipeline.corpus.output.notes import checks_of
from translation_pipeline.corpus.output.shards import (
    NOTES_COLUMN,
    STATUS_COLUMN,
    added_columns,
    draft_column,
    translation_column,
)
from translation_pipeline.errors import SettingsError, ShardError, UnfinishedError
from translation_pipeline.inspection.references import (
    References,
    as_line,
    column_lines,
    file_lines,
    references_at,
    require_column,
)
from translation_pipeline.inspection.trial import Trial, last_trial, uncorrected
from translation_pipeline.pipeline.rows.assembly import TranslatedRow
from translation_pipeline.pipeline.scan.finished import FinishedShard, finished_shards
from translation_pipeline.quality.scores import Score, score
from translation_pipeline.settings import Settings, choose


@dataclass(frozen=True)
class Exam:
    references: References
    column: str | None
    skip_failed: bool
    most_rows: int
    partial: bool
    trial: bool = False


class Evaluation(BaseModel):
    column: str
    rows: int  # in the shards that are up to date, or in the trial
    rows_read: int
    rows_scored: int
    rows_failed: int
    rows_without_text: int  # a blank source or reference
    rows_corrected: int = 0  # left out, since no model's translation of them is known
    failed_rows_count_as: str  # "empty" or "skipped"
    shards_left_out: list[str]
    scores: list[Score]
    trial: str | None = None  # the id of the run, if it is a trial that was scored


class ScoredRow(NamedTuple):
    reference: str | None
    status: str | None
    source: str | None
    draft: str | None
    final: str | None

    @classmethod
    def of(cls, row: TranslatedRow, reference: str | None, path: str, settings: Settings) -> "ScoredRow":
        column = top_column(path, row.cells) or path
        selector, cell = FieldSelector(column, [path], settings.keep), row.cells[column]
        source, draft, final = (as_line(value, selector) for value in (cell.source, cell.draft, cell.final))
        # A row that could not be read has no source here, and has failed all the same.
        return cls(reference, row.status, None if row.status == "failed" and not source else source, draft, final)

    @property
    def has_text(self) -> bool:
        return bool(self.reference) and self.source != "" and self.status != "skipped"


def evaluate(settings: Settings, exam: Exam) -> Evaluation:
    path = scored_path(settings, exam.column)
    if exam.trial:
        return _of_trial(last_trial(settings), path, settings, exam)
    try:
        finished, left_out = finished_shards(settings, exam.partial)
    except ShardError as unfinished:
        # A random sample stands for the corpus. The first rows do not, so those are scored only when asked for.
        try:
            trial = last_trial(settings)
        except UnfinishedError:
            raise unfinished from None
        if trial.report.sample_seed is None:
            raise
        return _of_trial(trial, path, settings, exam)
    shards, given = [one.shard for one in finished], exam.references
    column = top_column(path, finished[0].footer.columns) or path
    selector, count = FieldSelector(column, [path], settings.keep), sum(one.footer.rows.total for one in finished)
    if isinstance(given, str):
        require_column(shards, given)
    references = file_lines(given, count, left_out) if isinstance(given, Path) else column_lines(shards, given)
    names = (column, draft_column(column, settings), translation_column(column, settings))
    columns = [column_lines(shards, STATUS_COLUMN), *(column_lines(shards, name, selector) for name in names)]
    rows = map(ScoredRow._make, zip(references, *columns, strict=True))
    own = _without_corrections(rows, finished, path, settings)
    return _scored(own, count, path, settings, exam).model_copy(update={"shards_left_out": left_out})


def _without_corrections(
    rows: Iterator[ScoredRow], shards: list[FinishedShard], path: str, settings: Settings
) -> Iterator[ScoredRow]:
    """A person's text is not the model's. The model's own takes its place, if the memory has it."""
    for one in shards:
        notes = one.shard.columns([NOTES_COLUMN])[0].to_pylist() if CHECK in one.footer.reasons else []
        corrected = {number for number, own in enumerate(notes) if CHECK in checks_of(own)}
        known = uncorrected(one.source, sorted(corrected), settings) if corrected else {}
        for number, row in enumerate(islice(rows, one.footer.rows.total)):
            if number in known:
                yield ScoredRow.of(known[number], row.reference, path, settings)
            else:
                yield row._replace(status=CHECK) if number in corrected else row


def scored_path(settings: Settings, column: str | None) -> str:
    return choose({name: name for name in settings.columns}, column or settings.columns[0], "--column")


def _of_trial(trial: Trial, path: str, settings: Settings, exam: Exam) -> Evaluation:
    references = references_at(list(trial.rows), trial.shards, exam.references)
    rows = [ScoredRow.of(row, one, path, settings) for row, one in zip(trial.rows.values(), references, strict=True)]
    return _scored(rows, len(rows), path, settings, exam).model_copy(update={"trial": trial.report.run_id})


def _scored(rows: Iterable[ScoredRow], count: int, path: str, settings: Settings, exam: Exam) -> Evaluation:
    counts: Counter[str] = Counter()
    kept: list[ScoredRow] = []
    for row in rows:
        if len(kept) == exam.most_rows:
            break
        counts["read"] += 1
        if row.status == CHECK or not row.has_text:
            counts[CHECK if row.status == CHECK else "blank"] += 1
            continue
        counts["failed"] += not row.final
        if row.final or not exam.skip_failed:
            kept.append(row)
    if not kept:
        raise SettingsError("No row has both a translation and a reference.")
    drafts, finals = [row.draft or "" for row in kept], [row.final or "" for row in kept]
    has_drafts = draft_column(path, settings) in added_columns(path, settings)
    systems = {"draft": drafts, "refined": finals} if has_drafts else {"translation": finals}
    return Evaluation(
        column=path,
        rows=count,
        rows_read=counts["read"],
        rows_scored=len(kept),
        rows_failed=counts["failed"],
        rows_without_text=counts["blank"],
        rows_corrected=counts[CHECK],
        failed_rows_count_as="skipped" if exam.skip_failed else "empty",
        shards_left_out=[],
        scores=score([row.reference or "" for row in kept], systems, settings.target_lang),
    )
