"""A row's whole trip.

1. `open` scans the input. A shard is stale unless its output's footer matches its bytes and today's settings.
   Written rows that have left their shard are kept aside, so that they are found in their new place.
2. `run_stage`, once for each stage, reads the stale shards as rows. What is written stands, and is a candidate.
   What both the output and the memory lack goes to the stage's server; the reply is checked, repaired and stored.
3. The last stage writes each shard as its rows are answered: it selects among their candidates, and assembles them.
   `publish` writes what is left, and needs no server.

Each step may be another process: it opens the state that the last one saved.
"""

import math
import time
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cached_property

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.dispatch.tasks import run_until_signalled
from translation_pipeline.errors import SettingsError, UnfinishedError
from translation_pipeline.log import get_logger
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.fitting.fitting import FamilyChanged
from translation_pipeline.pipeline.locking import RunLock
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.publish.following import Follower
from translation_pipeline.pipeline.publish.held_rows import HeldRows
from translation_pipeline.pipeline.publish.samples import Samples
from translation_pipeline.pipeline.publish.shards import Publisher
from translation_pipeline.pipeline.record.aside import set_aside
from translation_pipeline.pipeline.record.keeping import keep_rows
from translation_pipeline.pipeline.record.record import Record
from translation_pipeline.pipeline.requests.budget import Budget, Rounds, round_seconds, seconds_left
from translation_pipeline.pipeline.requests.runner import StageContext, StageRunner
from translation_pipeline.pipeline.scan.shards import ShardScan, scan_shards
from translation_pipeline.pipeline.scan.size import source_chars
from translation_pipeline.pipeline.stages import Stage
from translation_pipeline.pipeline.state import RunState
from translation_pipeline.serving.supervision.record import end_abandoned_servers
from translation_pipeline.units import some

log = get_logger(__name__)
_SELECT_ALL = "Materialize the earlier assets too, as the job `translate` does."


class Run:
    def __init__(
        self, pipeline: Pipeline, lock: RunLock, row_limit: int | None = None, seed: int | None = None
    ) -> None:
        """Touches nothing until `open`. A trial has a `row_limit`, and a `seed` if its rows are a random sample."""
        self.pipeline = pipeline
        self.settings = pipeline.settings
        self.output = Folder(self.settings.output, self.settings.part)
        self.row_limit, self.sample_seed = row_limit, seed
        self.state = RunState(run_id=lock.run_id, samples=Samples(wanted=row_limit or 5))
        self.publish_seconds = 0.0
        self.watchers = ExitStack()  # they end before its last report is written
        self._lock = lock

    def open(self, newest_file: float = math.inf) -> None:
        """The first step clears up after a killed run and scans. It leaves files dated after `newest_file` alone."""
        self._lock.take()
        if stored := RunState.load(self.settings, self.state.run_id):
            self.state = stored
            self.scan.find_shards(self.settings)
            for stage in self.pipeline.stages:
                stage.fitting.resize(stored.sizes.get(stage.name, {}))
            return
        for name in end_abandoned_servers():
            log.warning("Ended the server %s, which a killed run had left behind.", name)
        self.output.remove_unfinished()
        self.state.newest_file = None if math.isinf(newest_file) else newest_file
        self.state.scan = scan_shards(self.pipeline, newest_file, may_write=True)
        self.memory.commit()  # a memory that cannot be used is refused even when there is nothing to do
        self.scan.log()
        if self.row_limit:  # a trial writes no shard
            return
        if refusal := self.scan.refusal(self.settings):
            raise SettingsError(refusal)
        if self.scan.redo.rows == "all":
            self.record.store.clear()
        self.scan.redo.begin(self.settings)
        set_aside(self.pipeline, self.scan)
        keep_rows(self.record, self.scan)

    def run_stage(self, stage: Stage, scan: ShardScan | None = None) -> None:
        """A trial gives a `scan` that holds only its rows."""
        state, stages, scan = self.state, self.pipeline.stages, scan or self.scan
        scan.read_layouts()  # before a server is up and waits for it
        self._fit_stages()
        is_cut_short = self._run(stage, scan) or state.rounds.chosen is not None
        while stage is stages[-1] and is_cut_short and not state.ran_out_of_time:
            if state.rounds.begin_next() and seconds_left(self.settings, state.stats) > 0:
                is_cut_short = any([self._run(again, scan) for again in stages])  # noqa: C419
            else:
                state.ran_out_of_time = True
                log.warning("max_gpu_minutes is reached. The finished shards are written; the next run does the rest.")

    def _run(self, stage: Stage, scan: ShardScan) -> bool:
        """One round of one stage. Returns whether it stopped early."""
        state, stages, left = self.state, self.pipeline.stages, seconds_left(self.settings, self.state.stats)
        shards, writes = (
            state.rounds.shards(scan.stale),
            stage is stages[-1] and not (self.row_limit or state.has_taken_back),
        )
        is_unlimited = state.rounds.chosen is not None  # an earlier stage has set this round's size
        context = StageContext(
            record=self.record,
            scan=scan,
            shards=shards,
            holder=self._lock.holder,
            logs=self.settings.memory_folder / "logs" / state.run_id,
            began=time.monotonic() - self.seconds,
            budget=Budget(
                left,
                stages[stages.index(stage) :],
                lambda: math.inf if is_unlimited else round_seconds(stages, state.stats),
            ),
            follower=Follower(self._publisher(), shards, HeldRows(stage, self.record.memory)) if writes else None,
            before_first_server=lambda: self._prepare_server(stage),
            reader=next(((one, state.stats[one.name]) for one in self._readers_of(stage)), None),
        )
        runner = StageRunner(stage, context, stats := state.stats[stage.name])
        counted, state.sizes[stage.name] = (stats.rows_read, stats.segments, stats.asked), stage.fitting.sizes
        try:
            run_until_signalled(runner.run())
        except FamilyChanged:
            self.pipeline.take_family(stage)
            stats.rows_read, stats.segments, stats.asked = counted
            return self._run(stage, scan)
        if runner.has_rejected and not (self.row_limit or runner.ran_out_of_time or state.has_taken_back):
            return self._take_back_written(stage)
        if runner.ran_out_of_time:
            state.rounds.chosen = runner.complete_shards
        if runner.lacks_earlier_stage:
            raise UnfinishedError(f"The {stage.name} stage needs translations that the memory lacks. {_SELECT_ALL}")
        return runner.ran_out_of_time

    def _take_back_written(self, stage: Stage) -> bool:
        """Written shards hold a reply that has turned out to be no translation."""
        before, stages = self.scan, self.pipeline.up_to(stage)
        self.state.scan = scan_shards(self.pipeline, self.state.newest_file or math.inf)
        self.scan.written, self.state.rounds, self.state.has_taken_back = before.written, Rounds(), True
        del self.record
        keep_rows(self.record, self.scan)
        return any([self._run(again, self.scan) for again in stages])  # noqa: C419

    def _publisher(self) -> Publisher:
        return Publisher(self.record, self.scan, self.output, self.samples)

    def publish(self) -> None:
        began = time.monotonic()
        self._fit_stages()
        try:
            self._publisher().write_the_rest()
        finally:
            self.publish_seconds = time.monotonic() - began
        if left := some(list(self.scan.stale)):
            if not self.state.ran_out_of_time:
                raise UnfinishedError(f"Not translated yet, so not written: {left}. {_SELECT_ALL}")
            log.warning("Not fully translated, and left to the next run: %s.", left)
        elif not (self.scan.left or self.scan.problems):
            self.scan.redo.end(self.settings)

    def close(self) -> None:
        self.watchers.close()
        vars(self).pop("record", None)
        if memory := vars(self).pop("memory", None):
            memory.close()

    @cached_property
    def memory(self) -> Memory:
        return Memory(self.settings, self.state.run_id)

    @cached_property
    def record(self) -> Record:
        return Record(self.pipeline, self.memory, self.scan.redo)

    @property
    def samples(self) -> Samples:
        return self.state.samples

    @property
    def scan(self) -> ShardScan:
        return self.state.scan

    @property
    def seconds(self) -> float:
        return (datetime.now(UTC) - self.state.started_at).total_seconds()

    def _fit_stages(self) -> None:
        """A trial's rows are a sample already."""
        for stage in () if self.row_limit else self.pipeline.stages:
            stage.fit_to_corpus(self._source_chars)

    def _source_chars(self) -> int:
        """Once for all steps, which must agree on a sample."""
        if self.state.source_chars is None:
            self.state.source_chars = source_chars(self.scan, self.settings)
        return self.state.source_chars

    def _readers_of(self, stage: Stage) -> list[Stage]:
        """A trial is for looking at any model, and flagged rows are the hard ones."""
        if stage not in self.pipeline.translators[:1] or self.row_limit or self.scan.redo.rows == "flagged":
            return []
        return [later for later in stage.later if later.reads_first_replies]

    def _prepare_server(self, stage: Stage) -> None:
        """Also checks the later stages, so that nobody learns of a typo after hours of drafting."""
        if stage.fitting.work_out(binds=True):
            raise FamilyChanged
        for later in self.pipeline.stages[self.pipeline.stages.index(stage) :]:
            if later.name not in self.state.checked_servers:
                later.deployment.check()
                self.state.checked_servers.add(later.name)
