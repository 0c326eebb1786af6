"""Keeps a written shard's rows when the memory that made them is gone, so that only the rest is asked for."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from translation_pipeline.corpus.fields import cells
from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.formats import Shard
from translation_pipeline.corpus.output import NOTES_COLUMN, STATUS_COLUMN, OutputShard, added_columns
from translation_pipeline.errors import ShardError, TextError
from translation_pipeline.pipeline.row import GivenText, Row
from translation_pipeline.quality import Finding, Severity
from translation_pipeline.settings import Settings


def written_rows(source: Shard, settings: Settings) -> Iterator[dict[str, Any]]:
    """The columns that we added, for each row of the source."""
    output = Folder(settings.output)
    if file := output.find(source.output_name):
        shard = OutputShard(output, file)
        ours = [name for name in shard.layout.schema.names if name not in source.layout.schema.names]
        for batch in shard.batches(ours) if shard.layout.rows == source.layout.rows else ():
            yield from (dict(zip(ours, row, strict=True)) for row in zip(*map(cells, batch.rows.columns), strict=True))
    raise ShardError(f"{output.location}/{source.output_name} does not match its source; delete it to translate afresh")


def carry(row: Row, written: dict[str, Any], settings: Settings) -> None:
    status, notes = written.pop(STATUS_COLUMN), written.pop(NOTES_COLUMN)
    if status not in ("ok", "flagged"):
        return
    for column, texts in row.texts.items():
        selector = row.cells[column].selector
        with suppress(TextError, ValueError):  # its shape is not the source's
            finals, *drafts = (selector.texts(written.pop(name)) for name in added_columns(column, settings))
            for text, final, draft in list(zip(texts, finals, (drafts and drafts[0]) or finals, strict=True)):
                # A text that is still its source has never been translated, as in a field that is new to us.
                if final.value != text.source or status == "flagged":
                    text.given = GivenText(final.value, draft.value)
    severity = Severity.FLAG if status == "flagged" else Severity.NOTE
    row.findings += [("", Finding.from_note(note, severity)) for note in notes]
    row.values, row.is_carried = written, True
