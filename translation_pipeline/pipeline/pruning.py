"""Deletes from the memory what is no longer wanted, so that a shard that needs it asks for it again."""

import os
from collections.abc import Sequence
from contextlib import closing

from translation_pipeline.corpus.listing import list_input
from translation_pipeline.corpus.output.shards import output_schema
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.locking import RunLock
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.scan.reopening import keys_of, reopen_users
from translation_pipeline.settings import Settings


def prune_memory(
    settings: Settings, unused: bool, statuses: Sequence[str], stored_before: float | None
) -> tuple[int, list[str]]:
    """How many entries are deleted, and the finished shards that the next run therefore takes again."""
    pipeline, name, reopened = Pipeline(settings), f"prune-{os.getpid()}", []
    with closing(RunLock(settings, name).take()), closing(Memory(settings, name)) as memory:
        memory.mark(statuses, stored_before)
        if unused:
            # Also of the shards that the globs leave out. One that cannot be read stops it: its keys are unknown.
            listing = list_input(settings)
            for shard in listing.shards:
                output_schema(shard, settings)
            for shard in (*listing.shards, *listing.left_out):
                memory.unmark(keys_of(shard, pipeline, memory))
        else:
            reopened = [shard.name for shard in reopen_users(pipeline, memory, memory.withdraw_if_marked)]
        return memory.delete_marked(), reopened
