"""The figures of benchmarks/README.md, as limits. The spoiled replies are a sample of the benchmark's."""

from functools import cache

import pytest

from benchmarks.checks import GOOD, TRIALS, spoiled
from translation_pipeline.quality import review, unwrap

pytestmark = pytest.mark.slow
MOST_FLAGGED = {
    "WMT24's chat lines, rated 90 or higher": 0.035,
    "NTREX ja→en": 0.025,
    "NTREX de→en": 0.025,
    "NTREX de→ja": 0.06,  # two translations of one English text, so their liberties add up
    "NTREX paragraphs en→ja": 0.03,
    "MGSM en→ja": 0.05,  # most of these did change a number
}
LEAST_CAUGHT = {
    "kana removed": 0.75,
    "second half left in English": 0.9,
    "word problem solved": 0.9,
    "one sentence of a paragraph dropped": 0.65,
    "one number changed": 0.9,
    "unit or currency changed": 0.7,
}


@cache
def good(name):
    return GOOD[name]()


@pytest.mark.parametrize("name", GOOD)
@pytest.mark.integration
def test_human_translations_are_seldom_flagged_and_never_unusable(name):
    verdicts = [review(candidate) for candidate in good(name)]
    assert sum(map(bool, verdicts)) / len(verdicts) <= MOST_FLAGGED.get(name, 0.02)
    assert [finding for verdict in verdicts for finding in verdict if finding.unusable] == []


@pytest.mark.parametrize("name", GOOD)
def test_nothing_is_stripped_from_human_translations(name):
    assert [candidate.text for candidate in good(name) if unwrap(candidate) is not None] == []


@pytest.mark.parametrize(
    ("name", "language"),
    [(name, language) for name in TRIALS for language in ("ja", "de") if (name, language) != ("kana removed", "de")],
)
@pytest.mark.integration
def test_spoiled_translations_are_caught_by_their_own_check(name, language):
    trial = TRIALS[name]
    replies = spoiled(trial, language, every=5)
    caught = sum(any(finding.check == trial.check for finding in review(reply)) for reply in replies)
    assert caught / len(replies) >= LEAST_CAUGHT.get(name, 0.95)
