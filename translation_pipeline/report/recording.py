"""Leaves a run's report however the run ends."""

import math
import uuid
from collections.abc import Iterator
from contextlib import closing, contextmanager

from translation_pipeline.dispatch.tasks import hang_up_terminates
from translation_pipeline.errors import PipelineError, StorageError
from translation_pipeline.log import get_logger
from translation_pipeline.pipeline.locking import RunLock
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.run import Run
from translation_pipeline.report.bad_rows import bad_rows
from translation_pipeline.report.build import build_report, shares
from translation_pipeline.report.live import LiveReport
from translation_pipeline.report.meaning import meaning_of
from translation_pipeline.report.model import Report, RunStatus
from translation_pipeline.report.prometheus import Endpoint, write_textfile
from translation_pipeline.report.store import write_report
from translation_pipeline.settings import Settings

log = get_logger(__name__)


def run_all(settings: Settings) -> Report:
    """The steps that the Dagster assets take, one after the other."""
    pipeline = Pipeline(settings)
    with closing(RunLock(settings, str(uuid.uuid4()))) as lock, recorded(Run(pipeline, lock)) as run:
        for stage in pipeline.stages:
            run.run_stage(stage)
        run.publish()
        return report_published(run)


@contextmanager
def recorded(run: Run, newest_file: float = math.inf) -> Iterator[Run]:
    """One step of the run. An error or an interruption within ends the run, with a report that says so."""
    with closing(run), closing(Endpoint(run)) as endpoint:
        try:
            with hang_up_terminates():
                run.open(newest_file)
                endpoint.open()
                run.watchers.enter_context(closing(LiveReport(run))).open()
                yield run
                run.state.save(run.settings)
        except Exception as error:
            try_to_report(run, "failed", str(error) if isinstance(error, PipelineError) else repr(error))
            raise
        except BaseException:
            try_to_report(run, "cancelled")
            raise


def report_published(run: Run) -> Report:
    failures = [*filter(None, [run.scan.problems_message]), *(str(share) for share in shares(run) if not share.passed)]
    meaning = meaning_of(run.scan.done.values(), run.settings, run.pipeline.corrections)
    failures += [meaning.summary] * meaning.is_unfit
    status: RunStatus = "failed" if failures else "incomplete" if run.scan.left else "succeeded"
    if error := "\n".join(failures):
        log.error("%s", error)
    return report(run, status, error or None)


def try_to_report(run: Run, status: RunStatus, error: str | None = None) -> None:
    try:
        report(run, status, error)
    except StorageError as failure:
        log.warning("The run's report was not written. %s", failure)


def report(run: Run, status: RunStatus, error: str | None = None) -> Report:
    run.watchers.close()
    built = build_report(run, status, error)
    if not run.row_limit:  # a trial says nothing of the corpus, and must not clear an alert
        built.bad_rows = bad_rows(run)
        write_textfile(run, built)
    write_report(run.output, built)
    log.info("The run's report is %s", built.file("html"))
    return built
