"""A bar in the place of the log's progress lines, where a terminal can show one."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import rich.progress as bars
from rich.table import Column

from translation_pipeline.cli.terminal import err
from translation_pipeline.stages.progress import Progress


class _Bar(logging.Handler):
    def __init__(self, display: bars.Progress) -> None:
        super().__init__(logging.DEBUG)
        self._display = display
        self._task = display.add_task("", total=None, figures="")

    def emit(self, record: logging.LogRecord) -> None:
        progress: Progress | None = getattr(record, "progress", None)
        if progress:
            self._show(progress.activity, progress.done, progress.total, progress.figures)
        elif record.levelno >= logging.INFO:
            # A server has started or ended, so the figures are old: the bar only pulses until there are new ones.
            self._show("", 0, None, "")

    def _show(self, activity: str, done: int, total: int | None, figures: str) -> None:
        self._display.remove_task(self._task)  # an update cannot take a total back
        self._task = self._display.add_task(activity, completed=done, total=total, figures=figures)


@contextmanager
def progress_bar() -> Iterator[None]:
    if not err.is_interactive:
        yield
        return

    def is_a_line(record: logging.LogRecord) -> bool:
        return not hasattr(record, "progress")

    display = bars.Progress(
        "{task.description}",
        bars.BarColumn(bar_width=None, table_column=Column(ratio=1, max_width=40)),
        "{task.fields[figures]}",
        console=err,
        transient=True,
        refresh_per_second=4,
    )
    log, bar = logging.getLogger("translation_pipeline"), _Bar(display)
    printers = list(log.handlers)
    for printer in printers:
        printer.addFilter(is_a_line)
    log.addHandler(bar)
    try:
        with display:
            yield
    finally:
        log.removeHandler(bar)
        for printer in printers:
            printer.removeFilter(is_a_line)
