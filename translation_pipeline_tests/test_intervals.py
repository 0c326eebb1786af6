from dataclasses import astuple

import pytest

from translation_pipeline.intervals import wilson_interval


@pytest.mark.parametrize(
    ("count", "total", "low", "high"),
    [
        (81, 263, 0.2553, 0.3662),
        (15, 148, 0.0624, 0.1605),
        (0, 20, 0, 0.1611),
        (1, 29, 0.0061, 0.1718),
        (20, 20, 0.8389, 1),
    ],
)
def test_wilson_interval_has_the_known_values(count, total, low, high):
    assert astuple(wilson_interval(count, total)) == pytest.approx((count / total, low, high), abs=5e-5)


@pytest.mark.parametrize(("count", "total"), [(0, 0), (3, 2), (-1, 5)])
def test_what_is_no_share_is_refused(count, total):
    with pytest.raises(ValueError, match="not a share"):
        wilson_interval(count, total)
