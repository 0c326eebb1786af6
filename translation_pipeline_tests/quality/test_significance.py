import math
import random

import pytest

from translation_pipeline.quality.significance import holm_adjusted, paired_test


@pytest.mark.parametrize(("gains", "losses"), [(0, 0), (1, 0), (5, 0), (9, 2), (2, 9), (20, 10), (40, 40)])
def test_for_yes_or_no_results_it_is_mcnemars_exact_test(gains, losses):
    first, second = [0] * gains + [1] * losses + [1] * 50, [1] * gains + [0] * losses + [1] * 50
    tail = sum(math.comb(gains + losses, count) for count in range(min(gains, losses) + 1)) / 2 ** (gains + losses)

    difference, p_value = paired_test(first, second)

    assert p_value == pytest.approx(min(2 * tail, 1), abs=0.01)
    assert difference.value == pytest.approx((gains - losses) / len(first))


def test_a_small_steady_gain_is_found_among_rows_that_vary_widely():
    chance = random.Random(1)
    first = [chance.uniform(0, 100) for _ in range(100)]

    difference, p_value = paired_test(first, [value + chance.gauss(1, 1) for value in first])

    assert p_value < 0.001 and 0.6 < difference.low < 1 < difference.high < 1.4


def test_holms_adjustment_keeps_the_order():
    assert holm_adjusted([0.01, 0.04, 0.03, 0.005, 0.9]) == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.9])
