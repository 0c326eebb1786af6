"""Runs any one stage: streams the stale shards, and asks the stage's server for what the memory lacks."""

import asyncio
import time
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from translation_pipeline import quality
from translation_pipeline.dispatch.dispatcher import Dispatcher
from translation_pipeline.dispatch.stats import StageStats
from translation_pipeline.dispatch.tasks import task_group
from translation_pipeline.errors import QualityError, RefusesAllError, ShardError
from translation_pipeline.log import get_logger
from translation_pipeline.memory import Candidate
from translation_pipeline.pipeline.publish.following import Follower
from translation_pipeline.pipeline.publish.held_rows import HeldRows
from translation_pipeline.pipeline.record.record import Record
from translation_pipeline.pipeline.record.redo import reject
from translation_pipeline.pipeline.requests.backlog import Backlog
from translation_pipeline.pipeline.requests.budget import Budget, TimeIsUp
from translation_pipeline.pipeline.requests.clock import ticks
from translation_pipeline.pipeline.requests.feeding import Feeding
from translation_pipeline.pipeline.requests.first_replies import FirstReplies
from translation_pipeline.pipeline.requests.frontier import Frontier, Stretch
from translation_pipeline.pipeline.requests.revisits import Revisit, Revisits
from translation_pipeline.pipeline.requests.turns import Turns
from translation_pipeline.pipeline.requests.watch import PROBE, Watch
from translation_pipeline.pipeline.requests.worker import Batch, missing_places
from translation_pipeline.pipeline.rows.reading import RowReader
from translation_pipeline.pipeline.rows.row import Place, Row
from translation_pipeline.pipeline.scan.shards import ShardScan
from translation_pipeline.pipeline.stages import Stage
from translation_pipeline.pipeline.stages.stage import Answers
from translation_pipeline.prompts import Question
from translation_pipeline.prompts.channels import ChannelFinder
from translation_pipeline.serving.server import Server

log = get_logger(__name__)
_STRETCH_ROWS, _STRETCH_SEGMENTS = 64, 256
_LOOK_AHEAD = 2048  # requests, beyond those in flight
_TURNS_AHEAD = 4  # queued requests for each slot


@dataclass(frozen=True)
class StageContext:
    """What a stage is told by its run."""

    record: Record
    scan: ShardScan
    shards: list[str]  # the stale ones to take
    holder: str
    logs: Path
    began: float
    budget: Budget
    before_first_server: Callable[[], None]
    follower: Follower | None  # of the last stage, unless it is a trial
    reader: tuple[Stage, StageStats] | None = None  # of its first replies


class StageRunner:
    def __init__(self, stage: Stage, context: StageContext, stats: StageStats) -> None:
        self._stage, self._context, self._memory, self._stats = stage, context, context.record.memory, stats
        self._pipeline = context.record.pipeline
        self._earlier_stages = self._pipeline.up_to(stage)[:-1]
        self._server = stage.deployment.server
        self._most_under_way = _LOOK_AHEAD + 2 * self._slots
        self._room = asyncio.Semaphore(self._most_under_way)
        self._pending: dict[bytes, asyncio.Task[None]] = {}
        self._turns = Turns(lambda: self._slots)
        self._frontier = Frontier()
        self._writing: asyncio.Task[None] | None = None
        self._revisits = Revisits(self._pipeline.options.glossary)
        self._has_work = self._is_over = self.has_rejected = self.ran_out_of_time = self.lacks_earlier_stage = False
        self._first_replies = context.reader and FirstReplies(
            *context.reader, self._memory, partial(self._server_for, *context.reader)
        )

    @property
    def _slots(self) -> int:
        """They may be worked out only once there is work."""
        return self._server.slots * self._server.replicas

    @property
    def _held(self) -> HeldRows | None:
        """While shards are written."""
        follower = self._context.follower
        return follower.held if follower and self._writing and not self._writing.done() else None

    @property
    def complete_shards(self) -> list[str]:
        return self._context.shards[: self._frontier.position[0]]

    async def run(self) -> None:
        stage, pipeline, stats = self._stage, self._pipeline, self._stats
        counted_before = stats.rows_read, stats.segments
        try:
            with closing(self._revisits), ExitStack() as own:
                backlog = own.enter_context(closing(Backlog(pipeline.settings.memory_folder)))
                async with task_group() as self._group:
                    probe = stage.family.request(Question(PROBE))
                    self._dispatcher = Dispatcher(
                        self._group, self._server, partial(self._server_for, stage, stats), probe, stats
                    )
                    self._feeding = Feeding(backlog, self._dispatcher, stats, self._send)
                    self._worker = stage.worker(ChannelFinder(self._dispatcher.ask, probe).ask)
                    own.callback(self._worker.close)
                    self._watch = Watch(
                        stage, pipeline.settings, self._memory, self._worker, self._context.scan.redo.rejected
                    )
                    clock = self._group.create_task(self._keep_time())
                    if follower := self._context.follower:
                        writing = follower.follow(self._frontier, self._watch.is_calm, lambda: self._is_over)
                        self._writing = self._group.create_task(writing)
                    if self._first_replies:
                        self._group.create_task(self._first_replies.read())
                    await self._read_shards()
                    if self._watch.has_taken_back and not self._watch.in_spell:
                        (stats.rows_read, stats.segments), self._frontier = counted_before, Frontier()
                        await self._read_shards()
                    self._memory.commit()
                    clock.cancel()
                    if self._first_replies:
                        self._first_replies.end()
                    self._dispatcher.close()
                    self._is_over = True
        except TimeIsUp:
            self.ran_out_of_time = True
        except (QualityError, RefusesAllError):
            # The cause may lie outside the memory's key, as in the server's flags, so no text is blamed.
            self._memory.forget_bad(stage.name)
            raise
        finally:
            stats.set_aside, stats.is_resting = 0, True
            has_written = self._context.scan.written or (self._context.follower and self._context.follower.has_written)
            if rejected := self._watch.rejected if has_written else self._watch.earlier_copies:
                reject(pipeline.settings, sorted(rejected))
                self.has_rejected = True
        self._memory.commit()

    async def _read_shards(self) -> None:
        context = self._context
        for index, name in enumerate(context.shards):
            try:
                if stale := context.scan.stale.get(name):
                    await self._read(index, RowReader(context.scan.shards[name], context.record, stale))
            except ShardError as error:
                log.error("%s.", error)
                context.scan.give_up(name, error)
            self._frontier.read_on((index + 1, 0))
        await self._feeding.flush(self._revisit)
        await asyncio.sleep(0)  # the last tasks join the queue
        # Long segments first keep the tail short. Under a time limit, finishing shards in order matters more.
        if not self._pipeline.settings.max_gpu_minutes:
            self._dispatcher.queue.put_longest_first(self._slots)
        while first := self._revisits.first:
            if awaited := {self._pending[key] for key in first.keys if key in self._pending}:
                await asyncio.wait(awaited)
            await self._revisit(is_last=True)
        if self._pending:
            await asyncio.wait(self._pending.values())

    async def _read(self, shard: int, reader: RowReader) -> None:
        batches, number, segments = reader.selection.batches(), 0, self._stats.segments
        while batch := await asyncio.to_thread(next, batches, None):
            paused = time.monotonic()
            for row in reader.rows_of(batch):
                self._stats.rows_read += 1
                if isinstance(row, Row):
                    await self._take(shard, number, row)
                if (number := number + 1) % _STRETCH_ROWS == 0 or self._stats.segments - segments > _STRETCH_SEGMENTS:
                    self._frontier.read_on((shard, number))
                    segments = self._stats.segments
                await self._revisit()
                # Reading shares the thread with the slots, and comes first only while they are short of work.
                if time.monotonic() - paused > (0.001 if len(self._dispatcher.queue) > self._slots else 0.02):
                    await asyncio.sleep(0)
                    paused = time.monotonic()

    async def _take(self, shard: int, number: int, row: Row) -> None:
        held, stretch = self._held, self._frontier.reading
        # A row that is not held is parsed again, so reading waits while the slots have work enough.
        while held and held.fill >= 1 and len(self._dispatcher.queue) > _TURNS_AHEAD * self._slots:
            await asyncio.sleep(0.01)
        row = self._pipeline.answered(row, self._memory, self._earlier_stages)
        if not row.is_complete:
            self.lacks_earlier_stage = True
            return
        answers = self._stage.answers(row, self._memory)
        if held:
            held.hold(shard, number, row, answers, self._most_under_way)
        self._stats.segments += row.written_segments(self._stage.name) if self._stage.translates else 0
        if not (missing := self._missing(Revisit(stretch, row, [], 0), answers)):
            return
        if not self._has_work:
            self._has_work = True
            self._context.budget.begin(has_complete_shard=bool(self.complete_shards))
            self._context.before_first_server()
        await self._feeding.take(stretch, self._stage.batches(row, answers, missing))

    def _missing(self, visit: Revisit, answers: Answers) -> list[Place]:
        """What to ask for now. A row whose answers may raise more questions is noted for a revisit."""
        needed = [one for one in answers.values() if one.is_needed]
        self._stats.segments += len(needed) - visit.segments
        missing = missing_places(visit.row, answers, self._memory, self._is_under_way)
        if len(missing) < len(needed):
            reused = {one.key for one in needed} - {answers[place].key for place in missing}
            self._context.record.eviction.pin(self._context.shards[visit.stretch[0]], reused)
        keys = [one.key for one in needed if self._memory.must_ask(one.outcome) and one.key not in visit.keys]
        if is_open := bool(keys) and self._stage.may_ask_more(visit.row, answers):
            self._revisits.add(visit._replace(keys=[*visit.keys, *keys], segments=len(needed)))
        self._frontier.add(visit.stretch, len(missing) + is_open)
        return missing

    async def _revisit(self, is_last: bool = False) -> None:
        """Only while requests flow, so that the further ones go to the same server."""
        while self._feeding.is_on and (visit := self._revisits.first):
            if any(key in self._pending or not (is_last or self._is_answered(key, visit.row)) for key in visit.keys):
                return
            self._revisits.advance()
            answers = self._stage.answers(visit.row, self._memory)
            for batch in self._stage.batches(visit.row, answers, self._missing(visit, answers)):
                await self._send(visit.stretch, batch, is_urgent=True)  # or its shard stays open behind later ones
            self._frontier.add(visit.stretch, -1)

    def _is_answered(self, key: bytes, row: Row) -> bool:
        return not self._memory.must_ask(self._memory.get(key, row.since))

    def _is_under_way(self, key: bytes) -> bool:
        return key in self._pending or self._feeding.holds(key)

    async def _send(self, stretch: Stretch, batch: Batch, is_urgent: bool = False) -> None:
        self._stats.asked += len(batch.answers)
        await self._room.acquire()
        keys = *batch.after, *(one.key for one in batch.follows if one.is_awaited)
        awaited = {self._pending[key] for key in keys if key in self._pending}
        before = next((self._pending.get(one.key) for one in batch.follows[-1:] if not one.is_awaited), None)
        task = self._group.create_task(self._settle(stretch, batch, awaited, before, is_urgent))
        for answer in batch.answers:
            self._pending[answer.key] = task

    async def _settle(
        self,
        stretch: Stretch,
        batch: Batch,
        awaited: set[asyncio.Task[None]],
        before: asyncio.Task[None] | None,
        is_urgent: bool,
    ) -> None:
        if awaited:  # it holds no slot meanwhile
            await asyncio.wait(awaited)
        stage, is_urgent = self._stage, await self._turns.after(before, batch.depth) or bool(awaited) or is_urgent
        with self._turns.work():
            attempts = await self._worker.answer_batch(batch.with_translations(self._memory), is_urgent)
        for answer, attempt in zip(batch.answers, map(self._watch.reviewed, attempts), strict=True):
            question, tries = answer.question, answer.outcome.tries + 1 if answer.outcome else 1
            status = stage.status(question, attempt.findings)
            text = attempt.text if status in ("ok", "flagged") else None
            outcome = Candidate(
                text,
                attempt.findings + attempt.notes,
                status=status,
                tries=tries,
                checks_version=quality.VERSION,
                run=self._memory.run,
            )
            self._memory.put(answer.key, stage.name, question.segment.text, outcome)
            if held := self._held:
                held.settle(answer.key, outcome)
            self._stats.outcomes[stage.counted_as(question, outcome)] += 1
            self._stats.source_chars += len(question.segment.text)
            await self._watch.count(answer, attempt, outcome)
            if self._first_replies:
                self._first_replies.offer(answer, outcome)
            del self._pending[answer.key]
        if self._writing and self._watch.has_taken_back:  # what it has assembled may hold those replies
            self._writing.cancel()
        self._stats.batches += not batch.after  # words in a formula come with its sentence
        self._frontier.add(stretch, -len(batch.answers))
        self._room.release()

    async def _keep_time(self) -> None:
        stats, context, dispatcher = self._stats, self._context, self._dispatcher
        rows = stats.rows_read + sum(one.rows for name in context.shards if (one := context.scan.stale.get(name)))
        async for seconds in ticks(self._stage.name, stats, dispatcher, rows, context.began):
            self._memory.commit_if_due()
            self._feeding.tick(seconds, len(self._pending) < self._slots)
            if not (self._feeding.is_on or self._pending):
                dispatcher.close()
            if self._has_work:
                context.budget.spend(seconds * dispatcher.is_up, lambda: bool(self.complete_shards))

    def _server_for(self, stage: Stage, stats: StageStats, replica: int) -> Server:
        return Server(stage.deployment, replica, stats.server, self._context.holder, self._context.logs)
