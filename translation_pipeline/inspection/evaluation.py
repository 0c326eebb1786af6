"""Scores one column's translations against references."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import repeat
from pathlib import Path
from typing import Any

from pydantic import BaseModel

from translation_pipeline.corpus.fields import FieldSelector, cells, has_text, top_column
from translation_pipeline.corpus.folder import cause
from translation_pipeline.corpus.output import STATUS_COLUMN, draft_column, translation_column
from translation_pipeline.errors import SettingsError, TextError
from translation_pipeline.pipeline.finished import FinishedShard, finished_shards
from translation_pipeline.quality.scores import Score, score
from translation_pipeline.settings import Settings, choose, suggestion
from translation_pipeline.units import counted, some


@dataclass(frozen=True)
class Exam:
    references: str | Path  # a column, or a file with a line for each row
    column: str | None
    skip_failed: bool
    most_rows: int
    partial: bool


class Evaluation(BaseModel):
    column: str
    rows: int  # in the shards that are up to date
    rows_read: int
    rows_scored: int
    rows_failed: int
    rows_without_text: int  # a blank source or reference
    failed_rows_count_as: str  # "empty" or "skipped"
    shards_left_out: list[str]
    scores: list[Score]


def evaluate(settings: Settings, exam: Exam) -> Evaluation:
    path = choose({name: name for name in settings.columns}, exam.column or settings.columns[0], "--column")
    shards, left_out = finished_shards(settings, exam.partial)
    column = top_column(path, shards[0].footer.columns) or path
    selector = FieldSelector(column, [path], settings.keep)
    rows = sum(one.footer.rows.total for one in shards)
    systems = {"draft": draft_column(column, settings)} if settings.refine else {}
    systems["refined" if settings.refine else "translation"] = translation_column(column, settings)
    given = exam.references
    all_references = (
        _lines(given, rows, left_out) if isinstance(given, Path) else _texts(shards, given, FieldSelector(given))
    )
    columns = [_texts(shards, name, selector) for name in (column, *systems.values())]

    counts: Counter[str] = Counter()
    references: list[str] = []
    texts: dict[str, list[str]] = {system: [] for system in systems}
    statuses = _texts(shards, STATUS_COLUMN, FieldSelector(STATUS_COLUMN))
    for reference, status, source, *translations in zip(all_references, statuses, *columns, strict=True):
        if len(references) == exam.most_rows:
            break
        counts["read"] += 1
        if not reference or source == "" or status == "skipped":
            counts["blank"] += 1
            continue
        has_failed = not translations[-1]
        counts["failed"] += has_failed
        if not (has_failed and exam.skip_failed):
            references.append(reference)
            for system, text in zip(systems, translations, strict=True):
                texts[system].append(text or "")
    if not references:
        raise SettingsError("No row has both a translation and a reference.")
    return Evaluation(
        column=path,
        rows=rows,
        rows_read=counts["read"],
        rows_scored=len(references),
        rows_failed=counts["failed"],
        rows_without_text=counts["blank"],
        failed_rows_count_as="skipped" if exam.skip_failed else "empty",
        shards_left_out=left_out,
        scores=score(references, texts, settings.target_lang),
    )


def _texts(shards: list[FinishedShard], column: str, selector: FieldSelector) -> Iterator[str | None]:
    """Blanks for a shard without the column: often only a test split has references."""
    existing = list({name: None for one in shards for name in one.shard.layout.schema.names})
    if column not in existing:
        raise SettingsError(
            f"No shard has a column {column!r}{suggestion(column, existing)}. They have: {', '.join(existing)}."
        )
    for one in shards:
        schema = one.shard.layout.schema
        if column not in schema.names:
            yield from repeat("", one.footer.rows.total)
        elif not any(has_text(schema.field(column).type, rest, selector.column) for rest in selector.rests):
            raise SettingsError(f"{one.footer.source}: the column {column!r} holds no text.")
        else:
            for batch in one.shard.batches([column]):
                yield from (_joined(cell, selector) for cell in cells(batch.rows.column(column)))


def _joined(cell: Any, selector: FieldSelector) -> str | None:
    """A list's items or a chat's turns as one line. None if they are not UTF-8."""
    try:
        texts = selector.texts(cell)
    except TextError:
        return None
    return " ".join(word for text in texts for word in text.value.split())


def _lines(path: Path, rows: int, left_out: list[str]) -> Iterator[str | None]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = [line.strip() for line in file]
    except (OSError, UnicodeError) as error:
        raise SettingsError(f"Cannot read {path} as UTF-8 text: {cause(error)}.") from None
    if len(lines) < rows or any(lines[rows:]):  # editors leave empty lines at the end
        raise SettingsError(
            f"{path} has {counted(len(lines), 'line')} ({lines.count(''):,} empty), but the output has "
            f"{counted(rows, 'row')}. Each row needs one line, and there is no header."
            + (f" Leave out the lines of the shards that are not up to date: {some(left_out)}." if left_out else "")
        )
    return iter(lines[:rows])
