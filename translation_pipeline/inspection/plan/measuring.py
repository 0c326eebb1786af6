"""Takes some rows of some stale shards as a run would, and scales what it finds up to the corpus."""

import gc
import math
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from translation_pipeline.corpus.fields.selection import Selection, SourceRow
from translation_pipeline.corpus.fields.shape import RowShape
from translation_pipeline.corpus.formats import Batch, Shard
from translation_pipeline.corpus.sampling import excerpt
from translation_pipeline.errors import ShardError
from translation_pipeline.inspection.plan.survey import Survey
from translation_pipeline.inspection.plan.workload import Workload
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.record.keeping import keep_rows, seen_mark
from translation_pipeline.pipeline.record.record import Record
from translation_pipeline.pipeline.rows.reading import RowReader
from translation_pipeline.pipeline.rows.row import Row
from translation_pipeline.pipeline.scan.staleness import Staleness
from translation_pipeline.text.protect.hiding import without_reasoning

USUAL_ROWS = 5000
_CHARS_FOR_A_ROW = 500  # so fewer rows are taken where they are longer
_SEARCHED_BYTES = 2 << 20
_PASSED_OVER = Row(SourceRow({}), (), RowShape(()))
_SHARDS, _LOOKED_AT_FOR_A_ROW = 24, 10


class _Seen(NamedTuple):
    number: int
    chars: int  # of its chosen texts and its tools' values; none if it is skipped


@dataclass
class Measures:
    workloads: dict[str, Workload]
    rows_read: int = 0
    opening_seconds: float = 0  # of a core, to parse every row once
    source_bytes: float = 0  # compressed as in the output, like the next
    text_bytes: float = 0
    replaced_bytes: float = 0  # of the output that is there now
    chars: float = 0  # of the chosen texts
    reasoning_chars: float = 0
    warnings: list[str] = field(default_factory=list)


def measure(pipeline: Pipeline, memory: Memory, survey: Survey, most_rows: int) -> Measures:
    found, scan = Measures({stage.name: Workload() for stage in pipeline.stages}), survey.scan
    record = Record(pipeline, memory, scan.redo)
    if _bytes_to_search(survey, memory) <= _SEARCHED_BYTES * max(most_rows / USUAL_ROWS, 1):
        keep_rows(record, scan)
    else:
        found.warnings.append(
            "The output is too large to search now, so rows that were moved or set aside count as new."
        )
    names = survey.to_measure(len(scan.stale) if scan.stale_rows <= most_rows else _SHARDS)
    weights, looks = survey.weights(names, list(scan.stale)), {}
    share = min(most_rows / max(sum(scan.stale[name].rows for name in names), 1), 1)
    for name in names:
        try:
            looks[name] = _Look(scan.shards[name], pipeline, share, bool(scan.stale[name].footer))
        except ShardError as error:
            scan.give_up(name, error)
    sizes = [one.chars for look in looks.values() for one in look.seen if one.chars]
    most_chars = max(most_rows, USUAL_ROWS) * _CHARS_FOR_A_ROW
    share = min(most_rows / max(len(sizes), 1), most_chars / max(sum(sizes), 1), 1)
    gc.collect()  # or its pause would be timed, and scaled up
    for name, look in looks.items():
        weight = weights[name] * survey.weight(name)
        try:
            look.add_to(found, RowReader(look.shard, record, scan.stale[name]), memory, share, weight)
        except ShardError as error:
            scan.give_up(name, error)
        if written := survey.written.get(look.shard.output_name):
            found.replaced_bytes += written.size * weight * look.shard.share_read
    found.workloads = {name: one.rounded() for name, one in found.workloads.items()}
    return found


def _bytes_to_search(survey: Survey, memory: Memory) -> int:
    """Of the output that a run would read for rows that are wanted in another place."""
    scan = survey.scan
    changed = {scan.shards[name].output_name for name, one in scan.stale.items() if one.reason is Staleness.SOURCE}
    expected = (one.output_name for one in survey.shards if one.output_name in survey.written)
    names = [*scan.orphans, *(name for name in expected if name in changed or not memory.has(seen_mark(name)))]
    names += [name for name in survey.written if name.startswith("_skipped/")]
    return sum(survey.written[name].size for name in names if name in survey.written) if scan.stale else 0


class _Look:
    """One shard's rows, as far as they are read, with the sizes of those that are looked at."""

    def __init__(self, shard: Shard, pipeline: Pipeline, share: float, has_output: bool) -> None:
        settings, self._has_output = pipeline.settings, has_output
        self.shard, self._pipeline, self.seen = shard, pipeline, list[_Seen]()
        self._selection = selection = Selection(shard, settings, strict=False)
        keep = settings.keep.model_copy(update={"reasoning": True})
        self._answers = Selection(shard, settings.model_copy(update={"keep": keep}), strict=False).selectors
        self._batches = list(shard.batches()) if selection.selectors else []
        self._rows = sum(batch.rows.num_rows for batch in self._batches)
        share *= _LOOKED_AT_FOR_A_ROW / max(settings.sample.share if settings.sample else 1, 0.2)
        numbers, texts = _spread(self._rows, share), []
        for number, row in zip(numbers, self._sources(numbers), strict=True):
            # A translation is a whole cell, with all in it that stays.
            texts += [str(cell.value) for cell in row.cells.values() if cell.value is not None]
            chars = sum(len(text.value) for cell in row.cells.values() for text in cell.texts)
            self.seen.append(_Seen(number, chars + sum(len(one.text) for one in row.tool_values)))
        self._text_bytes = len(pa.compress("".join(texts).encode(errors="replace"), "zstd"))

    def add_to(self, found: Measures, reader: RowReader, memory: Memory, share: float, weight: float) -> None:
        """Rows of every length are taken, and scaled by their characters, so that no long one decides by chance."""
        pipeline, with_text = self._pipeline, sorted((one for one in self.seen if one.chars), key=lambda one: one.chars)
        taken = sorted(with_text[at] for at in _spread(len(with_text), share))
        found.source_bytes += weight * _as_parquet(self._batches)
        weight *= self._rows / max(len(self.seen), 1)
        found.text_bytes += weight * self._text_bytes
        weight *= sum(one.chars for one in with_text) / max(sum(one.chars for one in taken), 1)
        found.rows_read += len(taken) + math.ceil((len(self.seen) - len(with_text)) * share)
        own = {name: Workload(keys=one.keys) for name, one in found.workloads.items()}
        for row, is_copied, seconds in self._opened(reader, [one.number for one in taken]):
            found.opening_seconds += weight * seconds
            for stage in pipeline.stages:
                began = time.thread_time()
                row = own[stage.name].count(stage, row, memory, is_copied)
                own[stage.name].cpu_seconds += 0 if is_copied else time.thread_time() - began
            self._add_reasoning(found, row.source, weight)
        for name, one in own.items():
            found.workloads[name].add(one, weight)

    def _opened(self, reader: RowReader, numbers: list[int]) -> Iterator[tuple[Row, bool, float]]:
        """Each with whether a run copies it, and the CPU time. An earlier output is read in step with every row."""
        batches, wanted = self._batches, set(numbers)
        if not self._has_output:
            batches, wanted = list(excerpt(batches, numbers)), set(range(len(numbers)))
        began = time.thread_time()
        for batch in batches:
            source_at = self._selection.rows(batch)
            for index, row in enumerate(reader.rows_of(batch, lambda at: None if at in wanted else _PASSED_OVER)):
                if row is not _PASSED_OVER:
                    seconds = time.thread_time() - began
                    opened = row if isinstance(row, Row) else self._pipeline.row(source_at(index), {})
                    yield opened, opened is not row, seconds
                began = time.thread_time()

    def _add_reasoning(self, found: Measures, row: SourceRow, weight: float) -> None:
        for name, cell in row.cells.items() if not self._pipeline.settings.keep.reasoning else ():
            whole = sum(len(text.value) for text in cell.texts)
            answers = self._answers[name].texts(cell.value) if whole else ()
            found.chars += weight * whole
            found.reasoning_chars += weight * (whole - sum(len(without_reasoning(one.value)) for one in answers))

    def _sources(self, numbers: Sequence[int]) -> Iterator[SourceRow]:
        return (row for batch in excerpt(self._batches, numbers) for row in self._selection.rows_of(batch))


def _spread(count: int, share: float) -> list[int]:
    """That share of the numbers below `count`, evenly."""
    wanted = min(math.ceil(count * share), count)
    return [int((at + 0.5) * count / wanted) for at in range(wanted)]


def _as_parquet(batches: Sequence[Batch]) -> int:
    sink = pa.MockOutputStream()
    with suppress(pa.ArrowException, ValueError):  # there are no rows, or a run will say what is wrong with them
        pq.write_table(pa.Table.from_batches([one.rows for one in batches]), sink, compression="zstd")
    return int(sink.size())
