"""A bar in the place of the log's progress lines, where a terminal can show one."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import rich.progress as bars
from rich.table import Column

from translation_pipeline.cli.terminal import err
from translation_pipeline.log import listening
from translation_pipeline.pipeline.progress import Progress


@contextmanager
def progress_bar() -> Iterator[None]:
    if not err.is_interactive:
        yield
        return
    display = bars.Progress(
        "{task.description}",
        bars.BarColumn(bar_width=None, table_column=Column(ratio=1, max_width=40)),
        "{task.fields[figures]}",
        console=err,
        transient=True,
        refresh_per_second=4,
    )
    task = display.add_task("", total=None, figures="")

    def show(record: logging.LogRecord) -> None:
        nonlocal task
        # Any other line means that a server has started or ended, so the bar only pulses until there are new figures.
        progress = getattr(record, "progress", Progress("", 0, None, ""))
        display.remove_task(task)  # an update cannot take a total back
        task = display.add_task(
            progress.activity, completed=progress.done, total=progress.total, figures=progress.figures
        )

    err.shows_bar = True
    try:
        with display, listening(show):
            yield
    finally:
        err.shows_bar = False
