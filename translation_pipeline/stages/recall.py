"""What the memory holds for a segment, and whether it must be asked for."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from translation_pipeline import quality
from translation_pipeline.corpus.fields import cells, map_texts
from translation_pipeline.corpus.formats import Batch, Shard
from translation_pipeline.errors import TextError
from translation_pipeline.prompts import Question
from translation_pipeline.stages.memory import Memory, Outcome
from translation_pipeline.stages.recipe import Recipe
from translation_pipeline.stages.stage import Stage
from translation_pipeline.text import Segment

MAX_TRIES = 3
PIECEWISE = "piecewise"  # the reason that repair itself gives, which no check can see in the text


@dataclass(frozen=True, slots=True)
class Recalled:
    question: Question
    key: bytes
    outcome: Outcome | None  # None if there is none, or if today's checks reject it
    is_new: bool


class Recall:
    def __init__(self, recipe: Recipe, memory: Memory, run: str) -> None:
        self.recipe = recipe
        self.memory = memory
        self.run = run

    def rows(self, stage: Stage, batch: Batch) -> Iterator[list[Segment]]:
        """Each row's segments for the stage. A text that cannot be cut has none, and fails when it is written."""
        columns = [cells(batch.rows.column(name)) for name in stage.columns]
        for index, row in enumerate(zip(*columns, strict=True)):
            segments: list[Segment] = []
            for cell in () if index in batch.damaged else row:
                with suppress(TextError):
                    segments += self._segments(cell)
            yield segments

    def keys(self, shard: Shard) -> Iterator[bytes]:
        """Of all that the shard needs, as far as the memory has the earlier stages."""
        for stage in self.recipe.stages:
            for batch in shard.batches(stage.columns) if set(stage.columns) <= set(shard.layout.schema.names) else ():
                found = (self.of(stage, segment) for row in self.rows(stage, batch) for segment in row)
                yield from (recalled.key for recalled in found if recalled)

    def of(self, stage: Stage, segment: Segment) -> Recalled | None:
        """None for a refinement of a segment that has no draft."""
        if stage is self.recipe.draft:
            return self._look_up(stage, stage.question(segment))
        draft = self.draft(segment).outcome
        return self.refinement(segment, draft) if draft else None

    def draft(self, segment: Segment) -> Recalled:
        return self._look_up(self.recipe.draft, self.recipe.draft.question(segment))

    def refinement(self, segment: Segment, draft: Outcome) -> Recalled | None:
        stage = self.recipe.refine
        return self._look_up(stage, stage.question(segment, draft.text)) if stage and draft.text else None

    def must_ask(self, outcome: Outcome | None) -> bool:
        if outcome is None:
            return True
        may_retry = outcome.tries < MAX_TRIES or self.recipe.settings.retry_failed
        return outcome.is_worth_retrying and outcome.run != self.run and may_retry

    def _segments(self, cell: object) -> list[Segment]:
        found: list[Segment] = []
        map_texts(cell, lambda source: found.extend(self.recipe.cut(source).segments))
        return found

    def _look_up(self, stage: Stage, question: Question) -> Recalled:
        key = stage.key(question)
        stored = outcome = self.memory.get(key)
        if stored and stored.text is not None and stored.checks_version != quality.VERSION:
            outcome = _judged_again(stage, question, stored, stored.text)
            if outcome:
                self.memory.put(key, stage.name, question.segment.text, outcome)
        return Recalled(question, key, outcome, is_new=stored is None)


def check_name(reason: str) -> str:
    return reason.partition(":")[0]


def _judged_again(stage: Stage, question: Question, stored: Outcome, text: str) -> Outcome | None:
    """None if the checks have a new objection. An old doubt has been through repair already."""
    findings = stage.review(question, stage.candidate(question.segment, text))
    known = set(map(check_name, stored.reasons))
    if any(finding.unusable or finding.check not in known for finding in findings):
        return None
    reasons = (*map(str, findings), *(reason for reason in stored.reasons if check_name(reason) == PIECEWISE))
    return replace(stored, status="flagged" if reasons else "ok", reasons=reasons, checks_version=quality.VERSION)
