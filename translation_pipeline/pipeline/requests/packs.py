"""Asks for several segments in one request. Each is still checked and stored by itself."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext
from dataclasses import replace
from functools import cached_property
from itertools import pairwise

from translation_pipeline import quality
from translation_pipeline.dispatch.tasks import task_group
from translation_pipeline.errors import RefusedError
from translation_pipeline.log import get_logger
from translation_pipeline.memory import Candidate
from translation_pipeline.pipeline.requests.checking import checked_pack
from translation_pipeline.pipeline.requests.repair import Repair, Translator, as_shown
from translation_pipeline.pipeline.requests.worker import Ask, Batch
from translation_pipeline.prompts import Question
from translation_pipeline.text import Blocks, Pack
from translation_pipeline.units import shortened

log = get_logger(__name__)
_TRIAL, _REMEMBERED = 20, 100  # packs


class Packer(Repair):
    def __init__(self, stage: Translator, ask: Ask) -> None:
        super().__init__(stage, ask)
        self._successes: deque[bool] = deque(maxlen=_REMEMBERED)
        self._has_stopped = False

    @cached_property
    def _on_trial(self) -> asyncio.Semaphore:
        """Thousands are read ahead. Until the first show that the model can do it, only a few wait in the queue."""
        server = self._stage.deployment.server
        return asyncio.Semaphore(2 * server.slots * server.replicas)

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """After the trial all join the queue, which can then put the longest first."""
        async with self._on_trial:
            if len(self._successes) < _TRIAL:
                yield
                return
        yield

    async def answer_batch(self, batch: Batch, urgent: bool = False) -> list[Candidate]:
        if not batch.blocks:
            return await super().answer_batch(batch, urgent)
        questions, blocks = batch.questions, batch.blocks
        async with nullcontext() if urgent or len(questions) == 1 else self._turn():
            packed = await self._ask_packed(questions, blocks, urgent, is_counted=True)
        attempts = await self._completed(questions, blocks, self._trusted(questions, blocks, packed), urgent)
        if packed and not self._is_clean(questions, blocks, packed):
            # What is as bad in smaller requests is a hard text, and says nothing against packing.
            self._count(0 < _doubted(packed) <= _doubted(attempts))
        return attempts

    async def _completed(
        self, questions: list[Question], blocks: Blocks, packed: list[Candidate] | None, urgent: bool
    ) -> list[Candidate]:
        """A refused pack falls back to its texts, then to halves, then to single blocks."""
        if len(questions) == 1 and not packed:
            return [await self.answer(questions[0], urgent)]
        if len(packed or ()) < len(questions) and blocks.dividers:
            return await self._in_turn(questions, blocks, packed or [])
        async with task_group() as group:
            if packed is None:
                halves = [slice(len(questions) // 2), slice(len(questions) // 2, None)]
                parts = [group.create_task(self._part(questions[half], blocks[half])) for half in halves]
                return [attempt for part in await asyncio.gather(*parts) for attempt in part]
            again = {
                at: group.create_task(self.answer(questions[at], True)) for at, one in enumerate(packed) if one.findings
            }
        return [again[at].result().or_better(one) if at in again else one for at, one in enumerate(packed)]

    async def _part(self, questions: list[Question], blocks: Blocks) -> list[Candidate]:
        packed = await self._ask_packed(questions, blocks, True)
        return await self._completed(questions, blocks, self._trusted(questions, blocks, packed), True)

    async def _in_turn(self, questions: list[Question], blocks: Blocks, done: list[Candidate]) -> list[Candidate]:
        """Each text sees the translation of the one before it. The first ones may be `done`."""
        attempts, shown = list[Candidate](), questions[0].translated
        for start, stop in pairwise([0, *blocks.dividers, len(questions)]):
            own = [
                replace(one, translated=shown) if one.draft is None and one.row else one
                for one in questions[start:stop]
            ]
            attempts += (
                await self._completed(own, blocks[start:stop], done[start:stop], True)
                if done[start:stop]
                else await self._part(own, blocks[start:stop])
            )
            pairs = [
                (one.segment, attempt.reply)
                for one, attempt in zip(own, attempts[start:], strict=True)
                if not attempt.unusable
            ]
            shown = (*shown, *Batch.as_turn(pairs))[-2:]
        return attempts

    async def _ask_packed(
        self, questions: list[Question], blocks: Blocks, urgent: bool, is_counted: bool = False
    ) -> list[Candidate] | None:
        """None unless the reply has the same blocks, in the same order."""
        if len(questions) == 1 or self._has_stopped or not self._stage.family.can_send((pack := Pack(blocks)).segment):
            return None
        try:
            whole, _ = await self._hypothesis(_packed_question(pack, questions), urgent)
        except RefusedError:
            return None
        found = pack.unpack(whole.text) or pack.unpack(quality.unwrap(whole) or "") if whole.finished else None
        replies = list(map(self._stage.hypothesis, questions, found or ()))
        drafts = list(map(self._stage.draft_to_keep, questions))
        attempts = await self._core.call(checked_pack, replies, drafts) if found else None
        if is_counted and (not attempts or self._is_clean(questions, blocks, attempts)):
            self._count(bool(attempts))
        return attempts

    def _is_clean(self, questions: list[Question], blocks: Blocks, attempts: list[Candidate]) -> bool:
        return _doubted(attempts) <= len(attempts) / 2 and self._trusted(questions, blocks, attempts) == attempts

    def _trusted(
        self, questions: list[Question], blocks: Blocks, attempts: list[Candidate] | None
    ) -> list[Candidate] | None:
        """Up to the first later text that is in doubt."""
        if not attempts:
            return None
        # A model may answer the first text, in place of translating the answer. Alone, the answer shows no question.
        for start, stop in pairwise([*blocks.dividers, len(questions)]):
            pairs = zip(questions[start:stop], attempts[start:stop], strict=True)
            hypotheses = [self._stage.hypothesis(one, own.reply) for one, own in pairs]
            if _doubted(attempts[start:stop]) or quality.is_another_text(hypotheses):
                return attempts[:start]
        return attempts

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


def _doubted(attempts: list[Candidate]) -> int:
    return sum(bool(one.findings) for one in attempts)


def first_question(batch: Batch) -> Question:
    """As it is sent."""
    questions = batch.questions
    return as_shown(
        _packed_question(Pack(batch.blocks), questions) if batch.blocks and len(questions) > 1 else questions[0]
    )


def _packed_question(pack: Pack, questions: list[Question]) -> Question:
    first, last = questions[0], questions[-1]
    return replace(
        first,
        segment=pack.segment,
        draft=first.draft and pack.with_texts([question.draft or "" for question in questions]),
        findings=tuple(f"in {shortened(one.draft or '', 30)}: {each}" for one in questions for each in one.findings),
        errors=tuple(dict.fromkeys(each for one in questions for each in one.errors)),
        row=first.row and last.row and replace(first.row, draft_after=last.row.draft_after),
    )
