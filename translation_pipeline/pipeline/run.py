"""A row's whole trip.

1. `open` scans the input. A shard is stale unless its output's footer matches its bytes and today's settings.
2. `run_stage`, once for each stage, reads the stale shards and splits each row's texts into segments. What the memory
   lacks goes to the stage's server; the reply is checked, repaired and stored. Nothing else is kept of the row.
3. `publish` therefore reads and segments the row again. For each segment it selects among the stages' translations in
   the memory, assembles the texts, gives the row its status and writes it. It needs no server.

Each step may be another process: it opens the state that the last one saved.
"""

import math
import time
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.dispatch.tasks import run_until_signalled
from translation_pipeline.errors import UnfinishedError
from translation_pipeline.log import get_logger
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.assembly import NotTranslatedYet, TranslatedRow
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.publish import publish
from translation_pipeline.pipeline.reading import look_up, read_rows
from translation_pipeline.pipeline.runner import StageContext, StageRunner
from translation_pipeline.pipeline.samples import Samples
from translation_pipeline.pipeline.scan import ShardScan, scan_shards
from translation_pipeline.pipeline.stages import Stage
from translation_pipeline.pipeline.state import RunLock, RunState
from translation_pipeline.serving.supervision.record import end_abandoned_servers
from translation_pipeline.units import some

log = get_logger(__name__)
_SELECT_ALL = "Materialize the earlier assets too, as the job `translate` does."


class Run:
    def __init__(self, pipeline: Pipeline, lock: RunLock, row_limit: int | None = None) -> None:
        """Touches nothing until `open`."""
        self.pipeline = pipeline
        self.settings = pipeline.settings
        self.output = Folder(self.settings.output)
        self.row_limit = row_limit
        self.state = RunState(run_id=lock.run_id)
        self.samples = Samples(row_limit or 5)
        self.publish_seconds = 0.0
        self._lock = lock

    def open(self, newest_file: float = math.inf) -> None:
        """The first step clears up after a killed run and scans. It leaves files dated after `newest_file` alone."""
        self._lock.take()
        if stored := RunState.load(self.settings, self.state.run_id):
            self.state = stored
            self.scan.find_shards(self.settings)
            return
        for name in end_abandoned_servers():
            log.warning("Ended the server %s, which a killed run had left behind.", name)
        self.output.remove_unfinished()
        self.state.scan = scan_shards(self.pipeline, newest_file)
        self.pipeline.fingerprints.save()
        self.memory.commit()  # a memory that cannot be used is refused even when there is nothing to do
        self.scan.log()

    def run_stage(self, stage: Stage) -> None:
        state, allowed = self.state, (self.settings.max_gpu_minutes or math.inf) * 60
        self.scan.read_layouts()  # before a server is up and waits for it
        context = StageContext(
            pipeline=self.pipeline,
            memory=self.memory,
            scan=self.scan,
            holder=self._lock.holder,
            logs=self.settings.memory_folder / "logs" / state.run_id,
            began=time.monotonic() - self.seconds,
            server_seconds=allowed - sum(stats.server_seconds for stats in state.stats.values()),
            row_limit=self.row_limit,
            before_first_server=lambda: self._check_servers_from(stage),
        )
        runner = StageRunner(stage, context, state.stats[stage.name])
        run_until_signalled(runner.run())
        if runner.ran_out_of_time and not state.ran_out_of_time:
            state.ran_out_of_time = True
            log.warning("max_gpu_minutes is reached. The finished shards are written; the next run does the rest.")
        if runner.lacks_earlier_stage and not state.ran_out_of_time:
            raise UnfinishedError(f"The {stage.name} stage needs translations that the memory lacks. {_SELECT_ALL}")

    def publish(self) -> None:
        began = time.monotonic()
        try:
            publish(self.pipeline, self.memory, self.scan, self.samples)
        finally:
            self.publish_seconds = time.monotonic() - began
        if left := some(list(self.scan.stale)):
            if not self.state.ran_out_of_time:
                raise UnfinishedError(f"Not translated yet, so not written: {left}. {_SELECT_ALL}")
            log.warning("Not fully translated, and left to the next run: %s.", left)

    def preview(self) -> None:
        """In the place of `publish`: the rows within `row_limit` become the samples, and are written nowhere."""
        shards = {
            name: read_rows(self.scan.shards[name], self.pipeline, one.is_carried)
            for name, one in self.scan.stale.items()
        }
        rows = ((name, *numbered) for name, own in shards.items() for numbered in enumerate(own))
        try:
            for name, number, row in islice(rows, self.row_limit):
                look_up(row, self.pipeline.stages, self.memory)
                self.samples.offer(name, number, TranslatedRow(row, self.settings.refine is not None))
        except NotTranslatedYet:
            log.warning("The other rows were not translated in time.")

    def close(self) -> None:
        if memory := vars(self).pop("memory", None):
            memory.close()

    @cached_property
    def memory(self) -> Memory:
        return Memory(self.settings, self.state.run_id)

    @property
    def scan(self) -> ShardScan:
        return self.state.scan

    @property
    def seconds(self) -> float:
        return (datetime.now(UTC) - self.state.started_at).total_seconds()

    def _check_servers_from(self, stage: Stage) -> None:
        """Also checks the later stages, so that nobody learns of a typo after hours of drafting."""
        for later in self.pipeline.stages[self.pipeline.stages.index(stage) :]:
            if later.name not in self.state.checked_servers:
                later.deployment.check()
                self.state.checked_servers.add(later.name)
