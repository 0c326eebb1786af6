"""Holds rows from their reading to their writing, so that none is parsed or looked up twice."""

from typing import NamedTuple

from translation_pipeline.memory import Candidate, Memory
from translation_pipeline.pipeline.rows.row import Row
from translation_pipeline.pipeline.stages.stage import Answers, Stage

_SPARE_ROWS, _CHARS_A_ROW = 1024, 1200  # beyond those under way; further ones are parsed again


class _Held(NamedTuple):
    row: Row  # with the answers of the earlier stages
    answers: Answers  # of the last stage, as they were when it was read
    chars: int


class HeldRows:
    def __init__(self, stage: Stage, memory: Memory) -> None:
        """`stage` is the last."""
        self._stage, self._memory = stage, memory
        self._rows: dict[tuple[int, int], _Held] = {}
        self._outcomes: dict[bytes, Candidate | None] = {}  # that those rows wait for
        self._chars, self._most_rows = 0, _SPARE_ROWS

    @property
    def fill(self) -> float:
        return max(len(self._rows), self._chars / _CHARS_A_ROW) / self._most_rows

    def hold(self, shard: int, number: int, row: Row, answers: Answers, under_way: int) -> None:
        """`under_way` is the most requests that the stage has at once."""
        self._most_rows = under_way + _SPARE_ROWS
        if self.fill < 1:
            self._rows[shard, number] = _Held(row, answers, chars := sum(len(one.source.value) for one in row.texts))
            self._chars += chars
            for one in answers.values():
                self._outcomes.setdefault(one.key, one.outcome)

    def settle(self, key: bytes, outcome: Candidate) -> None:
        if key in self._outcomes:
            self._outcomes[key] = outcome

    def take(self, shard: int, number: int) -> Row | None:
        """With the answers of every stage."""
        if not (held := self._rows.pop((shard, number), None)):
            return None
        self._chars -= held.chars
        answers = {
            at: one._replace(outcome=self._outcomes.pop(one.key, None), is_new=False)
            for at, one in held.answers.items()
        }
        # Findings are taken from the memory, so that the row is the same as one that is written by a later run.
        is_settled = all(one.outcome and not one.outcome.findings for one in answers.values())
        if not is_settled or self._stage.may_ask_more(held.row, held.answers):
            answers = self._stage.answers(held.row, self._memory)
        return self._stage.answered(held.row, answers)

    def drop(self, shard: int) -> None:
        for place in [place for place in self._rows if place[0] == shard]:
            held = self._rows.pop(place)
            self._chars -= held.chars
            for one in held.answers.values():
                self._outcomes.pop(one.key, None)
