"""Makes the memory smaller. No written row depends on it."""

import os
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import PurePath

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.listing import list_input
from translation_pipeline.corpus.output.shards import output_schema
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.locking import RunLock
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.rows.reading import read_rows
from translation_pipeline.settings import Settings


def prune_memory(settings: Settings, unused: bool, statuses: Sequence[str], stored_before: float | None) -> int:
    """Returns how many entries are deleted."""
    pipeline, name = Pipeline(settings), f"prune-{os.getpid()}"
    with closing(RunLock(settings, name).take()), closing(Memory(settings, name)) as memory:
        reported = [PurePath(file.name).stem for file in Folder(settings.output).list("_runs")]
        return memory.prune(statuses, stored_before, _needed(pipeline, memory) if unused else None, reported)


def _needed(pipeline: Pipeline, memory: Memory) -> Iterator[bytes]:
    """Also by the shards that the globs leave out. One that cannot be read stops it: its keys are unknown."""
    listing = list_input(pipeline.settings)
    for shard in listing.shards:
        output_schema(shard, pipeline.settings)
    for shard in (*listing.shards, *listing.left_out):
        for row in read_rows(shard, pipeline):
            yield from (answer.key for answer in pipeline.answered(row, memory).answers)
