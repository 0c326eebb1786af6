"""Runs any one stage: streams the stale shards, and asks the stage's server for what the memory lacks."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from pathlib import Path
from typing import NoReturn

from translation_pipeline import quality
from translation_pipeline.dispatch.dispatcher import Dispatcher
from translation_pipeline.dispatch.stats import StageStats
from translation_pipeline.dispatch.tasks import task_group
from translation_pipeline.errors import QualityError, RefusesAllError, ShardError
from translation_pipeline.log import get_logger
from translation_pipeline.memory import Memory, Outcome
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.progress import Ticker, stage_progress
from translation_pipeline.pipeline.reopening import reopen_users
from translation_pipeline.pipeline.requests.backlog import Backlog
from translation_pipeline.pipeline.requests.feeding import Feeding
from translation_pipeline.pipeline.requests.watch import PROBE, Watch
from translation_pipeline.pipeline.rows.reading import OpenRow, RowReader, look_up
from translation_pipeline.pipeline.rows.row import Lookup
from translation_pipeline.pipeline.scan.shards import ShardScan
from translation_pipeline.pipeline.stages import Stage
from translation_pipeline.prompts import Question
from translation_pipeline.serving.server import Server

log = get_logger(__name__)
_LOOK_AHEAD = 2048  # requests, beyond those in flight
_TICK_SECONDS = 0.05


class _TimeIsUp(Exception):
    pass


@dataclass(frozen=True)
class StageContext:
    """What a stage is told by its run."""

    pipeline: Pipeline
    memory: Memory
    scan: ShardScan
    shards: list[str]  # the stale ones to take
    holder: str
    logs: Path
    began: float
    server_seconds: float  # how long servers may be up
    share_seconds: float  # the same once a shard is complete, so that later stages have time for it
    before_first_server: Callable[[], None]


class StageRunner:
    def __init__(self, stage: Stage, context: StageContext, stats: StageStats) -> None:
        self._stage = stage
        self._context = context
        self._memory = context.memory
        self._stats = stats
        self._stages = context.pipeline.up_to(stage)
        self._server = stage.deployment.server
        self._slots = self._server.slots * self._server.replicas
        self._room = asyncio.Semaphore(_LOOK_AHEAD + 2 * self._slots)
        self._pending: dict[bytes, asyncio.Task[None]] = {}
        self._feeding = Feeding(stats)
        self._read_through: list[str] = []
        self._unsettled: Counter[str] = Counter()  # rows in the backlog and requests, by shard
        self._is_reading = self._has_work = False
        self._up_seconds = self._paused = 0.0
        self.ran_out_of_time = self.lacks_earlier_stage = False

    @property
    def complete_shards(self) -> list[str]:
        """A shard may share a request with an earlier one, so only the first ones count."""
        return list(takewhile(lambda name: not self._unsettled[name], self._read_through))

    async def run(self) -> None:
        stage, pipeline, stats = self._stage, self._context.pipeline, self._stats
        counted_before = stats.rows_read, stats.segments
        try:
            async with task_group() as self._group:
                probe = stage.family.request(Question(PROBE))
                self._dispatcher = Dispatcher(self._group, self._server, self._server_for, probe, stats)
                self._worker = stage.worker(self._dispatcher.ask)
                self._watch = Watch(stage, pipeline.settings, self._memory, self._worker)
                clock = self._group.create_task(self._keep_time())
                await self._read_shards()
                if self._watch.has_taken_back and not self._watch.in_spell:
                    stats.rows_read, stats.segments = counted_before
                    await self._read_shards()
                self._memory.commit()
                clock.cancel()
                self._dispatcher.close()
        except _TimeIsUp:
            self.ran_out_of_time = True
        except (QualityError, RefusesAllError):
            # The cause may lie outside the memory's key, as in the server's flags, so no text is blamed.
            self._memory.forget_bad(stage.name)
            raise
        finally:
            stats.set_aside, stats.is_resting = 0, True
            if self._watch.earlier_copies:
                self._context.scan.reopen(reopen_users(pipeline, self._memory, self._watch.earlier_copies.__contains__))
        self._memory.commit()

    async def _read_shards(self) -> None:
        context, self._read_through, self._is_reading = self._context, [], True
        with closing(Backlog(context.pipeline.settings.memory_folder)) as self._backlog:
            for name in context.shards:
                try:
                    if stale := context.scan.stale.get(name):
                        await self._read(name, RowReader(context.scan.shards[name], context.pipeline, stale.reuse))
                except ShardError as error:
                    log.error("%s.", error)
                    context.scan.give_up(name, error)
                self._read_through.append(name)
            self._is_reading = False
            await self._send_backlog()
        await asyncio.sleep(0)  # the last tasks join the queue
        # Long segments first keep the tail short. Under a time limit, finishing shards in order matters more.
        if not context.pipeline.settings.max_gpu_minutes:
            self._dispatcher.queue.put_longest_first()
        if self._pending:
            await asyncio.wait(self._pending.values())

    async def _read(self, shard: str, reader: RowReader) -> None:
        batches = reader.selection.batches()
        while batch := await asyncio.to_thread(next, batches, None):
            self._paused = time.monotonic()
            for row in reader.rows_of(batch):
                self._stats.rows_read += 1
                if isinstance(row, OpenRow):
                    await self._take(shard, row)

    async def _take(self, shard: str, row: OpenRow) -> None:
        wanted, missing = await self._look_up(row)
        self._stats.segments += wanted
        if not missing:
            return
        if not self._has_work:
            self._has_work, context = True, self._context
            # Shards that an earlier run took through this stage are finished before it begins another.
            if context.server_seconds <= 0 or (self._read_through and context.share_seconds < context.server_seconds):
                raise _TimeIsUp
            context.before_first_server()
        if self._feeding.is_on:
            self._feeding.count(len(missing))
            await self._send(shard, missing)
        elif new := self._backlog.add(shard, row, (lookup.key for lookup in missing)):
            self._feeding.count(new)
            self._stats.set_aside += new
            self._unsettled[shard] += 1
            if self._feeding.is_due:
                await self._send_backlog()

    async def _look_up(self, row: OpenRow) -> tuple[int, list[Lookup]]:
        """How much the stage wants of the row, and what of that it must ask for."""
        # Reading shares the thread with the slots, and comes first only while they are short of work.
        if time.monotonic() - self._paused > (0.001 if len(self._dispatcher.queue) > self._slots else 0.02):
            await asyncio.sleep(0)
            self._paused = time.monotonic()
        segmented = row.segmented(self._context.pipeline)
        wanted = look_up(segmented, self._stages, self._memory)
        self.lacks_earlier_stage |= segmented.lacks_earlier_stage
        missing: dict[bytes, Lookup] = {}
        for lookup in wanted:
            if self._memory.must_ask(lookup.outcome) and lookup.key not in self._pending:
                missing.setdefault(lookup.key, lookup)
        return len(wanted), list(missing.values())

    async def _send_backlog(self) -> None:
        self._feeding.is_on, was_reading, self._is_reading = True, self._is_reading, False
        await self._dispatcher.ended()
        for shard, row, new in self._backlog.take_all():
            self._stats.set_aside -= new
            await self._send(shard, (await self._look_up(row))[1])
            self._unsettled[shard] -= 1
        self._is_reading = was_reading

    async def _send(self, shard: str, missing: list[Lookup]) -> None:
        for batch in self._worker.batches(missing):
            self._stats.asked += len(batch)
            self._unsettled[shard] += 1
            await self._room.acquire()
            task = self._group.create_task(self._settle(shard, batch))
            self._pending |= {lookup.key: task for lookup in batch}

    async def _settle(self, shard: str, batch: list[Lookup]) -> None:
        stage, attempts = self._stage, await self._worker.answer_batch(batch)
        for lookup, attempt in zip(batch, map(self._watch.reviewed, attempts), strict=True):
            question, tries = lookup.question, lookup.outcome.tries + 1 if lookup.outcome else 1
            status = stage.status(question, attempt.findings)
            text = attempt.text if status in ("ok", "flagged") else None
            outcome = Outcome(status, text, attempt.findings, tries, quality.VERSION, self._memory.run)
            self._memory.put(lookup.key, stage.name, question.segment.text, outcome)
            self._stats.outcomes[stage.counted_as(question, outcome)] += 1
            self._stats.source_chars += len(question.segment.text)
            await self._watch.count(lookup, attempt, outcome)
            del self._pending[lookup.key]
        self._unsettled[shard] -= 1
        self._room.release()

    async def _keep_time(self) -> NoReturn:
        stats, context, ticker = self._stats, self._context, Ticker()
        rows = stats.rows_read + sum(one.rows for name in context.shards if (one := context.scan.stale.get(name)))
        then, cpu_then = time.monotonic(), time.process_time()
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            self._memory.commit()
            now, cpu_now = time.monotonic(), time.process_time()
            if self._dispatcher.is_up:
                stats.server_seconds += now - then
                self._up_seconds += now - then
                stats.note_moment(now - context.began, self._dispatcher.slots_in_use)
            if stats.first_request and not stats.is_resting:
                stats.client_cpu_seconds += cpu_now - cpu_then
            if self._is_reading:
                self._feeding.tick(now - then, len(self._pending) < self._slots)
            if not (self._feeding.is_on or self._pending):
                self._dispatcher.close()
            then, cpu_then = now, cpu_now
            has_had_share = self._has_work and self._up_seconds >= context.share_seconds
            if has_had_share and (self._up_seconds >= context.server_seconds or self.complete_shards):
                raise _TimeIsUp
            ticker.tick(partial(stage_progress, self._stage.name, stats, rows))

    def _server_for(self, replica: int) -> Server:
        return Server(self._stage.deployment, replica, self._stats.server, self._context.holder, self._context.logs)
