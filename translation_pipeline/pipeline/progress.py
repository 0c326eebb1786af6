"""How far a run has come, as log records that a terminal shows as a bar."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import timedelta

from translation_pipeline.dispatch.stats import StageStats
from translation_pipeline.log import get_logger

log = get_logger(__name__)

LINE_SECONDS = 5
_LINES_FOR_ONE_WHILE_WAITING = 6  # a lease or a queue may take hours


@dataclass(frozen=True)
class Progress:
    activity: str
    done: int
    total: int | None  # None while it only waits
    unit: str
    pace: str = ""
    is_estimate: bool = False

    @property
    def figures(self) -> str:
        count = (
            "" if self.total is None else f"{self.done:,} of {'about ' * self.is_estimate}{self.total:,} {self.unit}"
        )
        return "; ".join(filter(None, [count, self.pace]))

    def __str__(self) -> str:
        return f"{self.activity}: {self.figures}"


class Ticker:
    """Logs progress each second: at INFO every few seconds, and at DEBUG in between."""

    def __init__(self) -> None:
        self._began = self._ticked = self._said = time.monotonic()

    def tick(self, measure: Callable[[float], Progress]) -> None:
        """`measure` is given the seconds so far."""
        now = time.monotonic()
        if now - self._ticked < 1:
            return
        self._ticked, progress = now, measure(now - self._began)
        is_due = now - self._said >= LINE_SECONDS * (_LINES_FOR_ONE_WHILE_WAITING if progress.total is None else 1)
        self._said = now if is_due else self._said
        log.log(logging.INFO if is_due else logging.DEBUG, "%s", progress, extra={"progress": progress})

    def count(self, activity: str, done: int, total: int, unit: str) -> None:
        self.tick(lambda seconds: Progress(activity, done, total, unit, _time_left(done, total, seconds)))


def expected_segments(stats: StageStats, rows: int) -> int:
    """The corpus streams, so this is an estimate until all of it has been read."""
    return max(stats.asked, round(stats.asked * rows / max(stats.rows_read, 1)))


def stage_progress(stage: str, stats: StageStats, rows: int, seconds: float) -> Progress:
    if not stats.asked:
        return Progress(stage, stats.rows_read, rows, "rows", "nothing to ask for so far")
    if not stats.first_request:
        return Progress(stage, 0, None, "", f"waiting for the server, {_clock(seconds)} so far")
    done, total = stats.outcomes.total(), expected_segments(stats, rows)
    busy = time.monotonic() - stats.first_request
    rates = [
        f"{done / busy:,.{2 if done < busy else 1}f} segments/s",
        f"{stats.generation_tokens / busy:,.0f} tokens/s",
    ]
    pace = ", ".join([*rates, _time_left(done, total, busy)]) if done else ""
    return Progress(stage, done, total, "segments", pace, is_estimate=stats.rows_read < rows)


def _time_left(done: int, total: int, seconds: float) -> str:
    return f"{_clock((total - done) * seconds / done)} left" if done else ""


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))
