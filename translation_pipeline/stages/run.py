"""One run of the pipeline, with a method for each asset."""

import logging
import math
import time
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice
from pathlib import Path

from translation_pipeline.corpus.folder import Folder, storing
from translation_pipeline.errors import SettingsError, ShardError, UnfinishedError
from translation_pipeline.locks import Lock
from translation_pipeline.serving.supervision.record import end_abandoned_servers
from translation_pipeline.settings import Settings
from translation_pipeline.stages.figures import StageFigures
from translation_pipeline.stages.fill import Assignment, Fill
from translation_pipeline.stages.memory import Memory
from translation_pipeline.stages.progress import Ticker
from translation_pipeline.stages.publish import align_output, publish, rows_of
from translation_pipeline.stages.recall import Recall
from translation_pipeline.stages.recipe import Recipe
from translation_pipeline.stages.reopening import close_shards
from translation_pipeline.stages.rows import NotTranslatedYet
from translation_pipeline.stages.samples import Sample, Samples
from translation_pipeline.stages.stage import Stage
from translation_pipeline.stages.survey import Survey, survey
from translation_pipeline.stages.tasks import run_until_signalled
from translation_pipeline.units import counted, some

log = logging.getLogger(__name__)
_PROBLEMS_SHOWN = 50
_SELECT_ALL = "Materialize the earlier assets too, as the job `translate` does."


@dataclass(frozen=True)
class Share:
    """The share of the corpus's rows that have a status, against its limit."""

    status: str
    rows: int
    value: float
    limit: float

    @property
    def passed(self) -> bool:
        return self.value <= self.limit

    def __str__(self) -> str:
        found = f"{counted(self.rows, 'row')} ({self.value:.2%}) {'is' if self.rows == 1 else 'are'} {self.status}"
        return f"{found}; max_{self.status}_share is {self.limit:g}."


def run_locks(settings: Settings) -> list[Lock]:
    """What a run holds from its beginning to its end, always in this order."""
    output = [] if "://" in settings.output else [Lock(Path(settings.output, "_lock"), f"the output {settings.output}")]
    return [*output, Lock(settings.memory_folder / "lock", f"the memory {settings.memory_folder}")]


class Run:
    def __init__(
        self,
        settings: Settings,
        run_id: str | None = None,
        row_limit: int | None = None,
        newest_file: float | None = None,
    ) -> None:
        """Checks the settings, and touches nothing until `open`. Files dated after `newest_file` are left alone."""
        self.settings = settings
        self.id = run_id or str(uuid.uuid4())
        self.started_at = datetime.now(UTC)
        self.began = time.monotonic()
        self.recipe = Recipe(settings)
        self.output = Folder(settings.output)
        self.figures = {"draft": StageFigures(), "refine": StageFigures()}
        self.samples = Samples()
        self.written: list[str] = []
        self.publish_seconds = 0.0
        self.ran_out_of_time = False
        self.survey = Survey()
        self.row_limit = row_limit
        self._newest_file = newest_file or math.inf
        self._locks = run_locks(settings)
        self._holder = f"run {self.id} writing {settings.output}"
        self._checked: set[str] = set()

    def lock(self) -> None:
        """Waits for any other run on this output or memory."""
        for lock in self._locks:
            with storing(lock.path):
                lock.path.parent.mkdir(parents=True, exist_ok=True)
                if (lock.holder() or "").startswith(f"run {self.id} "):
                    raise SettingsError(f"Two corpora of this run share {lock.subject}. Run them one at a time.")
                for pause in lock.waits(self._holder, self.settings.lock_timeout):
                    time.sleep(pause)

    def open(self) -> None:
        """Takes the locks, clears up after a killed run, and surveys the shards."""
        self.lock()
        for name in end_abandoned_servers():
            log.warning("Ended the server %s, which a killed run had left behind.", name)
        self.output.remove_unfinished()
        self.survey = survey(self.recipe, self._newest_file)
        self.recipe.fingerprints.save()
        self.recall.memory.commit()  # a memory that cannot be used is refused even when there is nothing to do
        self._tell_of_survey()

    def close(self) -> None:
        """May be called again."""
        if recall := vars(self).pop("recall", None):
            recall.memory.close()
        for lock in self._locks:
            lock.release()

    @cached_property
    def recall(self) -> Recall:
        return Recall(self.recipe, Memory(self.settings.memory_folder, writable=True), self.id)

    def fill(self, stage: Stage) -> None:
        allowed = (self.settings.max_gpu_minutes or math.inf) * 60
        assignment = Assignment(
            survey=self.survey,
            holder=self._holder,
            logs=self.settings.memory_folder / "logs" / self.id,
            began=self.began,
            server_seconds=allowed - sum(figures.server_seconds for figures in self.figures.values()),
            row_limit=self.row_limit,
            before_first_server=lambda: self._check_from(stage),
        )
        fill = Fill(stage, self.recall, assignment, self.figures[stage.name])
        run_until_signalled(fill.run())
        if fill.ran_out_of_time and not self.ran_out_of_time:
            self.ran_out_of_time = True
            log.warning("max_gpu_minutes is reached. The finished shards are written; the next run does the rest.")
        if fill.lacks_drafts and not self.ran_out_of_time:
            raise UnfinishedError(f"The {stage.name} stage has found segments with no draft. {_SELECT_ALL}")

    def publish(self) -> None:
        began, ticker, total, written = time.monotonic(), Ticker(), self.survey.stale_rows, 0

        def on_rows(count: int) -> None:
            nonlocal written
            written += count
            ticker.count("writing", written, total, "rows")

        schema = align_output(self.survey, self.output, self.settings)
        for name, stale in list(self.survey.stale.items()):
            try:
                self.survey.done[name] = publish(stale, self.recall, self.output, schema, self.samples, on_rows)
            except NotTranslatedYet:
                continue
            except ShardError as error:
                log.error("%s.", error)
                self.survey.give_up(stale.shard, error)
            else:
                del self.survey.stale[name]
                self.written.append(name)
            finally:
                self.publish_seconds = time.monotonic() - began
        self.recall.memory.commit()
        if self.survey.stale or self.survey.problems:  # their older output stays
            align_output(self.survey, self.output, self.settings, replacing=False)
        close_shards(self.output, self.written)
        if self.survey.stale and not self.ran_out_of_time:
            raise UnfinishedError(f"Not translated yet, so not written: {some(list(self.survey.stale))}. {_SELECT_ALL}")
        if self.survey.stale:
            log.warning("Not fully translated, and left to the next run: %s.", some(list(self.survey.stale)))

    def preview(self) -> list[Sample]:
        """The rows within `row_limit`, which are written nowhere."""
        samples = Samples(self.row_limit or 0)
        rows = (
            (name, number, row)
            for name, stale in self.survey.stale.items()
            for number, row in enumerate(row for batch in stale.shard.batches() for row in rows_of(batch, self.recall))
        )
        try:
            for name, number, row in islice(rows, self.row_limit):
                samples.offer(name, number, row)
        except NotTranslatedYet:
            log.warning("The other rows were not translated in time.")
        return samples.taken

    @property
    def shares(self) -> list[Share]:
        rows, settings = self.survey.rows, self.settings
        limited = (
            ("failed", rows.failed, settings.max_failed_share),
            ("flagged", rows.flagged, settings.max_flagged_share),
        )
        return [Share(status, count, count / max(rows.total, 1), limit) for status, count, limit in limited]

    @property
    def unusable_shards(self) -> str | None:
        problems = dict.fromkeys(self.survey.problems.values())
        listed = "".join(f"\n  {problem}." for problem in islice(problems, _PROBLEMS_SHOWN))
        return f"{len(self.survey.problems)} of the shards could not be translated:{listed}" if problems else None

    def _check_from(self, stage: Stage) -> None:
        """Also checks the later stage, so that nobody learns of a typo after hours of drafting."""
        for later in self.recipe.stages[self.recipe.stages.index(stage) :]:
            if later.name not in self._checked:
                later.deployment.check()
                self._checked.add(later.name)

    def _tell_of_survey(self) -> None:
        found = self.survey
        for warning in found.warnings:
            log.warning("%s", warning)
        for problem in dict.fromkeys(found.problems.values()):
            log.error("%s.", problem)
        rows = counted(found.stale_rows, "row")
        log.info("Shards: %d to translate (%s), %d done.", len(found.stale), rows, len(found.done))
