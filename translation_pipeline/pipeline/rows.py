"""A source row as the stages see it: its texts, their segments, and what the memory holds for each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from translation_pipeline.corpus.fields import SourceText
from translation_pipeline.corpus.formats import Batch, Shard
from translation_pipeline.corpus.selection import Selection, SourceCell
from translation_pipeline.errors import TextError
from translation_pipeline.memory import Memory, Outcome
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.select import select
from translation_pipeline.pipeline.stages import Stage
from translation_pipeline.prompts import Question
from translation_pipeline.quality import Finding, Severity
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

    def __init__(self, origin: SourceText, document: Document) -> None:
        self.origin = origin  # with its path and role
        self.column = origin.column
        self.source = origin.value
        self.document = document
        self.lookups: list[list[Lookup]] = [[] for _ in document.segments]  # each segment's, in the stages' order
        self.lacks_earlier_stage = False

    def look_up(self, stages: Sequence[Stage], memory: Memory) -> list[Lookup]:
        """Goes through these stages, and returns what the last of them wants."""
        wanted: list[Lookup] = []
        for stage in stages:
            wanted = self._look_up(stage, memory) if self.origin.is_under(stage.columns) else []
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
    cells: dict[str, SourceCell]  # by column, like the next two
    texts: dict[str, list[Text]] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)  # under "" if the whole row could not be read
    skipped: Finding | None = None  # why; such a row has no texts

    def all_texts(self) -> list[Text]:
        return [text for texts in self.texts.values() for text in texts]


def rows_of(batch: Batch, selection: Selection, pipeline: Pipeline) -> Iterator[Row]:
    """A cell that cannot be segmented has no texts, and fails its row when that is written."""
    for source in selection.rows_of(batch):
        row = Row(source.cells)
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
        yield row


def read_rows(shard: Shard, pipeline: Pipeline) -> Iterator[Row]:
    """With those of the chosen columns that the shard has."""
    selection = Selection(shard, pipeline.settings, strict=False)
    return (row for batch in selection.batches() for row in rows_of(batch, selection, pipeline))


def keys_of(shard: Shard, pipeline: Pipeline, memory: Memory) -> Iterator[bytes]:
    """Of all that the shard needs, as far as the memory has the earlier stages."""
    for row in read_rows(shard, pipeline):
        for text in row.all_texts():
            text.look_up(pipeline.stages, memory)
            yield from (lookup.key for lookups in text.lookups for lookup in lookups)
