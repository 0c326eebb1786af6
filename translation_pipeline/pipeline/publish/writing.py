"""Writes one shard's output, and counts its rows in the footer."""

from collections.abc import Callable

import pyarrow as pa

from translation_pipeline import quality
from translation_pipeline.corpus.corrections import effect
from translation_pipeline.corpus.fields.prose import ProseFinder
from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.formats import Batch, Shard
from translation_pipeline.corpus.json_values import array_of
from translation_pipeline.corpus.output.scores import ScoreSummary, score_columns
from translation_pipeline.corpus.output.shards import (
    NOTES_COLUMN,
    Footer,
    output_schema,
    translation_column,
    write_shard,
)
from translation_pipeline.corpus.output.written_rows import WrittenRow
from translation_pipeline.errors import ShardError
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.publish.samples import Samples, low_row
from translation_pipeline.pipeline.rows.assembly import TranslatedRow
from translation_pipeline.pipeline.rows.reading import OpenRow, Reuse, RowReader, look_up
from translation_pipeline.pipeline.scan.shards import StaleShard
from translation_pipeline.pipeline.scan.untranslated import found_fields


class ShardWriting:
    def __init__(self, shard: Shard, stale: StaleShard, pipeline: Pipeline, memory: Memory, samples: Samples) -> None:
        try:
            self._shard = shard.verified(stale.fingerprint)
        except ShardError:
            pipeline.fingerprints.forget(shard.folder, shard.file)
            raise
        self._pipeline = pipeline
        self._settings = settings = pipeline.settings
        self._memory = memory
        self._samples = samples
        self._reader = RowReader(self._shard, pipeline, stale.reuse)
        self.rows_copied = 0
        self._score_columns = score_columns(settings)
        self._footer = Footer(
            source=shard.name,
            source_fingerprint=stale.fingerprint,
            is_carried=Reuse.CARRY in stale.reuse,
            signature=pipeline.signature,
            checks_version=quality.VERSION,
            models={stage.name: stage.model for stage in pipeline.stages},
            columns={column: translation_column(column, settings) for column in self._reader.selection.selectors},
            scores={section: ScoreSummary() for section in self._score_columns},
            part=str(settings.part) if settings.part else None,
        )

    def write(self, output: Folder, shared: pa.Schema | None, on_rows: Callable[[int], None]) -> Footer:
        """Raises NotTranslatedYet or ShardError, and the shard then keeps the output that it had."""
        shard, footer, settings = self._shard, self._footer, self._settings
        schema, finder = output_schema(shard, settings), ProseFinder(self._reader.selection.selectors, settings.keep)
        try:
            with write_shard(output, shard.output_name, schema, footer, shared) as writer:
                for batch in shard.batches():
                    rows, ours = self._rows(batch), list(schema)[batch.rows.num_columns :]
                    added = [array_of([row.get(field.name) for row in rows], field.type) for field in ours]
                    writer.write(pa.RecordBatch.from_arrays([*batch.rows.columns, *added], schema=schema))
                    finder.add(batch.rows)
                    on_rows(len(rows))
                footer.untranslated = found_fields(finder, settings.source_lang)
                footer.corrections = effect(self._reader.applied.values())
        except pa.ArrowException as error:
            raise ShardError(f"{shard.name} cannot be written as Parquet: {error}") from None
        return footer

    def _rows(self, batch: Batch) -> list[WrittenRow]:
        rows, source_at = [], self._reader.selection.rows(batch)
        for index, row in enumerate(self._reader.rows_of(batch)):
            if isinstance(row, OpenRow):
                segmented = row.segmented(self._pipeline)
                look_up(segmented, self._pipeline.stages, self._memory)
                self._count(translated := TranslatedRow(segmented, self._settings.refine is not None))
                rows.append(translated.as_written(self._settings))
                continue
            rows.append(row)
            self.rows_copied += 1
            if row[NOTES_COLUMN] or self._score_columns or self._samples.lacks("ok"):
                self._count(TranslatedRow.copied(source_at(index), row, self._settings))
            else:
                self._footer.rows.add("ok")
        return rows

    def _count(self, row: TranslatedRow) -> None:
        footer, number = self._footer, self._footer.rows.total
        self._samples.offer(footer.source, number, row)
        footer.rows.add(row.status)
        footer.rows_to_retry += row.can_retry
        footer.rows_language_bound += row.is_only_language_bound
        if row.checks:
            footer.reasons.update(row.checks)
        for section, column in self._score_columns.items():
            summary, score = footer.scores[section], row.values.get(column.name)
            summary.count(score, column.top, row.status == "flagged" and column.check in row.checks)
            if score is not None and summary.is_among_lowest(score):
                summary.keep_lowest(low_row(score, footer.source, number, row, column.check))
