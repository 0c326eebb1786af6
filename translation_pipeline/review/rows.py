"""The output's rows as people and scripts see them: each text beside its translation."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, Field, InstanceOf

from translation_pipeline.corpus.corrections import row_digest
from translation_pipeline.corpus.fields.paths import cells
from translation_pipeline.corpus.fields.selection import Selection, SourceCell, SourceRow
from translation_pipeline.corpus.formats import Batch
from translation_pipeline.corpus.output.scores import SCORE_COLUMNS
from translation_pipeline.corpus.output.shards import NOTES_COLUMN, STATUS_COLUMN
from translation_pipeline.errors import TextError
from translation_pipeline.review.index import IndexedShard
from translation_pipeline.settings import Settings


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
    return Selection(
        shard.output, settings.model_copy(update={"columns": paths or list(columns), "skip": [], "existing": existing})
    )


def shown_rows(shard: IndexedShard, numbers: Sequence[int], settings: Settings) -> Iterator[ShownRow]:
    """Takes ascending numbers."""
    footer, left, selection = shard.footer, iter(numbers), selection_of(shard, settings)
    added = [*footer.added_columns, *footer.row_columns]
    for batch in shard.output.rows_at(numbers, [*selection.columns, *added]):
        columns = {name: cells(batch.column(name)) for name in added}
        for index, source in enumerate(selection.rows_of(Batch(batch))):
            ours = {name: values[index] for name, values in columns.items()}
            yield ShownRow(
                shard=shard.name,
                row=next(left),
                digest=row_digest(source),
                status=ours[STATUS_COLUMN],
                notes=ours[NOTES_COLUMN],
                score=ours.get(SCORE_COLUMNS["score"].name),
                judge_score=ours.get(SCORE_COLUMNS["judge"].name),
                texts=[
                    text
                    for column, cell in source.cells.items()
                    for text in _texts(cell, ours[footer.columns[column]], ours.get(f"{footer.columns[column]}_draft"))
                ],
                source=source,
            )


def _texts(cell: SourceCell, final: Any, draft: Any) -> Iterator[ShownText]:
    for text, *sides in zip(cell.texts, _in_step(cell, final), _in_step(cell, draft), strict=True):
        yield ShownText(field=text.path, role=text.role, source=text.value, translation=sides[0], draft=sides[1])


def _in_step(cell: SourceCell, translated: Any) -> Sequence[str | None]:
    with suppress(TextError):
        if len(texts := cell.selector.texts(translated)) == len(cell.texts):
            return [text.value for text in texts]
    return [None] * len(cell.texts)
