"""Writes the stale shards' output from the memory. No server is needed."""

from collections.abc import Callable

import pyarrow as pa

from translation_pipeline import quality
from translation_pipeline.corpus.alignment import align
from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.formats import Batch
from translation_pipeline.corpus.json_values import array_of
from translation_pipeline.corpus.output import NOTES_COLUMN, Footer, output_schema, translation_column, write_shard
from translation_pipeline.corpus.prose import ProseFinder
from translation_pipeline.corpus.scores import ScoreSummary, score_columns
from translation_pipeline.errors import ShardError
from translation_pipeline.log import get_logger
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.assembly import NotTranslatedYet, TranslatedRow
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.progress import Ticker
from translation_pipeline.pipeline.reading import RowReader, look_up
from translation_pipeline.pipeline.reopening import close_shards
from translation_pipeline.pipeline.samples import Samples
from translation_pipeline.pipeline.scan import ShardScan
from translation_pipeline.pipeline.score_summaries import summarize
from translation_pipeline.pipeline.untranslated import field_warnings, found_fields, untranslated_fields
from translation_pipeline.settings import Settings

log = get_logger(__name__)


def publish(pipeline: Pipeline, memory: Memory, scan: ShardScan, samples: Samples) -> None:
    """A shard that cannot be written keeps the output that it had. The scan is brought up to date."""
    ticker, total, done = Ticker(), scan.stale_rows, 0

    def on_rows(name: str, first: int, rows: list[TranslatedRow]) -> None:
        nonlocal done
        done += len(rows)
        for number, row in enumerate(rows, first):
            samples.offer(name, number, row)
        ticker.count("writing", done, total, "rows")

    shared = _align(scan, list(scan.stale), pipeline.settings)
    for name in list(scan.stale):
        try:
            scan.done[name] = _write(name, pipeline, memory, scan, shared, on_rows)
        except NotTranslatedYet:
            continue
        except ShardError as error:
            log.error("%s.", error)
            scan.give_up(name, error)
        else:
            del scan.stale[name]
            scan.written.append(name)
    memory.commit()
    close_shards(Folder(scan.output), scan.written)
    # The scan saw only a sample of the rows.
    for warning in field_warnings(pipeline.settings, untranslated_fields(pipeline.settings, scan.done.values(), [])):
        if scan.written and warning not in scan.warnings:
            scan.warnings.append(warning)
            log.warning("%s", warning)
    if scan.stale or scan.problems:  # their older output stays
        _align(scan, [], pipeline.settings)


def _align(scan: ShardScan, incoming: list[str], settings: Settings) -> pa.Schema | None:
    """Brings the finished shards into line with the incoming ones, and returns the schema for those."""
    try:
        return align(Folder(scan.output), [scan.shards[name] for name in incoming], settings)
    except ShardError as error:  # with them written, the output would not read as one dataset
        for name in incoming or [scan.output]:
            scan.give_up(name, error)
        return None


def _write(
    name: str,
    pipeline: Pipeline,
    memory: Memory,
    scan: ShardScan,
    shared: pa.Schema | None,
    on_rows: Callable[[str, int, list[TranslatedRow]], None],
) -> Footer:
    settings, shard, stale = pipeline.settings, scan.shards[name], scan.stale[name]
    try:
        shard = shard.verified(stale.fingerprint)
    except ShardError:
        pipeline.fingerprints.forget(shard.folder, shard.file)
        raise
    schema, reader = output_schema(shard, settings), RowReader(shard, pipeline, stale.is_carried)
    selection, has_drafts = reader.selection, settings.refine is not None
    finder = ProseFinder(selection.selectors, settings.keep)
    footer = Footer(
        source=name,
        source_fingerprint=stale.fingerprint,
        is_carried=stale.is_carried,
        signature=pipeline.signature,
        checks_version=quality.VERSION,
        models={stage.name: stage.model for stage in pipeline.stages},
        columns={column: translation_column(column, settings) for column in selection.selectors},
        scores={section: ScoreSummary() for section in score_columns(settings)},
    )
    try:
        with write_shard(Folder(scan.output), shard.output_name, schema, footer, shared) as writer:
            for batch in shard.batches():
                rows = []
                for source in reader.rows_of(batch):
                    look_up(source, pipeline.stages, memory)
                    rows.append(TranslatedRow(source, has_drafts))
                finder.add(batch.rows)
                on_rows(name, footer.rows.total, rows)
                summarize(footer.scores, name, footer.rows.total, rows)
                for row in rows:
                    footer.rows.add(row.status)
                    footer.rows_to_retry += row.can_retry
                    footer.rows_language_bound += row.is_only_language_bound
                    footer.reasons.update(row.checks)
                writer.write(_with_translations(batch, rows, schema, has_drafts))
            footer.untranslated = found_fields(finder, settings.source_lang)
    except pa.ArrowException as error:
        raise ShardError(f"{name} cannot be written as Parquet: {error}") from None
    return footer


def _with_translations(batch: Batch, rows: list[TranslatedRow], schema: pa.Schema, has_drafts: bool) -> pa.RecordBatch:
    added = []
    for column in rows[0].cells:
        added.append([row.cells[column].final for row in rows])
        if has_drafts:
            added.append([row.cells[column].draft for row in rows])
    added += [[row.status for row in rows], [row.notes for row in rows]]
    added += [[row.values.get(name) for row in rows] for name in schema.names[schema.names.index(NOTES_COLUMN) + 1 :]]
    arrays = [array_of(values, kind) for values, kind in zip(added, schema.types[-len(added) :], strict=True)]
    return pa.RecordBatch.from_arrays([*batch.rows.columns, *arrays], schema=schema)
