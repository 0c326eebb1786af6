"""The part of the output that may be used: for scores, or for training."""

from dataclasses import dataclass

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.formats import Shard
from translation_pipeline.corpus.output.shards import Footer, OutputShard
from translation_pipeline.errors import ShardError
from translation_pipeline.log import get_logger
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.scan.shards import scan_shards
from translation_pipeline.pipeline.scan.staleness import Staleness
from translation_pipeline.settings import Settings
from translation_pipeline.units import some

log = get_logger(__name__)


@dataclass(frozen=True)
class FinishedShard:
    source: Shard
    shard: OutputShard
    footer: Footer


def finished_shards(settings: Settings, partial: bool) -> tuple[list[FinishedShard], list[str]]:
    """Those that are up to date, by their sources' names, and the names of the rest, which `partial` must allow."""
    found, output = scan_shards(Pipeline(settings, needs_weights=False)), Folder(settings.output)
    usable = found.usable
    left = {name: stale.why for name, stale in found.stale.items() if name not in usable} | found.problems
    if not usable:
        raise ShardError(f"No shard in {settings.output} is up to date. `status` says why, and `run` translates them.")
    if left and not partial:
        name, reason = min(left.items())
        raise ShardError(
            f"Not up to date: {len(left):,} of the shards, such as {name} ({reason}). "
            "Use `run` first, or go on without them with --partial."
        )
    if earlier := [name for name, stale in found.stale.items() if stale.reason is Staleness.RELEASE]:
        log.warning("Written by an earlier release: %s. `run` applies today's checks to them.", some(earlier))
    files = {file.name: file for file in output.list()}
    sources = [found.shards[name] for name in usable]
    shards = [FinishedShard(one, OutputShard(output, files[one.output_name]), usable[one.name]) for one in sources]
    return shards, sorted(left)
