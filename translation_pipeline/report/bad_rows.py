"""The corpus's flagged and failed rows, read from the output, whichever run wrote them."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import pyarrow.compute as pc
from pydantic import BaseModel

from translation_pipeline.corpus.fields.paths import cells
from translation_pipeline.corpus.fields.selection import Selection, SourceCell
from translation_pipeline.corpus.formats import Batch
from translation_pipeline.corpus.output.shards import NOTES_COLUMN, STATUS_COLUMN, OutputShard
from translation_pipeline.errors import ShardError, StorageError, TextError
from translation_pipeline.log import get_logger
from translation_pipeline.pipeline.run import Run
from translation_pipeline.report.passages import Passage, PassageFinder
from translation_pipeline.settings import Settings

log = get_logger(__name__)
_MOST_ROWS, _MOST_CHARS_REVIEWED = 300, 1_000_000
_READING: dict[str, Any] = dict.fromkeys(
    ("input", "include", "exclude", "output", "source_lang", "target_lang", "columns", "format", "keep", "existing"),
    True,
) | {"draft": {"model"}}


class BadRow(BaseModel):
    shard: str
    row: int  # from 0
    status: str
    notes: list[str]
    passages: list[Passage]


class BadRows(BaseModel):
    listed: list[BadRow] = []  # the failed ones first
    more: int = 0


def bad_rows(run: Run) -> BadRows:
    footers, finder = run.scan.usable, PassageFinder(run.settings, _MOST_CHARS_REVIEWED)
    listed: list[BadRow] = []
    for status in ("failed", "flagged"):
        for name in (name for name, footer in footers.items() if getattr(footer.rows, status)):
            if (room := _MOST_ROWS - len(listed)) and name in run.scan.shards:
                try:
                    if file := run.output.find(run.scan.shards[name].output_name):
                        listed += _read(OutputShard(run.output, file), status, room, run.settings, finder)
                except (ShardError, StorageError) as error:
                    log.warning("The report leaves out the rows of %s: %s", name, error)
    return BadRows(
        listed=listed, more=sum(one.rows.flagged + one.rows.failed for one in footers.values()) - len(listed)
    )


def reading_settings(settings: Settings) -> dict[str, Any]:
    """Enough of them to read the output. A run's may differ from the file's, and there may be no file."""
    return settings.model_dump(mode="json", include=_READING, exclude_defaults=True)


def rows_command(report: str, status: str | None = None) -> str:
    return shlex.join(["translation-pipeline", "rows", *(["--status", status] if status else []), "--report", report])


def _read(shard: OutputShard, status: str, most: int, settings: Settings, finder: PassageFinder) -> Iterator[BadRow]:
    has_status = pc.equal(shard.columns([STATUS_COLUMN])[0], status).combine_chunks()
    numbers, names = pc.indices_nonzero(has_status)[:most].to_pylist(), shard.footer.columns
    selection, left = Selection(shard, settings.for_every_row(existing=None)), iter(numbers)
    for batch in shard.rows_at(numbers, [*selection.columns, *names.values(), NOTES_COLUMN]):
        ours = {name: cells(batch.column(name)) for name in (*names.values(), NOTES_COLUMN)}
        rows = zip(selection.rows_of(Batch(batch)), islice(left, batch.num_rows), strict=True)
        for index, (source, number) in enumerate(rows):
            texts = [one for name, cell in source.cells.items() for one in _texts(cell, ours[names[name]][index])]
            notes = ours[NOTES_COLUMN][index]
            yield BadRow(
                shard=shard.footer.source, row=number, status=status, notes=notes, passages=finder.of(texts, notes)
            )


def _texts(cell: SourceCell, translated: Any) -> list[Passage]:
    sides: list[str | None] = [None] * len(cell.texts)
    with suppress(TextError):
        if len(found := cell.selector.texts(translated)) == len(sides):
            sides = [text.value for text in found]
    return [Passage(text.path, text.role, text.value, side) for text, side in zip(cell.texts, sides, strict=True)]
