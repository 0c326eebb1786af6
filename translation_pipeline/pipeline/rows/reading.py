"""Reads a shard as rows. One that its earlier output still answers comes as it was written."""

from collections.abc import Iterator, Mapping
from itertools import repeat

from pydantic import BaseModel

from translation_pipeline.corpus.corrections import CHECK, Correction, TextPlace
from translation_pipeline.corpus.fields.selection import Selection
from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.formats import Batch, Shard
from translation_pipeline.corpus.output.notes import checks_of, is_unanswered
from translation_pipeline.corpus.output.shards import NOTES_COLUMN, STATUS_COLUMN, OutputShard, translation_column
from translation_pipeline.corpus.output.written_rows import WrittenRow, WrittenRows
from translation_pipeline.errors import ShardError
from translation_pipeline.memory import RECOVERED, Memory
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.rows.row import Row


class Earlier(BaseModel):
    """What is known of a stale shard's output, which today's settings wrote."""

    is_current: bool  # so did today's checks, and the memory has given up nothing of it
    is_lost: bool  # the memory may lack its scores and verdicts
    has_same_corrections: bool


class RowReader:
    """Give it every batch of the shard, in order."""

    def __init__(self, shard: Shard, pipeline: Pipeline, memory: Memory, earlier: Earlier | None = None) -> None:
        self.selection = Selection(shard, pipeline.settings, strict=False)
        self.applied: dict[int, Correction] = {}  # by line
        self._pipeline, self._memory, self._earlier = pipeline, memory, earlier
        self._written = None
        if earlier and (earlier.is_current or earlier.is_lost):
            output = Folder(pipeline.settings.output)
            if not (file := output.find(shard.output_name)):
                raise ShardError(f"{output.location}/{shard.output_name} was deleted during the run")
            self._written = WrittenRows(OutputShard(output, file), self.selection.columns)

    def rows_of(self, batch: Batch) -> Iterator[Row | WrittenRow]:
        earlier = self._written.of(batch.rows) if self._written else repeat(None, batch.rows.num_rows)
        known, source_at = self._pipeline.corrections, self.selection.rows(batch)
        for index, written in enumerate(earlier):
            source = source_at(index) if known else None
            corrections = known.of_texts(source) if source else {}
            self.applied.update((one.line, one) for one in corrections.values())
            if written and (index in batch.damaged or not self._is_settled(written, corrections)):
                written = None
            if written and self._earlier and self._earlier.is_current:
                yield written
                continue
            row = self._pipeline.row(source or source_at(index), corrections)
            yield written if written and self._stands(row, written) else row

    def _is_settled(self, written: WrittenRow, corrections: Mapping[TextPlace, Correction]) -> bool:
        assert self._earlier
        notes = written[NOTES_COLUMN]
        if written[STATUS_COLUMN] not in ("ok", "flagged") or (notes and is_unanswered(notes)):
            return False
        was_corrected = bool(notes) and CHECK in checks_of(notes)
        return was_corrected == bool(corrections) and (not was_corrected or self._earlier.has_same_corrections)

    def _stands(self, row: Row, written: WrittenRow) -> bool:
        """The output cannot give back a segment's score, or a verdict. So a row stays unless today's checks object."""
        pipeline = self._pipeline
        row = pipeline.answered(row, self._memory)
        needed = [one for one in row.answers if one.is_needed]
        if any(not one.is_new and self._memory.must_ask(one.outcome) for one in needed):
            return False
        if all(one.outcome and one.outcome.run != RECOVERED for one in needed):
            return False  # it costs nothing to make again
        if any(one.is_pending and one.text is None for text in row.texts for own in text.slots for one in own):
            return True
        now = pipeline.translated(row)
        is_same = all(
            cell.final == written[translation_column(name, pipeline.settings)] for name, cell in now.cells.items()
        )
        objections = {one.check for one in now.findings if one.severity and not one.is_doubt}
        return is_same and objections <= checks_of(written[NOTES_COLUMN])


def read_rows(shard: Shard, pipeline: Pipeline) -> Iterator[Row]:
    """Every row, with those of the chosen columns that the shard has."""
    selection = Selection(shard, pipeline.settings, strict=False)
    for source in (row for batch in selection.batches() for row in selection.rows_of(batch)):
        yield pipeline.row(source, pipeline.corrections.of_texts(source))
