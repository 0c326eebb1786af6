"""How far a share that was counted in a random sample may be from the share in the whole."""

import math
from dataclasses import dataclass
from statistics import NormalDist

_Z = NormalDist().inv_cdf(0.975)


@dataclass(frozen=True, slots=True)
class Interval:
    """An estimate, with the bounds of its 95% confidence interval."""

    value: float
    low: float
    high: float


@dataclass(slots=True)
class SampleCounts:
    """Of random rows that were read for meaning, and that nothing else objects to."""

    rows: int = 0
    bad: int = 0
    ok: int = 0  # by now; a bad row may have been mended


def wilson_interval(count: int, total: int) -> Interval:
    """The share `count / total`. Unlike the normal approximation, this holds for small samples and near 0 and 1."""
    if total < 1 or not 0 <= count <= total:
        raise ValueError(f"{count} of {total} is not a share")
    share, weight = count / total, _Z**2 / total
    centre = (share + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return Interval(share, centre - margin if count else 0.0, centre + margin if count < total else 1.0)
