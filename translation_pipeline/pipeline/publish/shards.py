"""Writes the stale shards' output from the earlier output and the memory. No server is needed."""

from collections import Counter
from collections.abc import Generator, Iterator
from functools import cached_property
from itertools import chain

import pyarrow as pa

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.output.lengths import bands, length_warning
from translation_pipeline.corpus.output.shared_schema import align
from translation_pipeline.errors import ShardError
from translation_pipeline.log import get_logger
from translation_pipeline.pipeline.progress import Ticker
from translation_pipeline.pipeline.publish.samples import Samples
from translation_pipeline.pipeline.publish.writing import NotTranslatedYet, ShardWriting
from translation_pipeline.pipeline.record.keeping import forget_rows, seen_mark
from translation_pipeline.pipeline.record.record import Record
from translation_pipeline.pipeline.rows.reading import Opened
from translation_pipeline.pipeline.scan.shards import ShardScan
from translation_pipeline.pipeline.scan.untranslated import field_warnings, untranslated_fields
from translation_pipeline.settings import Settings
from translation_pipeline.units import counted

log = get_logger(__name__)


class Publisher:
    """A shard that cannot be written keeps the output that it had. The scan is kept up to date."""

    def __init__(self, record: Record, scan: ShardScan, output: Folder, samples: Samples) -> None:
        self._record, self._scan, self._output, self._samples = record, scan, output, samples
        self._settings = record.pipeline.settings
        self._new: set[str] = set()  # written shards of which the memory has every translation

    @property
    def rows_left(self) -> int:
        return self._scan.stale_rows

    @cached_property
    def _shared_schema(self) -> pa.Schema | None:
        return _align(self._scan, self._output, list(self._scan.stale), self._settings)

    def steps(self, name: str, opened: Opened) -> Generator[int, None, None]:
        """Writes one shard, as `ShardWriting.steps` does. Call `begin` before, and go through `end` afterwards."""
        scan, shared = self._scan, self._shared_schema
        if not (stale := scan.stale.get(name)):
            return
        try:
            writing = ShardWriting(scan.shards[name], stale, self._record, self._samples)
            scan.done[name] = yield from writing.steps(self._output, shared, opened)
        except NotTranslatedYet:
            return
        except ShardError as error:
            log.error("%s.", error)
            scan.give_up(name, error)
            return
        self._new |= {name} if not stale.footer or self._record.redo.rows == "all" else set()
        del scan.stale[name]
        scan.written += [name] * (name not in scan.written)
        scan.rows_copied += writing.rows_copied

    def begin(self) -> None:
        self._record.eviction.begin_shard()

    def end(self, name: str) -> Iterator[None]:
        if name in self._new:
            self._record.memory.note(seen_mark(self._scan.shards[name].output_name))
        if name in self._scan.done:
            yield from self._record.eviction.end_shard(name)

    def write_the_rest(self) -> None:
        ticker, total, done = Ticker(), self.rows_left, 0
        for name in list(self._scan.stale):
            self.begin()
            for _ in chain(self.steps(name, lambda _: None), self.end(name)):
                ticker.count("writing", min(done := done + 1, total), total, "rows")
        eviction, is_finished = self._record.eviction, not (self._scan.left or self._scan.problems)
        eviction.end_run(is_finished)
        if is_finished and eviction.is_full and not self._settings.part:  # other parts may still need its rows
            forget_rows(self._record)
        eviction.shrink()
        self._record.memory.commit()
        _finish(self._scan, self._output, self._settings)


def _finish(scan: ShardScan, output: Folder, settings: Settings) -> None:
    # The scan saw only a sample of the rows.
    fields = untranslated_fields(settings, scan.done.values(), [])
    by_length = length_warning(bands(footer.lengths for footer in scan.done.values()))
    for warning in filter(None, (*field_warnings(settings, fields), *_unchanged_columns(scan, settings), by_length)):
        if scan.written and warning not in scan.warnings:
            scan.warnings.append(warning)
            log.warning("%s", warning)
    _align(scan, output, [], settings)  # older output may have stayed, or other parts have written meanwhile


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
