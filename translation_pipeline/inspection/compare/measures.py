"""What two trials of the same rows are compared by, and which is the better."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from pydantic import BaseModel

from translation_pipeline.intervals import Interval
from translation_pipeline.quality.significance import holm_adjusted, paired_test
from translation_pipeline.units import counted

SIGNIFICANCE = 0.05
Better = Literal["a", "b", "mixed", "undecided"]


@dataclass(frozen=True)
class Values:
    """One measure of each row, on both sides. Higher is better, and None is unknown."""

    name: str
    scale: float  # the highest value
    a: Sequence[float | None]
    b: Sequence[float | None]

    def gap(self, row: int) -> float:
        a, b = self.a[row], self.b[row]
        return 0 if a is None or b is None else abs(a - b) / self.scale


class Measure(BaseModel):
    name: str
    rows: int  # that have a value on both sides
    a: float  # the mean of those
    b: float
    rows_a_higher: int
    rows_b_higher: int
    difference: Interval  # b - a
    p_value: float  # adjusted for the number of measures
    p_value_alone: float
    better: Literal["a", "b"] | None

    @property
    def caveat(self) -> str | None:
        """Why the test and the interval disagree, if they do."""
        excludes_zero = self.difference.low > 0 or self.difference.high < 0
        if excludes_zero == bool(self.better):
            return None
        if self.better:
            return f"The interval of `{self.name}` reaches 0, but it is only approximate. The test decides."
        said = f"The interval of `{self.name}` leaves out 0, but the difference may be chance: "
        if self.p_value_alone < SIGNIFICANCE:
            return said + (
                f"of several measures, one often looks so. Alone its p would be {self.p_value_alone:.3f}; "
                f"adjusted for them all, it is {self.p_value:.3f}."
            )
        differing = counted(self.rows_a_higher + self.rows_b_higher, "differing row")
        return said + f"with {differing} the interval is too narrow, and the test gives p = {self.p_value:.3f}."


def measure(all_values: Sequence[Values]) -> list[Measure]:
    paired = {
        values.name: pairs
        for values in all_values
        if (pairs := [(a, b) for a, b in zip(values.a, values.b, strict=True) if a is not None and b is not None])
    }
    results = [paired_test(*zip(*pairs, strict=True)) for pairs in paired.values()]
    p_values = holm_adjusted([alone for _, alone in results])
    return [
        Measure(
            name=name,
            rows=len(pairs),
            a=fmean(a for a, _ in pairs),
            b=fmean(b for _, b in pairs),
            rows_a_higher=sum(a > b for a, b in pairs),
            rows_b_higher=sum(b > a for a, b in pairs),
            difference=difference,
            p_value=p_value,
            p_value_alone=alone,
            better=None if p_value >= SIGNIFICANCE else "b" if difference.value > 0 else "a",
        )
        for (name, pairs), (difference, alone), p_value in zip(paired.items(), results, p_values, strict=True)
    ]


def better(measures: Sequence[Measure]) -> Better:
    winners = {one.better for one in measures if one.better}
    return "mixed" if len(winners) > 1 else next(iter(winners), "undecided")
