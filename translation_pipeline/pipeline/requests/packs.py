"""Asks for the adjacent segments of a text in one request. Each is still checked and stored by itself."""

import asyncio
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, zip_longest
from typing import TYPE_CHECKING

from translation_pipeline import quality
from translation_pipeline.dispatch.tasks import task_group
from translation_pipeline.errors import RefusedError
from translation_pipeline.log import get_logger
from translation_pipeline.pipeline.requests.repair import Repair
from translation_pipeline.pipeline.requests.worker import Ask, Attempt
from translation_pipeline.pipeline.rows.row import Lookup
from translation_pipeline.prompts import Question
from translation_pipeline.text import Pack

if TYPE_CHECKING:
    from translation_pipeline.pipeline.stages.translation import TranslationStage

log = get_logger(__name__)
_TRIAL, _REMEMBERED = 20, 100  # packs


class Packer(Repair):
    def __init__(self, stage: "TranslationStage", ask: Ask) -> None:
        super().__init__(stage, ask)
        self._successes: deque[bool] = deque(maxlen=_REMEMBERED)
        self._has_stopped = False
        # Thousands are read ahead. Until the first have shown that the model can do it, only a few wait in the queue.
        server = stage.deployment.server
        self._on_trial = asyncio.Semaphore(2 * server.slots * server.replicas)

    def batches(self, missing: list[Lookup]) -> Iterator[list[Lookup]]:
        for document, group in groupby(missing, lambda lookup: lookup.place and lookup.place[0]):
            if not document or self._has_stopped:
                yield from ([lookup] for lookup in group)
                continue
            by_index = {lookup.place[1]: lookup for lookup in group if lookup.place}
            for run in document.packs(self._stage.segment_chars):
                for kind, lookups in groupby(map(by_index.get, run), _kind):
                    batch = list(filter(None, lookups))
                    yield from [batch] if kind else ([lookup] for lookup in batch)

    async def answer_batch(self, batch: list[Lookup], is_half: bool = False) -> list[Attempt]:
        attempts: list[Attempt] | None = None
        if len(batch) > 1 and not is_half and len(self._successes) < _TRIAL:
            async with self._on_trial:
                attempts = await self._ask_packed(batch, is_half)
        elif len(batch) > 1:
            attempts = await self._ask_packed(batch, is_half)
        async with task_group() as group:
            if attempts is None and len(batch) > 1:
                middle = len(batch) // 2
                halves = [group.create_task(self.answer_batch(half, True)) for half in (batch[:middle], batch[middle:])]
                return [attempt for half in await asyncio.gather(*halves) for attempt in half]
            tasks = [
                group.create_task(self._alone(lookup.question, packed, urgent=is_half or packed is not None))
                for lookup, packed in zip_longest(batch, attempts or ())
            ]
        return [task.result() for task in tasks]

    async def _alone(self, question: Question, packed: Attempt | None, urgent: bool) -> Attempt:
        if packed and not packed.findings:
            return packed
        return (await self.answer(question, urgent)).or_better(packed)

    async def _ask_packed(self, batch: list[Lookup], is_half: bool) -> list[Attempt] | None:
        """None unless the reply has the same blocks."""
        (document, first), questions = batch[0].place or (None, 0), [lookup.question for lookup in batch]
        assert document
        pack, family = document.pack(range(first, first + len(batch))), self._stage.family
        if self._has_stopped or not family.can_send(pack.segment):
            return None
        packed = _packed_question(pack, questions)
        try:
            reply = await self._send(family.request(packed), is_half)
        except RefusedError:
            return None
        whole = self._stage.candidate(packed, family.translation(reply))
        blocks = pack.unpack(whole.text) or pack.unpack(quality.unwrap(whole) or "") if reply.finished else None
        attempts = [self._reviewed(questions, blocks, index) for index in range(len(blocks))] if blocks else []
        if not is_half:
            self._count(bool(attempts) and sum(bool(one.findings) for one in attempts) <= len(batch) / 2)
        return attempts or None

    def _reviewed(self, questions: list[Question], blocks: list[str], index: int) -> Attempt:
        candidate = self._stage.candidate(questions[index], blocks[index])
        beside = [(questions[at].segment.text, blocks[at]) for at in (index - 1, index + 1) if 0 <= at < len(blocks)]
        attempt, repeat = self.reviewed(questions[index], candidate), quality.repeated_neighbour(candidate, beside)
        return Attempt(attempt.text, (*attempt.findings, repeat)) if repeat else attempt

    def _count(self, success: bool) -> None:
        self._successes.append(success)
        tried = len(self._successes)
        if not self._has_stopped and tried >= _TRIAL and sum(self._successes) < tried / 2:
            self._has_stopped = True
            log.warning(
                "The %s model failed at %d of its last %d packs, so this run now sends single blocks.",
                self._stage.name,
                tried - sum(self._successes),
                tried,
            )


def _kind(lookup: Lookup | None) -> str | None:
    """Adjacent ones of one kind share a request. What is asked for again is known to be hard, and goes alone."""
    if lookup is None or not lookup.is_new:
        return None
    return "translation" if lookup.question.draft is None else "refinement"


def _packed_question(pack: Pack, questions: list[Question]) -> Question:
    first, last = questions[0], questions[-1]
    return replace(
        first,
        segment=replace(pack.segment, context=first.segment.context),
        draft=first.draft and pack.with_texts([question.draft or "" for question in questions]),
        row=first.row and last.row and replace(first.row, draft_after=last.row.draft_after),
    )
