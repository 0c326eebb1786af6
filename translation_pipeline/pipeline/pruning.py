"""Makes the memory smaller. No written row depends on it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import chain
from pathlib import PurePath

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.listing import list_input
from translation_pipeline.corpus.output.shards import output_schema
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.locking import RunLock
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.record.keeping import forget_rows, keep_rows
from translation_pipeline.pipeline.record.record import Record
from translation_pipeline.pipeline.rows.reading import RowReader, read_rows
from translation_pipeline.pipeline.rows.row import Row
from translation_pipeline.pipeline.scan.shards import ShardScan, scan_shards
from translation_pipeline.settings import Settings


def prune_memory(settings: Settings, unused: bool, statuses: Sequence[str], stored_before: float | None) -> int:
    """Returns how many entries are deleted."""
    pipeline, name = Pipeline(settings), f"prune-{os.getpid()}"
    with closing(RunLock(settings, name).take()), closing(Memory(settings, name)) as memory:
        reported = [PurePath(file.name).stem for file in Folder(settings.output).list("_runs")]
        needed = None
        if unused:
            scan = scan_shards(pipeline)
            record = Record(pipeline, memory, scan.redo)
            keep_rows(record, scan)
            if not (scan.stale or scan.problems or statuses or stored_before):
                forget_rows(record)
            rows = chain(_all_rows(pipeline), _open_rows(record, scan))
            needed = (answer.key for row in rows for answer in pipeline.answered(row, memory).answers)
        elif not statuses or "ok" in statuses:  # it will no longer answer for the shards that it has seen
            memory.forget("seen")
        return memory.prune(statuses, stored_before, needed, reported)


def _all_rows(pipeline: Pipeline) -> Iterator[Row]:
    """Also of the shards that the globs leave out. One that cannot be read stops it: its keys are unknown."""
    listing = list_input(pipeline.settings)
    for shard in listing.shards:
        output_schema(shard, pipeline.settings)
    for shard in (*listing.shards, *listing.left_out):
        yield from read_rows(shard, pipeline)


def _open_rows(record: Record, scan: ShardScan) -> Iterator[Row]:
    """An interrupted run may have asked about written texts, which the memory lacks."""
    for name, stale in scan.stale.items():
        reader = RowReader(scan.shards[name], record, stale)
        yield from (
            row for batch in reader.selection.batches() for row in reader.rows_of(batch) if isinstance(row, Row)
        )
