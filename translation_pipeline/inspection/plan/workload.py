"""Counts what each stage would have to ask for."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from translation_pipeline.errors import ShardError
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.record.keeping import keep_rows
from translation_pipeline.pipeline.record.record import Record
from translation_pipeline.pipeline.requests.worker import Batch, missing_places
from translation_pipeline.pipeline.rows.reading import RowReader
from translation_pipeline.pipeline.rows.row import Row
from translation_pipeline.pipeline.scan.shards import ShardScan
from translation_pipeline.pipeline.stages import Stage
from translation_pipeline.prompts import Request

_COUNTS = ("in_memory", "repeated", "to_translate", "requests", "source_chars", "source_bytes", "prompt_bytes")


@dataclass
class Workload:
    in_memory: int = 0
    repeated: int = 0  # of a segment that is counted in `to_translate`
    to_translate: int = 0
    requests: int = 0  # this and the next three are of those to translate
    source_chars: int = 0
    source_bytes: int = 0
    prompt_bytes: int = 0
    first_request: Request | None = None
    _keys: set[bytes] = field(default_factory=set)

    def count(self, stage: Stage, row: Row, memory: Memory, is_copied: bool) -> Row:
        answers = stage.answers(row, memory)
        needed = [one for one in answers.values() if one.is_needed]
        unknown = 0 if is_copied else sum(memory.must_ask(one.outcome) for one in needed)
        missing = missing_places(row, answers, memory, self._keys.__contains__) if unknown else []
        self.in_memory += len(needed) - unknown + row.written_segments(stage.name) * stage.translates
        self.repeated += unknown - len(missing)
        for batch in stage.batches(row, answers, missing) if missing else ():
            self._count_request(stage, batch)
        # What is asked for again may yet succeed, so it is pending too.
        known = {at: one._replace(outcome=None) if memory.must_ask(one.outcome) else one for at, one in answers.items()}
        return stage.answered(row, known)

    def _count_request(self, stage: Stage, batch: Batch) -> None:
        if not batch.after:  # words in a formula come with its sentence
            shown = Batch.as_turn(
                [(one.segment, one.segment.text) for one in batch.follows]
            )  # the source tells the size
            request = stage.first_request(batch._replace(translated=tuple(shown)))
            self.first_request = self.first_request or request
            self.requests += 1
            self.prompt_bytes += request.prompt_bytes()
        for answer in batch.answers:
            self._keys.add(answer.key)
            self.to_translate += 1
            self.source_chars += len(answer.question.segment.text)
            self.source_bytes += len(answer.question.segment.text.encode()) * stage.translates

    def scale(self, factor: float) -> None:
        for name in _COUNTS:
            setattr(self, name, round(getattr(self, name) * factor))


def measure(pipeline: Pipeline, memory: Memory, scan: ShardScan, most_rows: int) -> tuple[int, dict[str, Workload]]:
    """The rows read, and each stage's work. Of a larger corpus it reads the same share of every shard, and scales."""
    workloads = {stage.name: Workload() for stage in pipeline.stages}
    keep_rows(record := Record(pipeline, memory, scan.redo), scan)
    share, rows_read = min(most_rows / max(scan.stale_rows, 1), 1), 0
    for name, stale in list(scan.stale.items()):
        rows = math.ceil(stale.rows * share)
        try:
            for row, is_copied in islice(_rows(RowReader(scan.shards[name], record, stale), pipeline), rows):
                for stage in pipeline.stages:
                    row = workloads[stage.name].count(stage, row, memory, is_copied)
        except ShardError as error:
            scan.give_up(name, error)
        else:
            rows_read += rows
    for workload in workloads.values():
        workload.scale(scan.stale_rows / max(rows_read, 1))
    return rows_read, workloads


def _rows(reader: RowReader, pipeline: Pipeline) -> Iterator[tuple[Row, bool]]:
    """Each with whether a run copies it from the earlier output."""
    for batch in reader.selection.batches():
        source_at = reader.selection.rows(batch)
        for index, row in enumerate(reader.rows_of(batch)):
            yield (row, False) if isinstance(row, Row) else (pipeline.row(source_at(index), {}), True)
