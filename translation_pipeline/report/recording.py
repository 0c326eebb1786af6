"""A run that leaves its report however it ends."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from translation_pipeline.errors import PipelineError, StorageError
from translation_pipeline.report.build import build_report
from translation_pipeline.report.model import Report, RunStatus
from translation_pipeline.report.prometheus import Endpoint, write_textfile
from translation_pipeline.report.store import write_report
from translation_pipeline.stages.run import Run
from translation_pipeline.stages.tasks import hang_up_terminates

log = logging.getLogger(__name__)


class Recording:
    def __init__(self, run: Run) -> None:
        self.run = run
        self.report: Report | None = None
        self._is_open = False
        self._endpoint = Endpoint(run)

    @contextmanager
    def step(self) -> Iterator[Run]:
        """The open run. An error or an interruption within ends it, with a report that says so."""
        try:
            with hang_up_terminates():
                if not self._is_open:
                    self._is_open = True
                    self.run.open()
                    self._endpoint.open()
                yield self.run
        except Exception as error:
            self._try_to_write("failed", str(error) if isinstance(error, PipelineError) else repr(error))
            raise
        except BaseException:
            self._try_to_write("cancelled", None)
            raise

    def finish(self) -> Report:
        """Writes the report of a run that has published."""
        run = self.run
        failures = [*filter(None, [run.unusable_shards]), *(str(share) for share in run.shares if not share.passed)]
        return self._write("failed" if failures else "incomplete" if run.survey.left else "succeeded", failures)

    def close(self) -> None:
        if self._is_open and not self.report:  # it was ended between two steps, or not every asset was selected
            self._try_to_write("incomplete", None)
        self._endpoint.close()
        self.run.close()

    def _try_to_write(self, status: RunStatus, error: str | None) -> None:
        try:
            self._write(status, [error] if error else [])
        except StorageError as failure:
            log.warning("The run's report was not written. %s", failure)

    def _write(self, status: RunStatus, errors: list[str]) -> Report:
        self.report = build_report(self.run, status, "\n".join(errors) or None)
        write_report(self.run.output, self.report)
        write_textfile(self.run, self.report)
        return self.report
