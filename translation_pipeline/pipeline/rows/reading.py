"""Reads a shard as rows. One that its earlier output still answers comes as it was written."""

from collections.abc import Callable, Iterator
from itertools import repeat

from translation_pipeline.corpus.corrections import Correction
from translation_pipeline.corpus.fields.selection import Selection
from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.formats import Batch, Shard
from translation_pipeline.corpus.output.shards import STATUS_COLUMN, OutputShard
from translation_pipeline.corpus.output.written_rows import WrittenRow, WrittenRows
from translation_pipeline.errors import ShardError
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.record.record import Record
from translation_pipeline.pipeline.rows.row import Row
from translation_pipeline.pipeline.scan.staleness import StaleShard

Opened = Callable[[int], Row | None]  # gives a row by its number, with its answers, if it is held


class RowReader:
    """Give it every batch of the shard, in order."""

    def __init__(self, shard: Shard, record: Record, stale: StaleShard) -> None:
        self.selection = Selection(shard, record.pipeline.settings, strict=False)
        self.applied: dict[int, Correction] = {}  # by line
        self._record, self._has_same_corrections = record, stale.has_same_corrections
        self._written, self._read = None, 0
        if stale.footer:
            output = Folder(record.pipeline.settings.output)
            if not (file := output.find(shard.output_name)):
                raise ShardError(f"{output.location}/{shard.output_name} was deleted during the run")
            self._standing = record.standing(earlier := OutputShard(output, file))
            self._written = WrittenRows(earlier, self.selection.columns)

    def rows_of(self, batch: Batch, opened: Opened | None = None) -> Iterator[Row | WrittenRow]:
        record, source_at = self._record, self.selection.rows(batch)
        earlier = self._written.of(batch.rows) if self._written else repeat(None, batch.rows.num_rows)
        known = record.pipeline.corrections
        for index, written in enumerate(earlier):
            source = source_at(index) if known else None
            corrections = known.of_texts(source) if source else {}
            self.applied.update((one.line, one) for one in corrections.values())
            self._read += 1
            if row := opened and opened(self._read - 1):
                yield row
            elif index in batch.damaged:
                yield record.pipeline.row(source or source_at(index), corrections)
            elif not written or written[STATUS_COLUMN] == "skipped":
                moved = record.moved(source := source or source_at(index))
                # A verifier also reads the columns in which equal rows may differ.
                copied = moved and not record.pipeline.verifier and record.copy(source, moved, corrections)
                yield copied or record.row(source, corrections, moved)
            elif (standing := self._standing).may_copy(written, bool(corrections), self._has_same_corrections) and (
                standing.has_same_glossary or standing.has_same_terms_in(source or source_at(index))
            ):
                yield written
            else:
                yield record.written_row(standing, source or source_at(index), corrections, written)


def read_rows(shard: Shard, pipeline: Pipeline, record: Record | None = None) -> Iterator[Row]:
    """Every row, with those of the chosen columns that the shard has, and with what the record's store holds for it."""
    selection = Selection(shard, pipeline.settings, strict=False)
    for source in (row for batch in selection.batches() for row in selection.rows_of(batch)):
        corrections = pipeline.corrections.of_texts(source)
        yield record.row(source, corrections, record.moved(source)) if record else pipeline.row(source, corrections)
