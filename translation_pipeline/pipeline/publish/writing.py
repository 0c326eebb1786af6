"""Writes one shard's output, and counts its rows in the footer."""

from collections import Counter
from collections.abc import Generator
from importlib.metadata import version

import pyarrow as pa
import pyarrow.compute as pc

from translation_pipeline import quality
from translation_pipeline.corpus.corrections import effect, source_digest
from translation_pipeline.corpus.fields.prose import ProseFinder
from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.formats import Batch, Shard
from translation_pipeline.corpus.json_values import array_of
from translation_pipeline.corpus.output import notes
from translation_pipeline.corpus.output.scores import ScoreSummary, score_columns
from translation_pipeline.corpus.output.shards import (
    NOTES_COLUMN,
    STATUS_COLUMN,
    Footer,
    output_schema,
    translation_column,
    write_shard,
)
from translation_pipeline.corpus.output.written_rows import WrittenRow
from translation_pipeline.errors import ShardError
from translation_pipeline.intervals import SampleCounts
from translation_pipeline.log import get_logger
from translation_pipeline.pipeline.publish.samples import Samples, low_row
from translation_pipeline.pipeline.record.record import Record
from translation_pipeline.pipeline.rows.assembly import TranslatedRow
from translation_pipeline.pipeline.rows.reading import Opened, RowReader
from translation_pipeline.pipeline.rows.row import Answer, Row
from translation_pipeline.pipeline.rows.verifier import RAISED
from translation_pipeline.pipeline.scan.staleness import StaleShard
from translation_pipeline.pipeline.scan.untranslated import found_fields

log = get_logger(__name__)
_EXCEPTIONS_LOGGED = 5  # for each shard


class NotTranslatedYet(Exception):
    """A segment has no outcome, so its shard cannot be written."""


class ShardWriting:
    def __init__(self, shard: Shard, stale: StaleShard, record: Record, samples: Samples) -> None:
        pipeline, redo = record.pipeline, record.redo
        try:
            self._shard = shard.verified(stale.fingerprint)
        except ShardError:
            pipeline.fingerprints.forget(shard.folder, shard.file)
            raise
        self._pipeline = pipeline
        self._settings = settings = pipeline.settings
        self._memory, self._eviction = record.memory, record.eviction
        self._samples = samples
        self._reader = RowReader(self._shard, record, stale)
        self.rows_copied = self._exceptions = 0
        self._score_columns = score_columns(settings)
        self._footer = Footer(
            source=shard.name,
            source_fingerprint=stale.fingerprint,
            existing=stale.existing,
            existing_columns=self._reader.selection.existing_columns,
            release=version("translation-pipeline"),
            recipe=pipeline.recipe,
            settings=pipeline.shaping,
            glossary=pipeline.glossary_pairs,
            glossary_digest=pipeline.glossary_digest,
            redone=redo.since or (stale.footer.redone if stale.footer else 0),
            rejected=len(redo.rejected),
            signature=pipeline.signature,
            checks_version=quality.VERSION,
            models={},  # a model's replies tell more of it
            columns={column: translation_column(column, settings) for column in self._reader.selection.selectors},
            scores={section: ScoreSummary(counted=SampleCounts()) for section in self._score_columns},
            part=str(settings.part) if settings.part else None,
        )

    def steps(self, output: Folder, shared: pa.Schema | None, opened: Opened) -> Generator[int, None, Footer]:
        """Yields each row's number before it takes that row, and -1 before the file appears.

        The first step and the last use no memory. Raises NotTranslatedYet or ShardError.
        """
        shard, footer, settings = self._shard, self._footer, self._settings
        schema, finder = output_schema(shard, settings), ProseFinder(self._reader.selection.selectors, settings.keep)
        try:
            with write_shard(output, shard.output_name, schema, footer, shared) as writer:
                for batch in shard.batches():
                    rows = yield from self._rows(batch, opened)
                    ours = list(schema)[batch.rows.num_columns :]
                    added = [array_of([row.get(field.name) for row in rows], field.type) for field in ours]
                    writer.write(whole := pa.RecordBatch.from_arrays([*batch.rows.columns, *added], schema=schema))
                    self._count_unchanged(whole)
                    statuses = whole.column(STATUS_COLUMN)
                    footer.lengths.count(whole, footer.columns, statuses, pc.equal(statuses, "ok"))
                    finder.add(batch.rows)
                yield -1
                footer.models = {stage.name: stage.model for stage in self._pipeline.stages}
                footer.untranslated = found_fields(finder, settings.source_lang)
                footer.corrections = effect(self._reader.applied.values())
                footer.corrected = sorted({source_digest(one.source) for one in self._reader.applied.values()})
        except pa.ArrowException as error:
            raise ShardError(f"{shard.name} cannot be written as Parquet: {error}") from None
        return footer.model_copy(update={"glossary": []})  # the run holds every shard's

    def _rows(self, batch: Batch, opened: Opened) -> Generator[int, None, list[WrittenRow]]:
        rows, source_at, settings = [], self._reader.selection.rows(batch), self._settings
        read, keys = self._reader.rows_of(batch, opened), list[bytes]()
        for index in range(batch.rows.num_rows):
            yield self._footer.rows.total
            if isinstance(row := next(read), Row):
                row = row if row.answers else self._pipeline.answered(row, self._memory)  # a held one has them
                if not row.is_complete:
                    raise NotTranslatedYet
                self._footer.rows_to_retry += any(map(_may_be_retried, row.answers))
                self._count(translated := self._pipeline.translated(row))
                rows.append(translated.as_written(settings))
                if translated.status != "failed":  # otherwise the memory has what the shard lacks
                    keys += [one.key for one in row.answers if one.is_needed and not _may_be_retried(one)]
                continue
            rows.append(row)
            self.rows_copied += 1
            if row[NOTES_COLUMN] or self._score_columns or self._samples.lacks("ok"):
                self._count(TranslatedRow.of_output(source_at(index), row, settings))
            else:
                self._footer.rows.add("ok")
        self._eviction.assembled(keys)
        return rows

    def _count(self, row: TranslatedRow) -> None:
        footer, number = self._footer, self._footer.rows.total
        self._samples.offer(footer.source, number, row)
        footer.rows.add(row.status)
        flags = notes.flags_of(row.notes) if row.status == "flagged" else set()
        if row.notes:
            footer.reasons.update(notes.checks_of(row.notes))
            if row.status == "ok" and (mended := notes.mended_for(row.notes)):
                footer.rows_mended.update(mended)
                footer.rows_ok_by_mending += 1
            footer.rows_unanswered += notes.is_unanswered(row.notes)
            footer.rows_language_bound += flags == {"language_bound"}
        for note in (note for note in row.notes if note.startswith(RAISED) and self._exceptions < _EXCEPTIONS_LOGGED):
            self._exceptions += 1
            log.warning("%s, row %d: %s.", footer.source, number + 1, note)
        for section, column in self._score_columns.items():
            summary, score = footer.scores[section], row.values.get(column.name)
            summary.count(score, column.top, column.check in flags)
            if score is not None and (row.status == "ok" or flags == {column.check}):
                summary.sample.rows += 1
                summary.sample.bad += bool(flags) or column.check in notes.mended_for(row.notes)
                summary.sample.ok += not flags
            if score is not None and summary.is_among_lowest(score):
                summary.keep_lowest(low_row(score, footer.source, number, row, column.check))

    def _count_unchanged(self, rows: pa.RecordBatch) -> None:
        for column, name in self._footer.columns.items():
            source, translation = rows.column(column), rows.column(name)
            if source.type == translation.type and source.type in (pa.string(), pa.large_string()):
                has_words = pc.match_substring_regex(source.filter(pc.equal(source, translation)), r"\pL+ \pL+ \pL+")
                self._footer.rows_unchanged += Counter({column: has_words.true_count})


def _may_be_retried(answer: Answer) -> bool:
    return bool(answer.is_needed and answer.outcome and answer.outcome.may_be_retried)
