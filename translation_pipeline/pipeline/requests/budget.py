"""Divides the time among the stages, so that a run finishes shards and does not only begin them.

A stage stops at its share of a round, or of what is left of `max_gpu_minutes`, once it has a complete shard. The later
stages take only its complete shards. While time is left after the last stage, another round takes the other shards.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence

from pydantic import BaseModel

from translation_pipeline.dispatch.stats import StageStats
from translation_pipeline.pipeline.stages import Stage
from translation_pipeline.settings import Settings

ROUND_SECONDS = 3 * 3600
_RESTARTS_IN_A_ROUND = 50  # its least length, so that starting the servers again costs at most 2%


class TimeIsUp(Exception):
    pass


class Rounds(BaseModel):
    finished: set[str] = set()  # shards that an earlier round took through every stage
    chosen: list[str] | None = None  # those of this round, once a stage has stopped early

    def shards(self, stale: Iterable[str]) -> list[str]:
        return [name for name in stale if name not in self.finished] if self.chosen is None else self.chosen

    def begin_next(self) -> bool:
        """False if this round finished nothing, as only the end of the time can cause."""
        finished, self.chosen = self.chosen, None
        self.finished.update(finished or ())
        return bool(finished)


def seconds_left(settings: Settings, stats: Mapping[str, StageStats]) -> float:
    return (settings.max_gpu_minutes or math.inf) * 60 - sum(one.server_seconds for one in stats.values())


def round_seconds(stages: Sequence[Stage], stats: Mapping[str, StageStats]) -> float:
    """A server that has not run yet is taken to start like the slowest that has."""
    slowest = max(stats[stage.name].restart_seconds for stage in stages)
    return max(ROUND_SECONDS, _RESTARTS_IN_A_ROUND * slowest * len(stages))


class Budget:
    """One stage's, in one round."""

    def __init__(self, seconds: float, stages: Sequence[Stage], round_seconds: Callable[[], float]) -> None:
        """`stages` are it and those after it."""
        self._spent, self._round_seconds = 0.0, round_seconds
        self._share = stages[0].cost / sum(one.cost for one in stages)
        self._left = seconds
        self._kept_for_later = 0 if math.isinf(seconds) else seconds * (1 - self._share)

    def begin(self, has_complete_shard: bool) -> None:
        """Shards that an earlier run took through this stage are finished before it begins another."""
        if self._left <= 0 or (has_complete_shard and self._kept_for_later):
            raise TimeIsUp

    def spend(self, seconds: float, has_complete_shard: Callable[[], bool]) -> None:
        self._left, self._spent = self._left - seconds, self._spent + seconds
        has_had_its_turn = self._share < 1 and self._spent > self._share * self._round_seconds()
        if self._left <= 0 or ((has_had_its_turn or self._left <= self._kept_for_later) and has_complete_shard()):
            raise TimeIsUp
