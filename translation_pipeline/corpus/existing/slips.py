"""Finds where a join by order has slipped: there the lengths fit a neighbour's translation better than their own."""

import math
from array import array
from collections.abc import Sequence

_SHIFTS = (0, 1, -1, 2, -2)
_SPREAD, _SHORT = 0.25, 10  # of the logarithm of a translation's relative size; characters that say little
_MOST_FOR_A_ROW, _SLIP = 4.0, 8.0  # costs, as negative log odds


def shifts(sources: Sequence[float], translations: Sequence[float]) -> Sequence[int]:
    """For each row, how many rows further on its translation stands. It takes sizes, and is Viterbi's algorithm."""
    scale = (sum(sources) + 1) / (sum(translations) + 1)
    costs, steps = [_SLIP * bool(shift) for shift in _SHIFTS], array("b")
    for row, size in enumerate(sources):
        least = min(costs)
        best = costs.index(least)
        for state, shift in enumerate(_SHIFTS):
            stays = costs[state] <= least + _SLIP
            steps.append(state if stays else best)
            other = translations[row + shift] * scale if 0 <= row + shift < len(translations) else 0
            misfit = (math.log((size + _SHORT) / (other + _SHORT)) / _SPREAD) ** 2 / 2 if size and other else 1
            costs[state] = (costs[state] if stays else least + _SLIP) + min(misfit, _MOST_FOR_A_ROW)
    state, found = costs.index(min(costs)), array("b")
    for row in reversed(range(len(sources))):
        found.append(_SHIFTS[state])
        state = steps[row * len(_SHIFTS) + state]
    return found[::-1]
