"""Whether two systems' results on the same rows differ by more than chance."""

from collections.abc import Sequence

import numpy as np

from translation_pipeline.intervals import Interval

_RESAMPLES = 9_999
_EXACT_UP_TO = 14  # rows that differ: then every pattern of signs is counted


def paired_test(first: Sequence[float], second: Sequence[float]) -> tuple[Interval, float]:
    """The difference of the means, second minus first, with a percentile bootstrap's bounds; and a two-sided p-value.

    That is of a permutation test: if the systems are alike, each row's difference might as well have the other sign.
    For yes-or-no results it is McNemar's exact test. Unlike a bootstrap's, its p-value holds for a handful of rows.
    """
    differences = np.asarray(second, float) - np.asarray(first, float)
    chance, unequal = np.random.default_rng(0), differences[differences != 0]
    if (count := len(unequal)) <= _EXACT_UP_TO:
        sums = (1 - 2 * (np.arange(2**count)[:, None] >> np.arange(count) & 1)) @ unequal
    else:
        sums = np.array([unequal.sum(), *(chance.choice([-1, 1], count) @ unequal for _ in range(_RESAMPLES))])
    p_value = np.mean(np.abs(sums) >= abs(unequal.sum()) - 1e-9)
    means = [chance.choice(differences, len(differences)).mean() for _ in range(_RESAMPLES // 5)]
    low, high = np.quantile(means, [0.025, 0.975])
    return Interval(float(differences.mean()), float(low), float(high)), float(p_value)


def holm_adjusted(p_values: Sequence[float]) -> list[float]:
    """With several measures, one of them would too often pass by chance alone."""
    scaled = [(one, min(one * (len(p_values) - rank), 1.0)) for rank, one in enumerate(sorted(p_values))]
    return [max(adjusted for other, adjusted in scaled if other <= one) for one in p_values]
