"""Deletes from the memory what is no longer wanted."""

from collections.abc import Iterator, Sequence
from contextlib import closing

from translation_pipeline.corpus.listing import list_input
from translation_pipeline.corpus.output import output_schema
from translation_pipeline.settings import Settings
from translation_pipeline.stages.recall import Recall
from translation_pipeline.stages.run import Run


def prune_memory(settings: Settings, unused: bool, statuses: Sequence[str], stored_before: float | None) -> int:
    with closing(Run(settings)) as run:
        run.lock()
        return run.recall.memory.prune(statuses, stored_before, _keys_in_use(run.recall) if unused else None)


def _keys_in_use(recall: Recall) -> Iterator[bytes]:
    """Also of the shards that the globs leave out. One that cannot be read stops the pruning: its keys are unknown."""
    listing = list_input(recall.recipe.settings)
    for shard in listing.shards:
        output_schema(shard, recall.recipe.settings)
    for shard in (*listing.shards, *listing.left_out):
        for stage in recall.recipe.stages:
            for batch in shard.batches(stage.columns) if set(stage.columns) <= set(shard.layout.schema.names) else ():
                found = (recall.of(stage, segment) for row in recall.rows(stage, batch) for segment in row)
                yield from (recalled.key for recalled in found if recalled)
