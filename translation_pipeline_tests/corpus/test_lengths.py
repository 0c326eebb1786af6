import pytest

from translation_pipeline.corpus.output.lengths import Lengths, bands, length_warning


def counted(*groups):
    lengths = Lengths()
    for chars, rows, lost in groups:
        for number in range(rows):
            lengths.count(chars, number >= lost)
    return lengths


def test_the_shards_counts_add_up_in_bands():
    found = bands([counted((99, 2, 1), (100, 1, 0)), counted((0, 2, 0), (10**6, 1, 1))])

    assert [(band.label, band.rows, band.share) for band in found] == [
        ("0 to 99", 4, 0.75),
        ("100 to 199", 1, 1),
        ("50,000 or more", 1, 0),
    ]


def test_the_warning_names_the_length_where_the_loss_begins():
    warning = length_warning(bands([counted((50, 100, 2), (600, 100, 2), (6000, 40, 16))]))

    assert "40% of those with 5,000 characters or more, and 2% of the others" in warning


@pytest.mark.parametrize(
    "groups",
    [
        [(50, 100, 30), (6000, 100, 40)],  # all are lost often
        [(50, 5000, 5), (6000, 5000, 100)],  # few are lost at all
        [(50, 10, 1), (6000, 2, 1)],  # chance
        [(50, 100, 60), (6000, 100, 0)],
        [(50, 100, 60)],
        [],
    ],
)
def test_no_warning_without_a_clear_gap(groups):
    assert length_warning(bands([counted(*groups)])) is None
