"""Counts what each stage would have to ask for."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice

from translation_pipeline.corpus.formats import Shard
from translation_pipeline.errors import ShardError
from translation_pipeline.prompts import Question, Request
from translation_pipeline.stages.recall import Recall
from translation_pipeline.stages.stage import Stage
from translation_pipeline.stages.survey import Survey
from translation_pipeline.text import Segment

_COUNTS = ("in_memory", "repeated", "to_translate", "source_chars", "source_bytes", "prompt_bytes")
_DRAFT_TO_COME = "(the draft)"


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

    def count(self, recall: Recall, stage: Stage, segment: Segment) -> None:
        draft = recall.draft(segment)
        if stage is not recall.recipe.draft and recall.must_ask(draft.outcome):
            question = stage.question(segment, _DRAFT_TO_COME)
            self._ask(stage, question, stage.key(question), unseen_bytes=len(segment.text.encode()))
        elif recalled := draft if stage is recall.recipe.draft else recall.of(stage, segment):
            if recall.must_ask(recalled.outcome):
                self._ask(stage, recalled.question, recalled.key)
            else:
                self.in_memory += 1

    def scale(self, factor: float) -> None:
        for name in _COUNTS:
            setattr(self, name, round(getattr(self, name) * factor))

    def _ask(self, stage: Stage, question: Question, key: bytes, unseen_bytes: int = 0) -> None:
        if key in self._keys:
            self.repeated += 1
            return
        self._keys.add(key)
        request = stage.family.request(question)
        self.first_request = self.first_request or request
        self.to_translate += 1
        self.source_chars += len(question.segment.text)
        self.source_bytes += len(question.segment.text.encode())
        self.prompt_bytes += request.prompt_bytes() + unseen_bytes


def measure(recall: Recall, found: Survey, most_rows: int) -> tuple[int, dict[str, Workload]]:
    """The rows read, and each stage's work. Of a larger corpus it reads the same share of every shard, and scales."""
    workloads = {stage.name: Workload() for stage in recall.recipe.stages}
    share, rows_read = min(most_rows / max(found.stale_rows, 1), 1), 0
    for stale in list(found.stale.values()):
        rows = math.ceil(stale.shard.layout.rows * share)
        try:
            for stage in recall.recipe.stages:
                for segment in _segments(recall, stage, stale.shard, rows):
                    workloads[stage.name].count(recall, stage, segment)
        except ShardError as error:
            found.give_up(stale.shard, error)
        else:
            rows_read += rows
    for workload in workloads.values():
        workload.scale(found.stale_rows / max(rows_read, 1))
    return rows_read, workloads


def _segments(recall: Recall, stage: Stage, shard: Shard, rows: int) -> Iterator[Segment]:
    for segments in islice((row for batch in shard.batches(stage.columns) for row in recall.rows(stage, batch)), rows):
        yield from segments
