"""The rows of an export, in the form that was asked for."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import compress, count, islice

import pyarrow as pa

from translation_pipeline.corpus.fields.paths import FieldSelector
from translation_pipeline.corpus.fields.selection import Selection
from translation_pipeline.errors import ShardError, TextError
from translation_pipeline.export.chats import OpenAIChats, batch_of, rows_of
from translation_pipeline.export.columns import Columns
from translation_pipeline.export.pairs import Kind, Pairs
from translation_pipeline.export.proof import ExportedRow, require_all, translated_texts
from translation_pipeline.export.summary import Summary, Wanted, which_kept
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.scan.finished import FinishedShard
from translation_pipeline.settings import Settings


@dataclass(frozen=True)
class Form:
    """How the rows are written."""

    as_lines: bool = False
    keeps_source: bool = False
    as_openai: bool = False
    pairs: Kind | None = None


@dataclass(frozen=True)
class Rows:
    source: Columns | Pairs
    selectors: dict[str, FieldSelector]  # of the translated columns
    chats: OpenAIChats | None
    wanted: Wanted
    summary: Summary

    @property
    def schema(self) -> pa.Schema:
        """That of the data files."""
        return (self.chats or self.source).schema

    def write(
        self,
        one: FinishedShard,
        write: Callable[[pa.RecordBatch], None],
        describe: Callable[[str, Iterable[ExportedRow]], None],
    ) -> int:
        """Returns how many rows the shard gave."""
        name, written, numbers, kept = one.source.name, 0, count(1), list[int]()

        def which(rows: pa.RecordBatch) -> pa.Array:
            is_kept = which_kept(one, rows, self.wanted, self.summary)
            kept[:] = compress(list(islice(numbers, rows.num_rows)), is_kept.to_pylist())
            return is_kept

        try:
            for batch in (batch for batch in self.source.batches(one, which) if batch.num_rows):
                is_pairs = isinstance(self.source, Pairs)
                places = (f"a pair from {name}" if is_pairs else f"row {kept[at]:,} of {name}" for at in count())
                rows: Iterable[ExportedRow] = self._rows(batch, places)  # nothing is converted until it is asked for
                if self.chats:
                    rows = list(rows)
                write(batch_of([row.written for row in rows], self.schema) if self.chats else batch)
                describe(name, rows)
                written += batch.num_rows
        except (pa.ArrowException, TextError, UnicodeDecodeError) as error:
            raise ShardError(f"{name} cannot be exported with the other shards: {error}.") from None
        return written

    def _rows(self, batch: pa.RecordBatch, places: Iterator[str]) -> Iterator[ExportedRow]:
        for row, place in zip(rows_of(batch), places, strict=False):
            texts, written = translated_texts(row, self.selectors), row
            if self.chats:
                try:
                    require_all(texts, written := self.chats.convert(row))
                except TextError as error:
                    raise ShardError(
                        f"--chat-format openai: in {place}, {error}. Drop the row, or leave the option out."
                    ) from None
            yield ExportedRow(place, texts, row, written)


@contextmanager
def open_rows(
    settings: Settings, shards: list[FinishedShard], wanted: Wanted, form: Form, summary: Summary
) -> Iterator[Rows]:
    if form.pairs:
        with closing(Memory(settings)) as memory:
            pairs = Pairs(form.pairs, Pipeline(settings, needs_weights=False), memory)
            yield Rows(pairs, {name: FieldSelector(name) for name in pairs.schema.names}, None, wanted, summary)
            summary.texts_without_pair = pairs.unaligned
        return
    columns = Columns(shards, settings, settings.source_lang if form.keeps_source else None)
    selectors = Selection(shards[0].shard, settings).selectors
    batches = (batch for one in shards for batch in columns.batches(one, wanted.among))
    chats = OpenAIChats(columns.schema, list(selectors), batches) if form.as_openai else None
    yield Rows(columns, selectors, chats, wanted, summary)
