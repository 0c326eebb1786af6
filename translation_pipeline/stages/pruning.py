"""Deletes from the memory what is no longer wanted, so that a shard that needs it asks for it again."""

from collections.abc import Sequence
from contextlib import closing

from translation_pipeline.corpus.listing import list_input
from translation_pipeline.corpus.output import output_schema
from translation_pipeline.settings import Settings
from translation_pipeline.stages.reopening import reopen_users
from translation_pipeline.stages.run import Run


def prune_memory(
    settings: Settings, unused: bool, statuses: Sequence[str], stored_before: float | None
) -> tuple[int, list[str]]:
    """How many entries are deleted, and the finished shards that the next run therefore takes again."""
    with closing(Run(settings)) as run:
        run.lock()
        recall, reopened = run.recall, []
        recall.memory.mark(statuses, stored_before)
        if unused:
            # Also of the shards that the globs leave out. One that cannot be read stops it: its keys are unknown.
            listing = list_input(settings)
            for shard in listing.shards:
                output_schema(shard, settings)
            for shard in (*listing.shards, *listing.left_out):
                recall.memory.unmark(recall.keys(shard))
        else:
            reopened = reopen_users(recall, recall.memory.is_marked)
        return recall.memory.delete_marked(), reopened
