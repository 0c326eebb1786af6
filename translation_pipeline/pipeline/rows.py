"""A source row as the stages see it: its texts, their segments, and what the memory holds for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from translation_pipeline.corpus.fields import cells, map_texts
from translation_pipeline.corpus.formats import Batch, Shard
from translation_pipeline.errors import TextError
from translation_pipeline.memory import Memory, Outcome
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.select import select
from translation_pipeline.pipeline.stages import Stage
from translation_pipeline.prompts import Question
from translation_pipeline.text import Document


@dataclass(slots=True)
class Lookup:
    """One stage's question about one segment."""

    stage: Stage
    question: Question
    key: bytes
    outcome: Outcome | None  # None if the memory has none, or if today's checks reject it
    is_new: bool


class Text:
    """One string of a row, such as a chat's turn."""

    def __init__(self, column: str, source: str, document: Document) -> None:
        self.column = column
        self.source = source
        self.document = document
        self.lookups: list[list[Lookup]] = [[] for _ in document.segments]  # each segment's, in the stages' order
        self.lacks_earlier_stage = False

    def look_up(self, stages: Sequence[Stage], memory: Memory) -> list[Lookup]:
        """Goes through these stages, and returns what the last of them wants."""
        wanted: list[Lookup] = []
        for stage in stages:
            wanted = self._look_up(stage, memory) if self.column in stage.columns else []
        return wanted

    def _look_up(self, stage: Stage, memory: Memory) -> list[Lookup]:
        wanted = []
        for segment, lookups in zip(self.document.segments, self.lookups, strict=True):
            earlier = [lookup.outcome for lookup in lookups if lookup.outcome]
            if len(earlier) < len(lookups):
                self.lacks_earlier_stage = True
            elif question := stage.question(stage.with_own_context(segment), select(earlier) if earlier else None):
                key = stage.key(question)
                outcome, is_new = memory.look_up(key, partial(stage.review_stored, question))
                lookups.append(Lookup(stage, question, key, outcome, is_new))
                wanted.append(lookups[-1])
        return wanted


@dataclass(slots=True)
class Row:
    cells: dict[str, Any]  # by column, like the next two
    texts: dict[str, list[Text]] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)  # under "" if the whole row could not be read

    def all_texts(self) -> list[Text]:
        return [text for texts in self.texts.values() for text in texts]


def rows_of(batch: Batch, pipeline: Pipeline, columns: Sequence[str]) -> Iterator[Row]:
    """A cell that cannot be segmented has no texts, and fails its row when that is written."""
    values = [cells(batch.rows.column(column)) for column in columns]
    for index, own in enumerate(zip(*values, strict=True)):
        row = Row(dict(zip(columns, own, strict=True)))
        if index in batch.damaged:
            row.errors[""] = batch.damaged[index]
        for column, cell in () if row.errors else row.cells.items():
            sources: list[str] = []
            try:
                map_texts(cell, sources.append)
                row.texts[column] = [Text(column, source, pipeline.segment(source)) for source in sources]
            except TextError as error:
                row.errors[column] = str(error)
        yield row


def read_rows(shard: Shard, pipeline: Pipeline) -> Iterator[Row]:
    """With those of the chosen columns that the shard has."""
    columns = [column for column in pipeline.settings.columns if column in shard.layout.schema.names]
    return (row for batch in shard.batches(columns) for row in rows_of(batch, pipeline, columns))


def keys_of(shard: Shard, pipeline: Pipeline, memory: Memory) -> Iterator[bytes]:
    """Of all that the shard needs, as far as the memory has the earlier stages."""
    for row in read_rows(shard, pipeline):
        for text in row.all_texts():
            text.look_up(pipeline.stages, memory)
            yield from (lookup.key for lookups in text.lookups for lookup in lookups)
