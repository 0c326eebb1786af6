"""How far a run has come, as log records that a terminal shows as a bar."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import timedelta

from translation_pipeline.dispatch.stats import StageStats
from translation_pipeline.log import get_logger
from translation_pipeline.units import counted

log = get_logger(__name__)

LINE_SECONDS = 5
_LINES_FOR_ONE_WHILE_WAITING = 6  # a lease or a queue may take hours
_LEAST_MARKS, _MOST_MARKS = 4, 600
_STEADY = 1.3  # the ratio within which two rates, or two totals, agree


@dataclass(frozen=True)
class Progress:
    activity: str
    done: int
    total: int | None  # None while it only waits
    unit: str
    pace: str = ""
    is_estimate: bool = False
    is_warming_up: bool = False  # its pace so far says nothing about the rest

    @property
    def figures(self) -> str:
        count = (
            "" if self.total is None else f"{self.done:,} of {'about ' * self.is_estimate}{self.total:,} {self.unit}"
        )
        return "; ".join(filter(None, [count, self.pace]))

    def __str__(self) -> str:
        return f"{self.activity}: {self.figures}"


class TimeLeft:
    """Says nothing until the pace has been steady: a server's first replies come far more slowly than the rest."""

    def __init__(self) -> None:
        self._marks: list[tuple[float, int, int]] = []  # seconds, done and total
        self._is_known = False

    def seconds(self, now: float, progress: Progress) -> float | None:
        if not progress.done or not progress.total or progress.is_warming_up:
            self._marks, self._is_known = [], False
            return None
        marks = self._marks = [*self._marks[-_MOST_MARKS:], (now, progress.done, progress.total)]
        if len(marks) < _LEAST_MARKS:
            return None
        first, middle, last = marks[(len(marks) - 1) // 3], marks[2 * (len(marks) - 1) // 3], marks[-1]
        self._is_known |= _agree(_rate(first, middle), _rate(middle, last)) and _agree(first[2], last[2])
        rate = _rate(first, last)
        return (progress.total - progress.done) / rate if self._is_known and rate > 0 else None


class Ticker:
    """Logs progress each second: at INFO every few seconds, and at DEBUG in between."""

    def __init__(self) -> None:
        self._began = self._ticked = self._said = time.monotonic()
        self._time_left = TimeLeft()

    def tick(self, measure: Callable[[float], Progress]) -> None:
        """`measure` is given the seconds so far."""
        now = time.monotonic()
        if now - self._ticked < 1:
            return
        self._ticked, progress = now, measure(now - self._began)
        if (left := self._time_left.seconds(now, progress)) is not None:
            progress = replace(progress, pace=", ".join(filter(None, [progress.pace, f"{_clock(left)} left"])))
        is_due = now - self._said >= LINE_SECONDS * (_LINES_FOR_ONE_WHILE_WAITING if progress.total is None else 1)
        self._said = now if is_due else self._said
        log.log(logging.INFO if is_due else logging.DEBUG, "%s", progress, extra={"progress": progress})

    def count(self, activity: str, done: int, total: int, unit: str) -> None:
        self.tick(lambda _: Progress(activity, done, total, unit))


def expected_segments(stats: StageStats, rows: int) -> int:
    """The corpus streams, so this is an estimate until all of it has been read."""
    found = stats.asked + stats.set_aside
    return max(found, round(found * rows / max(stats.rows_read, 1)))


def stage_progress(stage: str, stats: StageStats, rows: int, seconds: float) -> Progress:
    if not stats.asked or (stats.is_resting and stats.rows_read < rows):
        found = counted(stats.set_aside, "segment") if stats.set_aside else "nothing"
        return Progress(stage, stats.rows_read, rows, "rows", f"{found} to ask for so far")
    if not stats.first_request:
        return Progress(stage, 0, None, "", f"waiting for the server, {_clock(seconds)} so far")
    done, total = stats.outcomes.total(), expected_segments(stats, rows)
    busy = time.monotonic() - stats.first_request - stats.rest_seconds
    rates = [
        f"{done / busy:,.{2 if done < busy else 1}f} segments/s",
        f"{(stats.generation_tokens or stats.prompt_tokens) / busy:,.0f} tokens/s",
    ]
    in_flight = stats.timeline[-1].slots_in_use if stats.timeline else 0
    pace = ", ".join(rates) if done else ""
    return Progress(stage, done, total, "segments", pace, stats.rows_read < rows, is_warming_up=done < in_flight)


def _rate(then: tuple[float, int, int], now: tuple[float, int, int]) -> float:
    return (now[1] - then[1]) / (now[0] - then[0])


def _agree(one: float, other: float) -> bool:
    return 0 < max(one, other) <= _STEADY * min(one, other)


def _clock(seconds: float) -> timedelta:
    return timedelta(seconds=round(seconds))
