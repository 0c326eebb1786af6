"""Decides whether reading finds enough work to keep a server up."""

from translation_pipeline.dispatch.stats import StageStats

_ENOUGH = 1024  # segments found in a row, for which a server is started before the reading has ended
_BREAK_SECONDS = 1  # spent on rows without work, after which those segments are no longer in a row
_LEAST_RESTART_SECONDS = 1


class Feeding:
    """A server starts early only for a corpus that is mostly new, and is ended early at most once."""

    def __init__(self, stats: StageStats) -> None:
        self.is_on = False  # otherwise rows go to the backlog
        self.has_starved = False
        self._stats = stats
        self._in_a_row = self._rows_with_work = 0
        self._rows_read = stats.rows_read
        self._lost_seconds = 0.0

    @property
    def is_due(self) -> bool:
        return not (self.is_on or self.has_starved) and self._in_a_row >= _ENOUGH

    def count(self, segments: int) -> None:
        """The new ones of one row."""
        self._in_a_row += segments
        self._rows_with_work += segments > 0

    def tick(self, seconds: float, has_free_slots: bool) -> None:
        """While rows are being read."""
        stats = self._stats
        is_sparse = 4 * self._rows_with_work <= stats.rows_read - self._rows_read
        self._rows_read, self._rows_with_work = stats.rows_read, 0
        is_lost = is_sparse and (has_free_slots or not self.is_on)
        self._lost_seconds = max(self._lost_seconds + (seconds if is_lost else -seconds), 0)
        if not self.is_on and self._lost_seconds > _BREAK_SECONDS:
            self._in_a_row, self._lost_seconds = 0, 0
        elif (
            self.is_on
            and stats.server.starts
            and self._lost_seconds > max(stats.restart_seconds, _LEAST_RESTART_SECONDS)
        ):
            self.is_on, self.has_starved = False, True
