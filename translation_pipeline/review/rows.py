"""The output's rows as people and scripts see them: each text beside its translation."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, NamedTuple

from pydantic import BaseModel, Field, InstanceOf

from translation_pipeline.corpus.corrections import row_digest
from translation_pipeline.corpus.fields.paths import cells
from translation_pipeline.corpus.fields.selection import Selection, SourceCell, SourceRow
from translation_pipeline.corpus.formats import Batch
from translation_pipeline.corpus.output.originals import source_objects
from translation_pipeline.corpus.output.scores import SCORE_COLUMNS
from translation_pipeline.corpus.output.shards import NOTES_COLUMN, STATUS_COLUMN
from translation_pipeline.errors import TextError
from translation_pipeline.review.index import IndexedShard
from translation_pipeline.settings import Settings


class StoredRow(NamedTuple):
    shard: IndexedShard
    number: int
    source: SourceRow
    written: dict[str, Any]  # the columns that a run added


class ShownText(BaseModel):
    field: str
    role: str | None
    source: str
    translation: str | None  # None where its column failed
    draft: str | None


class ShownRow(BaseModel):
    shard: str
    row: int
    digest: str  # what limits a correction to this row
    status: str
    notes: list[str]
    score: float | None
    judge_score: float | None
    texts: list[ShownText]
    source: InstanceOf[SourceRow] = Field(exclude=True)


def selection_of(shard: IndexedShard, settings: Settings) -> Selection:
    """Of the columns that were translated then. A rule in `skip` would hide the texts of a skipped row."""
    columns = shard.footer.columns
    paths = [path for path in settings.columns if any(f"{path}.".startswith(f"{one}.") for one in columns)]
    existing = settings.existing if shard.footer.existing_columns else None
    return Selection(shard.output, settings.for_every_row(columns=paths or list(columns), existing=existing))


def stored_rows(shard: IndexedShard, numbers: Sequence[int], settings: Settings) -> Iterator[StoredRow]:
    """Takes ascending numbers."""
    footer, left, selection = shard.footer, iter(numbers), selection_of(shard, settings)
    added = [*footer.added_columns, *footer.row_columns]
    objects = source_objects(settings, footer, numbers) if settings.verifier else iter(())
    for batch in shard.output.rows_at(numbers, [*selection.columns, *added]):
        columns = {name: cells(batch.column(name)) for name in added}
        for index, source in enumerate(selection.rows_of(Batch(batch, objects=list(islice(objects, batch.num_rows))))):
            yield StoredRow(shard, next(left), source, {name: values[index] for name, values in columns.items()})


def shown_rows(shard: IndexedShard, numbers: Sequence[int], settings: Settings) -> Iterator[ShownRow]:
    """As they are written. Takes ascending numbers."""
    return (shown_row(row, row.written) for row in stored_rows(shard, numbers, settings))


def shown_row(row: StoredRow, ours: Mapping[str, Any]) -> ShownRow:
    """`ours` has the columns that a run adds."""
    names = row.shard.footer.columns
    return ShownRow(
        shard=row.shard.name,
        row=row.number,
        digest=row_digest(row.source),
        status=ours[STATUS_COLUMN],
        notes=ours[NOTES_COLUMN],
        score=ours.get(SCORE_COLUMNS["score"].name),
        judge_score=ours.get(SCORE_COLUMNS["judge"].name),
        texts=[
            text
            for column, cell in row.source.cells.items()
            for text in _texts(cell, ours.get(names[column]), ours.get(f"{names[column]}_draft"))
        ],
        source=row.source,
    )


def _texts(cell: SourceCell, final: Any, draft: Any) -> Iterator[ShownText]:
    for text, *sides in zip(cell.texts, _in_step(cell, final), _in_step(cell, draft), strict=True):
        yield ShownText(field=text.path, role=text.role, source=text.value, translation=sides[0], draft=sides[1])


def _in_step(cell: SourceCell, translated: Any) -> Sequence[str | None]:
    with suppress(TextError):
        if len(texts := cell.selector.texts(translated)) == len(cell.texts):
            return [text.value for text in texts]
    return [None] * len(cell.texts)
