"""Counts what each stage would have to ask for."""

import math
from dataclasses import dataclass, field
from itertools import islice

from translation_pipeline.errors import ShardError
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.rows.reading import look_up, read_rows
from translation_pipeline.pipeline.rows.row import PLANNED, Lookup
from translation_pipeline.pipeline.scan.shards import ShardScan
from translation_pipeline.pipeline.stages import Stage
from translation_pipeline.prompts import Request

_COUNTS = ("in_memory", "repeated", "to_translate", "source_chars", "source_bytes", "prompt_bytes")


@dataclass
class Workload:
    in_memory: int = 0
    repeated: int = 0  # of a segment that is counted in `to_translate`
    to_translate: int = 0
    source_chars: int = 0  # this and the next two are of those to translate
    source_bytes: int = 0
    prompt_bytes: int = 0
    first_request: Request | None = None
    _keys: set[bytes] = field(default_factory=set)

    def count(self, stage: Stage, lookup: Lookup, is_known: bool) -> None:
        if is_known:
            self.in_memory += 1
            return
        lookup.outcome = PLANNED  # so that the later stages count it too
        if lookup.key in self._keys:
            self.repeated += 1
            return
        self._keys.add(lookup.key)
        question, request = lookup.question, stage.family.request(lookup.question)
        size = len(question.segment.text.encode())
        self.first_request = self.first_request or request
        self.to_translate += 1
        self.source_chars += len(question.segment.text)
        self.source_bytes += size * stage.translates
        self.prompt_bytes += request.prompt_bytes() + size * (question.draft == PLANNED.text)

    def scale(self, factor: float) -> None:
        for name in _COUNTS:
            setattr(self, name, round(getattr(self, name) * factor))


def measure(pipeline: Pipeline, memory: Memory, scan: ShardScan, most_rows: int) -> tuple[int, dict[str, Workload]]:
    """The rows read, and each stage's work. Of a larger corpus it reads the same share of every shard, and scales."""
    workloads = {stage.name: Workload() for stage in pipeline.stages}
    share, rows_read = min(most_rows / max(scan.stale_rows, 1), 1), 0
    for name, stale in list(scan.stale.items()):
        rows = math.ceil(stale.rows * share)
        try:
            for row in islice(read_rows(scan.shards[name], pipeline, stale.reuse), rows):
                for stage in pipeline.stages:
                    for lookup in look_up(row, [stage], memory):
                        workloads[stage.name].count(stage, lookup, row.is_copied or not memory.must_ask(lookup.outcome))
        except ShardError as error:
            scan.give_up(name, error)
        else:
            rows_read += rows
    for workload in workloads.values():
        workload.scale(scan.stale_rows / max(rows_read, 1))
    return rows_read, workloads
