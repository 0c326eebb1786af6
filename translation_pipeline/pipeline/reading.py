"""Reads a shard as rows, and takes each row through the stages' look-ups."""

from collections.abc import Iterator, Sequence

from translation_pipeline.corpus.formats import Batch, Shard
from translation_pipeline.corpus.selection import Selection
from translation_pipeline.errors import TextError
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.carrying import carry, written_rows
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.row import Lookup, Row, Text
from translation_pipeline.pipeline.row_checks import mark_language_bound
from translation_pipeline.pipeline.stages import Stage
from translation_pipeline.quality import Finding, Severity


class RowReader:
    """Give it every batch of the shard, in order."""

    def __init__(self, shard: Shard, pipeline: Pipeline, carrying: bool = False, strict: bool = True) -> None:
        self.selection = Selection(shard, pipeline.settings, strict)
        self._pipeline = pipeline
        self._written = written_rows(shard, pipeline.settings) if carrying else None

    def rows_of(self, batch: Batch) -> Iterator[Row]:
        """A cell that cannot be segmented has no texts, and fails its row when that is written."""
        for source in self.selection.rows_of(batch):
            row = Row(source.cells)
            if source.skipped:
                row.skipped = Finding("skip", source.skipped, Severity.NOTE)
            elif source.damage:
                row.errors[""] = source.damage
            for column, cell in () if row.errors or row.skipped else row.cells.items():
                try:
                    if cell.error:
                        raise cell.error
                    row.texts[column] = [Text(text, self._pipeline.segment(text.value)) for text in cell.texts]
                except TextError as error:
                    row.errors[column] = str(error)
            if self._written:
                carry(row, next(self._written), self._pipeline.settings)
            mark_language_bound(row, self._pipeline.settings)
            yield row


def read_rows(shard: Shard, pipeline: Pipeline, carrying: bool = False) -> Iterator[Row]:
    """With those of the chosen columns that the shard has."""
    reader = RowReader(shard, pipeline, carrying, strict=False)
    return (row for batch in reader.selection.batches() for row in reader.rows_of(batch))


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
    """Of all that the shard needs, as far as the memory has the earlier stages."""
    for row in read_rows(shard, pipeline):
        look_up(row, pipeline.stages, memory)
        yield from (lookup.key for lookup in row.lookups)
