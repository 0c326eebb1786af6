"""Runs any one stage: streams the stale shards, and asks the stage's server for what the memory lacks."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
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
from translation_pipeline.pipeline.reading import RowReader, look_up
from translation_pipeline.pipeline.reopening import reopen_users
from translation_pipeline.pipeline.row import Lookup, Row
from translation_pipeline.pipeline.scan import ShardScan
from translation_pipeline.pipeline.stages import Stage
from translation_pipeline.pipeline.watch import PROBE, Watch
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
    holder: str
    logs: Path
    began: float
    server_seconds: float  # how long servers may be up
    row_limit: int | None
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
        self._rows = min(context.scan.stale_rows, context.row_limit or context.scan.stale_rows)
        self.ran_out_of_time = self.lacks_earlier_stage = False

    async def run(self) -> None:
        stage, pipeline = self._stage, self._context.pipeline
        try:
            async with task_group() as self._group:
                probe = stage.family.request(Question(PROBE))
                self._dispatcher = Dispatcher(self._group, self._server, self._server_for, probe, self._stats)
                self._worker = stage.worker(self._dispatcher.ask)
                self._watch = Watch(stage, pipeline.settings, self._memory, self._worker)
                clock = self._group.create_task(self._keep_time())
                await self._read_shards()
                if self._watch.has_taken_back and not self._watch.in_spell:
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
            if self._watch.earlier_copies:
                reopen_users(pipeline, self._memory, self._watch.earlier_copies.__contains__)
        self._memory.commit()

    async def _read_shards(self) -> None:
        self._stats.rows_read = self._stats.segments = 0
        scan = self._context.scan
        for name in list(scan.stale):
            try:
                await self._read(RowReader(scan.shards[name], self._context.pipeline, scan.stale[name].is_carried))
            except ShardError as error:
                log.error("%s.", error)
                scan.give_up(name, error)
        await asyncio.sleep(0)  # the last tasks join the queue
        # Long segments first keep the tail short. Under a time limit, finishing shards in order matters more.
        if not self._context.pipeline.settings.max_gpu_minutes:
            self._dispatcher.queue.put_longest_first()
        if self._pending:
            await asyncio.wait(self._pending.values())

    async def _read(self, reader: RowReader) -> None:
        batches, stats, limit = reader.selection.batches(), self._stats, self._context.row_limit
        while stats.rows_read != limit and (batch := await asyncio.to_thread(next, batches, None)):
            paused = time.monotonic()
            for row in reader.rows_of(batch):
                if stats.rows_read == limit:
                    return
                stats.rows_read += 1
                await self._take(row)
                # Reading shares the thread with the slots, and comes first only while they are short of work.
                if time.monotonic() - paused > (0.001 if len(self._dispatcher.queue) > self._slots else 0.02):
                    await asyncio.sleep(0)
                    paused = time.monotonic()

    async def _take(self, row: Row) -> None:
        wanted = look_up(row, self._stages, self._memory)
        self.lacks_earlier_stage |= row.lacks_earlier_stage
        self._stats.segments += len(wanted)
        missing: dict[bytes, Lookup] = {}
        for lookup in wanted:
            if self._memory.must_ask(lookup.outcome) and lookup.key not in self._pending:
                missing.setdefault(lookup.key, lookup)
        for batch in self._worker.batches(list(missing.values())):
            if not self._stats.asked:
                if self._context.server_seconds <= 0:
                    raise _TimeIsUp
                self._context.before_first_server()
            self._stats.asked += len(batch)
            await self._room.acquire()
            task = self._group.create_task(self._settle(batch))
            self._pending |= {lookup.key: task for lookup in batch}

    async def _settle(self, batch: list[Lookup]) -> None:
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
        self._room.release()

    async def _keep_time(self) -> NoReturn:
        stats, ticker = self._stats, Ticker()
        then, cpu_then = time.monotonic(), time.process_time()
        while True:
            await asyncio.sleep(_TICK_SECONDS)
            self._memory.commit()
            now, cpu_now = time.monotonic(), time.process_time()
            if self._dispatcher.is_up:
                stats.server_seconds += now - then
                stats.note_moment(now - self._context.began, self._dispatcher.slots_in_use)
            if stats.first_request:
                stats.client_cpu_seconds += cpu_now - cpu_then
            then, cpu_then = now, cpu_now
            if stats.asked and stats.server_seconds >= self._context.server_seconds:
                raise _TimeIsUp
            ticker.tick(partial(stage_progress, self._stage.name, stats, self._rows))

    def _server_for(self, replica: int) -> Server:
        return Server(self._stage.deployment, replica, self._stats.server, self._context.holder, self._context.logs)
