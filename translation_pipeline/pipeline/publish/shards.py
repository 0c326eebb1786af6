"""Writes the stale shards' output from the memory. No server is needed."""

import pyarrow as pa

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.output.shared_schema import align
from translation_pipeline.errors import ShardError
from translation_pipeline.log import get_logger
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.progress import Ticker
from translation_pipeline.pipeline.publish.samples import Samples
from translation_pipeline.pipeline.publish.writing import ShardWriting
from translation_pipeline.pipeline.reopening import close_shards
from translation_pipeline.pipeline.rows.assembly import NotTranslatedYet
from translation_pipeline.pipeline.scan.shards import ShardScan
from translation_pipeline.pipeline.scan.untranslated import field_warnings, untranslated_fields
from translation_pipeline.settings import Settings

log = get_logger(__name__)


def publish(pipeline: Pipeline, memory: Memory, scan: ShardScan, output: Folder, samples: Samples) -> None:
    """A shard that cannot be written keeps the output that it had. The scan is brought up to date."""
    settings, ticker, total, done = pipeline.settings, Ticker(), scan.stale_rows, 0

    def on_rows(rows: int) -> None:
        nonlocal done
        done += rows
        ticker.count("writing", done, total, "rows")

    shared = _align(scan, output, list(scan.stale), settings)
    for name, stale in list(scan.stale.items()):
        try:
            writing = ShardWriting(scan.shards[name], stale, pipeline, memory, samples)
            scan.done[name] = writing.write(output, shared, on_rows)
        except NotTranslatedYet:
            continue
        except ShardError as error:
            log.error("%s.", error)
            scan.give_up(name, error)
        else:
            del scan.stale[name]
            scan.written.append(name)
            scan.rows_copied += writing.rows_copied
    memory.commit()
    close_shards(output, scan.written)
    # The scan saw only a sample of the rows.
    for warning in field_warnings(settings, untranslated_fields(settings, scan.done.values(), [])):
        if scan.written and warning not in scan.warnings:
            scan.warnings.append(warning)
            log.warning("%s", warning)
    if scan.stale or scan.problems or settings.part:  # older output stays, or other parts have written meanwhile
        _align(scan, output, [], settings)


def _align(scan: ShardScan, output: Folder, incoming: list[str], settings: Settings) -> pa.Schema | None:
    """Brings the finished shards into line with the incoming ones, and returns the schema for those."""
    try:
        return align(output, [scan.shards[name] for name in incoming], settings)
    except ShardError as error:  # with them written, the output would not read as one dataset
        for name in incoming or [scan.output]:
            scan.give_up(name, error)
        return None
