"""Reads a shard as rows, and takes each row through the stages' look-ups."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import repeat

from translation_pipeline.corpus.corrections import CHECK, Correction
from translation_pipeline.corpus.fields.selection import Selection, SourceRow
from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.formats import Batch, Shard
from translation_pipeline.corpus.output.shards import NOTES_COLUMN, STATUS_COLUMN, OutputShard
from translation_pipeline.corpus.output.written_rows import WrittenRow, WrittenRows
from translation_pipeline.errors import ShardError, TextError
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.carrying import carry
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.rows.checks import mark_language_bound
from translation_pipeline.pipeline.rows.corrections import correct
from translation_pipeline.pipeline.rows.row import Lookup, Row, Text
from translation_pipeline.pipeline.stages import Stage
from translation_pipeline.quality import Finding, Severity

# A row with one of these notes is made again: its correction may be gone, or its notes do not give the footer's counts.
_NEVER_COPIED = (CHECK, "language_bound", "more")


class Reuse(StrEnum):
    """What a stale shard takes from the output that it already has."""

    COPY = "copy"  # today's settings and checks wrote it, so a row that is `ok` without a note stays as it is
    COPY_NOTED = "copy_noted"  # and nothing in it is to be tried again, so rows with notes stay too
    CARRY = "carry"  # the memory is newer than the output, whose translations therefore stand in for it


@dataclass(frozen=True, slots=True)
class OpenRow:
    """A row that is not copied, before it is segmented."""

    source: SourceRow
    corrections: Mapping[str, Correction]
    carried: WrittenRow | None = None

    def segmented(self, pipeline: Pipeline) -> Row:
        """A cell that cannot be segmented has no texts, and fails its row when that is written."""
        source, row = self.source, Row(self.source.cells)
        if source.skipped:
            row.skipped = Finding("skip", source.skipped, Severity.NOTE)
        elif source.damage:
            row.errors[""] = source.damage
        for column, cell in () if row.errors or row.skipped else row.cells.items():
            try:
                if cell.error:
                    raise cell.error
                row.texts[column] = [Text(text, pipeline.segment(text.value)) for text in cell.texts]
            except TextError as error:
                row.errors[column] = str(error)
        if self.carried:
            carry(row, self.carried, pipeline.settings, bool(self.corrections))
        if self.corrections:
            correct(row, self.corrections)
        mark_language_bound(row, pipeline.settings)
        return row


class RowReader:
    """Give it every batch of the shard, in order."""

    def __init__(self, shard: Shard, pipeline: Pipeline, reuse: Sequence[Reuse] = (), strict: bool = True) -> None:
        self.selection = Selection(shard, pipeline.settings, strict)
        self.applied: dict[int, Correction] = {}  # by line
        self._corrections = pipeline.corrections
        self._reuse = reuse
        self._written = None
        if reuse:
            output = Folder(pipeline.settings.output)
            if not (file := output.find(shard.output_name)):
                raise ShardError(f"{output.location}/{shard.output_name} was deleted during the run")
            self._written = WrittenRows(OutputShard(output, file), self.selection.columns)

    def rows_of(self, batch: Batch) -> Iterator[OpenRow | WrittenRow]:
        earlier = self._written.of(batch.rows) if self._written else repeat(None, batch.rows.num_rows)
        carries, source_at = Reuse.CARRY in self._reuse, self.selection.rows(batch)
        for index, written in enumerate(earlier):
            source = source_at(index) if self._corrections else None
            corrections = self._corrections.of_row(source) if source else {}
            if written and self._may_copy(written) and not corrections and index not in batch.damaged:
                yield written
            else:
                self.applied |= {one.line: one for one in corrections.values()}
                yield OpenRow(source or source_at(index), corrections, written if carries else None)

    def _may_copy(self, written: WrittenRow) -> bool:
        if written[STATUS_COLUMN] not in ("ok", "flagged"):
            return False
        if notes := written[NOTES_COLUMN]:
            return Reuse.COPY_NOTED in self._reuse and not any(note.startswith(_NEVER_COPIED) for note in notes)
        return Reuse.COPY in self._reuse


def read_rows(shard: Shard, pipeline: Pipeline, reuse: Sequence[Reuse] = ()) -> Iterator[Row]:
    """Every row, segmented, with those of the chosen columns that the shard has."""
    reader = RowReader(shard, pipeline, reuse, strict=False)
    for batch in reader.selection.batches():
        source_at = reader.selection.rows(batch)
        for index, read in enumerate(reader.rows_of(batch)):
            row = (read if isinstance(read, OpenRow) else OpenRow(source_at(index), {})).segmented(pipeline)
            row.is_copied = not isinstance(read, OpenRow)
            yield row


def look_up(row: Row, stages: Sequence[Stage], memory: Memory) -> list[Lookup]:
    """Goes through these stages, and returns what the last of them wants."""
    wanted: list[Lookup] = []
    for stage in stages:
        if not row.is_complete:
            row.lacks_earlier_stage = True
            return []
        wanted = stage.look_up(row, memory)
        row.lookups += wanted
    return wanted


def keys_of(shard: Shard, pipeline: Pipeline, memory: Memory) -> Iterator[bytes]:
    """Of all that the shard uses, as far as the memory has the earlier stages."""
    for row in read_rows(shard, pipeline):
        look_up(row, pipeline.stages, memory)
        yield from (lookup.key for lookup in row.lookups)
        yield from (one.key for text in row.all_texts() if text.is_corrected for own in text.candidates for one in own)
