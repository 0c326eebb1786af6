"""Writes one shard's output from the memory. No server is needed."""

from collections.abc import Callable, Iterator

import pyarrow as pa

from translation_pipeline import quality
from translation_pipeline.corpus.alignment import align
from translation_pipeline.corpus.fields import TEXT_KEYS, cells
from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.formats import Batch
from translation_pipeline.corpus.json_values import array_of
from translation_pipeline.corpus.output import Footer, output_schema, translation_column, write_shard
from translation_pipeline.errors import ShardError
from translation_pipeline.settings import Settings
from translation_pipeline.stages.recall import Recall, check_name
from translation_pipeline.stages.rows import Row
from translation_pipeline.stages.samples import Samples
from translation_pipeline.stages.survey import StaleShard, Survey


def align_output(found: Survey, output: Folder, settings: Settings, replacing: bool = True) -> pa.Schema | None:
    """Brings the finished shards into line with the stale ones, and returns the schema for those."""
    incoming = [stale.shard for stale in found.stale.values() if replacing]
    try:
        return align(output, incoming, settings)
    except ShardError as error:  # with them written, the output would not read as one dataset
        for shard in incoming:
            found.give_up(shard, error)
        if not incoming:
            found.problems[output.location] = str(error)
        return None


def publish(
    stale: StaleShard,
    recall: Recall,
    output: Folder,
    shared: pa.Schema | None,
    samples: Samples,
    on_rows: Callable[[int], None],
) -> Footer:
    """Raises NotTranslatedYet or ShardError, and then leaves the output as it was. `on_rows` hears of each batch."""
    recipe, settings = recall.recipe, recall.recipe.settings
    try:
        shard = stale.shard.verified(stale.fingerprint)
    except ShardError:
        recipe.fingerprints.forget(stale.shard.folder, stale.shard.file)
        raise
    schema = output_schema(shard, settings)
    footer = Footer(
        source=shard.name,
        source_fingerprint=stale.fingerprint,
        signature=recipe.signature,
        checks_version=quality.VERSION,
        models={stage.name: stage.description for stage in recipe.stages},
        columns={column: translation_column(column, settings) for column in settings.columns},
    )
    try:
        with write_shard(output, shard.output_name, schema, footer, shared) as writer:
            for batch in shard.batches():
                rows = list(rows_of(batch, recall))
                for row in rows:
                    samples.offer(shard.name, footer.rows.total, row)
                    _count(row, footer)
                writer.write(_with_translations(batch, rows, schema, has_drafts=recipe.refine is not None))
                on_rows(len(rows))
    except pa.ArrowException as error:
        raise ShardError(f"{shard.name} cannot be written as Parquet: {error}") from None
    return footer


def rows_of(batch: Batch, recall: Recall) -> Iterator[Row]:
    columns = {name: cells(batch.rows.column(name)) for name in recall.recipe.settings.columns}
    for index in range(batch.rows.num_rows):
        yield Row(recall, {name: values[index] for name, values in columns.items()}, batch.damaged.get(index))


def _count(row: Row, footer: Footer) -> None:
    footer.rows.add(row.status)
    footer.rows_to_retry += row.can_retry
    if notes := row.notes:
        footer.reasons.update(set(map(check_name, notes)) - {"more"})


def _with_translations(batch: Batch, rows: list[Row], schema: pa.Schema, has_drafts: bool) -> pa.RecordBatch:
    added = []
    for column in rows[0].cells:
        added.append([row.cells[column].final for row in rows])
        if has_drafts:
            added.append([row.cells[column].draft for row in rows])
    added += [[row.status for row in rows], [row.notes for row in rows]]
    arrays = [
        array_of(values, kind, TEXT_KEYS) for values, kind in zip(added, schema.types[-len(added) :], strict=True)
    ]
    return pa.RecordBatch.from_arrays([*batch.rows.columns, *arrays], schema=schema)
