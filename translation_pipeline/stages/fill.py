"""Runs one stage: streams the stale shards, and fills the memory with what it lacks."""

import asyncio
import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import NoReturn

from translation_pipeline import quality
from translation_pipeline.corpus.formats import Shard
from translation_pipeline.errors import QualityError, RefusesAllError, ShardError
from translation_pipeline.prompts import Question
from translation_pipeline.serving.server import Server
from translation_pipeline.stages.figures import StageFigures
from translation_pipeline.stages.memory import Outcome
from translation_pipeline.stages.progress import Ticker, stage_progress
from translation_pipeline.stages.recall import Recall, Recalled
from translation_pipeline.stages.reopening import reopen_users
from translation_pipeline.stages.repair import Attempt, Repair
from translation_pipeline.stages.stage import Stage
from translation_pipeline.stages.survey import Survey
from translation_pipeline.stages.tasks import task_group
from translation_pipeline.stages.watch import PROBE, Watch
from translation_pipeline.stages.window import Window
from translation_pipeline.text import Segment

log = logging.getLogger(__name__)
_LOOK_AHEAD = 2048  # segments, beyond those in flight
_TICK_SECONDS = 0.05


class _TimeIsUp(Exception):
    pass


@dataclass(frozen=True)
class Assignment:
    """What a stage is told by its run."""

    survey: Survey
    holder: str
    logs: Path
    began: float
    server_seconds: float  # how long servers may be up
    row_limit: int | None
    before_first_server: Callable[[], None]


class Fill:
    def __init__(self, stage: Stage, recall: Recall, assignment: Assignment, figures: StageFigures) -> None:
        self._stage = stage
        self._recall = recall
        self._assignment = assignment
        self._figures = figures
        self._server = stage.deployment.server
        self._slots = self._server.slots * self._server.replicas
        self._room = asyncio.Semaphore(_LOOK_AHEAD + 2 * self._slots)
        self._pending: dict[bytes, asyncio.Task[None]] = {}
        self._rows = min(assignment.survey.stale_rows, assignment.row_limit or assignment.survey.stale_rows)
        self.ran_out_of_time = self.lacks_drafts = False

    async def run(self) -> None:
        try:
            async with task_group() as self._group:
                probe = self._stage.family.request(Question(PROBE))
                self._window = Window(self._group, self._server, self._server_for, probe, self._figures)
                self._repair = Repair(self._stage, self._window.ask)
                self.watch = Watch(self._stage.name, self._recall, self._repair)
                clock = self._group.create_task(self._keep_time())
                await self._read_shards()
                await self._finish_pending()
                if self.watch.has_taken_back and not self.watch.in_spell:
                    self._figures.rows_read = self._figures.segments = 0
                    await self._read_shards()
                    await self._finish_pending()
                self._recall.memory.commit()
                clock.cancel()
                self._window.close()
        except _TimeIsUp:
            self.ran_out_of_time = True
        except (QualityError, RefusesAllError):
            # The cause may lie outside the memory's key, as in the server's flags, so no text is blamed.
            self._recall.memory.forget_bad(self._stage.name, self._recall.run)
            raise
        finally:
            if self.watch.earlier_copies:
                reopen_users(self._recall, self.watch.earlier_copies.__contains__)
        self._recall.memory.commit()

    async def _read_shards(self) -> None:
        for stale in list(self._assignment.survey.stale.values()):
            try:
                await self._read(stale.shard)
            except ShardError as error:
                log.error("%s.", error)
                self._assignment.survey.give_up(stale.shard, error)

    async def _read(self, shard: Shard) -> None:
        batches, figures = shard.batches(self._stage.columns), self._figures
        while figures.rows_read != self._assignment.row_limit and (
            batch := await asyncio.to_thread(next, batches, None)
        ):
            paused = time.monotonic()
            for segments in self._recall.rows(self._stage, batch):
                if figures.rows_read == self._assignment.row_limit:
                    return
                figures.rows_read += 1
                for segment in segments:
                    await self._look_up(segment)
                    # Reading shares the thread with the slots, and comes first only while they are short of work.
                    if time.monotonic() - paused > (0.001 if len(self._window.tickets) > self._slots else 0.02):
                        await asyncio.sleep(0)
                        paused = time.monotonic()

    async def _look_up(self, segment: Segment) -> None:
        recalled = self._recall.of(self._stage, segment)
        if recalled is None:
            self.lacks_drafts = self.lacks_drafts or self._recall.draft(segment).outcome is None
            return
        self._figures.segments += 1
        if self._recall.must_ask(recalled.outcome) and recalled.key not in self._pending:
            if not self._figures.asked:
                if self._assignment.server_seconds <= 0:
                    raise _TimeIsUp
                self._assignment.before_first_server()
            self._figures.asked += 1
            await self._room.acquire()
            self._pending[recalled.key] = self._group.create_task(self._settle(recalled))

    async def _finish_pending(self) -> None:
        await asyncio.sleep(0)  # the last tasks join the queue
        # Long segments first keep the tail short. Under a time limit, finishing shards in order matters more.
        if not self._recall.recipe.settings.max_gpu_minutes:
            self._window.tickets.put_longest_first()
        if self._pending:
            await asyncio.wait(self._pending.values())

    async def _settle(self, recalled: Recalled) -> None:
        question = recalled.question
        attempt = self.watch.reviewed(await self._repair.settle(question))
        outcome = self._outcome(recalled, attempt)
        self._recall.memory.put(recalled.key, self._stage.name, question.segment.text, outcome)
        if question.draft is not None and outcome.status == "ok":
            self._figures.outcomes["unchanged" if outcome.text == question.draft else "changed"] += 1
        else:
            self._figures.outcomes[outcome.status] += 1
        self._figures.source_chars += len(question.segment.text)
        await self.watch.count(recalled, attempt, outcome)
        del self._pending[recalled.key]
        self._room.release()

    def _outcome(self, recalled: Recalled, attempt: Attempt) -> Outcome:
        tries = recalled.outcome.tries + 1 if recalled.outcome else 1
        history = (tuple(map(str, attempt.findings)), tries, quality.VERSION, self._recall.run)
        if not attempt.findings:
            return Outcome("ok", attempt.text, *history)
        if recalled.question.draft is not None:
            return Outcome("reverted", None, *history)
        return Outcome("failed", None, *history) if attempt.unusable else Outcome("flagged", attempt.text, *history)

    async def _keep_time(self) -> NoReturn:
        figures, ticker = self._figures, Ticker()
        then, cpu_then = time.monotonic(), time.process_time()
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            self._recall.memory.commit()
            now, cpu_now = time.monotonic(), time.process_time()
            if self._window.is_up:
                figures.server_seconds += now - then
                figures.note_moment(now - self._assignment.began, self._window.slots_in_use)
            if figures.first_request:
                figures.client_cpu_seconds += cpu_now - cpu_then
            then, cpu_then = now, cpu_now
            if figures.asked and figures.server_seconds >= self._assignment.server_seconds:
                raise _TimeIsUp
            ticker.tick(partial(stage_progress, self._stage.name, figures, self._rows))

    def _server_for(self, replica: int) -> Server:
        assignment = self._assignment
        return Server(self._stage.deployment, replica, self._figures.server, assignment.holder, assignment.logs)
