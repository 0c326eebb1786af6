"""Writes the stale shards' output from the earlier output and the memory. No server is needed."""

from collections import Counter
from collections.abc import Iterator

import pyarrow as pa

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.output.lengths import bands, length_warning
from translation_pipeline.corpus.output.shared_schema import align
from translation_pipeline.errors import ShardError
from translation_pipeline.log import get_logger
from translation_pipeline.pipeline.progress import Ticker
from translation_pipeline.pipeline.publish.samples import Samples
from translation_pipeline.pipeline.publish.writing import NotTranslatedYet, ShardWriting
from translation_pipeline.pipeline.record.keeping import seen_mark
from translation_pipeline.pipeline.record.record import Record
from translation_pipeline.pipeline.scan.shards import ShardScan
from translation_pipeline.pipeline.scan.untranslated import field_warnings, untranslated_fields
from translation_pipeline.settings import Settings
from translation_pipeline.units import counted

log = get_logger(__name__)


def publish(record: Record, scan: ShardScan, output: Folder, samples: Samples) -> None:
    """A shard that cannot be written keeps the output that it had. The scan is brought up to date."""
    settings, ticker, total, done = record.pipeline.settings, Ticker(), scan.stale_rows, 0

    def on_rows(rows: int) -> None:
        nonlocal done
        done += rows
        ticker.count("writing", done, total, "rows")

    shared = _align(scan, output, list(scan.stale), settings)
    for name, stale in list(scan.stale.items()):
        try:
            writing = ShardWriting(scan.shards[name], stale, record, samples)
            scan.done[name] = writing.write(output, shared, on_rows)
        except NotTranslatedYet:
            continue
        except ShardError as error:
            log.error("%s.", error)
            scan.give_up(name, error)
        else:
            if not stale.footer or record.redo.rows == "all":
                record.memory.note(seen_mark(scan.shards[name].output_name))
            del scan.stale[name]
            scan.written.append(name)
            scan.rows_copied += writing.rows_copied
    record.memory.commit()
    # The scan saw only a sample of the rows.
    fields = untranslated_fields(settings, scan.done.values(), [])
    by_length = length_warning(bands(footer.lengths for footer in scan.done.values()))
    for warning in filter(None, (*field_warnings(settings, fields), *_unchanged_columns(scan, settings), by_length)):
        if scan.written and warning not in scan.warnings:
            scan.warnings.append(warning)
            log.warning("%s", warning)
    if scan.stale or scan.problems or settings.part:  # older output stays, or other parts have written meanwhile
        _align(scan, output, [], settings)


def _unchanged_columns(scan: ShardScan, settings: Settings) -> Iterator[str]:
    unchanged, rows = sum((footer.rows_unchanged for footer in scan.done.values()), Counter[str]()), scan.rows.total
    for column in (column for column, count in unchanged.items() if count > rows / 2):
        remedy = " If its text is in comments or docstrings, set code_comments: translate." * (
            settings.code_comments == "keep"
        )
        yield f"{column} comes back unchanged in {unchanged[column]:,} of {counted(rows, 'row')}.{remedy}"


def _align(scan: ShardScan, output: Folder, incoming: list[str], settings: Settings) -> pa.Schema | None:
    """Brings the finished shards into line with the incoming ones, and returns the schema for those."""
    try:
        return align(output, [scan.shards[name] for name in incoming], settings)
    except ShardError as error:  # with them written, the output would not read as one dataset
        for name in incoming or [scan.output]:
            scan.give_up(name, error)
        return None
