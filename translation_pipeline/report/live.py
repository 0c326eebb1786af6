"""Keeps a run's report up to date while it lasts."""

import contextvars
import threading
from contextlib import suppress

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.errors import StorageError
from translation_pipeline.log import get_logger
from translation_pipeline.pipeline.run import Run
from translation_pipeline.report.build import build_report
from translation_pipeline.report.model import report_name
from translation_pipeline.report.store import read_report, write_report

log = get_logger(__name__)
FIRST_SECONDS, LONGEST_SECONDS = 3.0, 60.0
_LAST = "last-live-report"  # in the memory's folder: the run's id


class LiveReport:
    def __init__(self, run: Run) -> None:
        self._run, self._memory_folder = run, Folder(str(run.settings.memory_folder))
        self._ended = threading.Event()
        self._thread = threading.Thread(target=contextvars.copy_context().run, args=(self._keep_up,), daemon=True)

    def open(self) -> None:
        if not self._run.row_limit:
            self._end_that_of_a_killed_run()
            self._thread.start()

    def close(self) -> None:
        self._ended.set()
        if self._thread.is_alive():
            self._thread.join()

    def _keep_up(self) -> None:
        run = self._run
        while not self._ended.wait(min(max(FIRST_SECONDS, run.seconds / 4), LONGEST_SECONDS)):
            # This thread reads what the run's changes. If a table grows under it, the next turn will do.
            with suppress(RuntimeError, KeyError, StorageError):
                report = build_report(run, "running")
                self._memory_folder.write(_LAST, report.run_id)
                write_report(run.output, report)
                if report.progress and report.progress.seconds_left is not None:
                    log.info("%s", report.progress)

    def _end_that_of_a_killed_run(self) -> None:
        with suppress(OSError, StorageError, ValueError):
            run_id = (self._run.settings.memory_folder / _LAST).read_text()
            report = read_report(self._run.output, report_name(run_id, "json"))
            if report.status == "running" and run_id != self._run.state.run_id:
                write_report(self._run.output, report.of_killed_run())
