import pytest

from translation_pipeline.quality import review
from translation_pipeline_tests.quality.candidates import candidate

SOURCE = "The three halls of [1] will reopen next spring, after long repairs."
DRAFT = "[1]の3つのホールは、長い修理の後、来年の春に再開される予定だ。"


def guard(text, draft=DRAFT):
    return {finding.check for finding in review(candidate(SOURCE, text), draft)}


@pytest.mark.parametrize("text", [DRAFT, "[1]の三つのホールは、長期の修繕を経て来春に再開します。"])
def test_a_faithful_refinement_passes(text):
    assert guard(text) == set()


@pytest.mark.parametrize(
    ("check", "text"),
    [
        ("empty", ""),
        ("cut_off", "[1]の3つのホールは、長い修理の"),
        ("wrong_language", "After long repairs, the three halls of [1] are to open again in the spring."),
        ("spans", "3つのホールは、長期の修繕を経て来春に再開します。"),
    ],
)
def test_a_refinement_passes_the_same_checks(check, text):
    assert check in guard(text)


@pytest.mark.parametrize("draft", [DRAFT, DRAFT.replace("3", "三")])
def test_losing_a_number_that_the_source_only_spells_out(draft):
    text = "[1]のホールは、長期の修繕を経て来春に再開します。"
    assert review(candidate(SOURCE, text)) == ()
    assert guard(text, draft) == {"numbers"}


def test_a_number_that_the_draft_got_wrong_may_be_corrected():
    assert guard(DRAFT, draft=DRAFT.replace("3", "8")) == set()


def test_far_from_the_drafts_length():
    text = "[1]の3ホールは長期修理を経て来春再開する。"
    draft = "[1]にある3つのホールは、長い期間にわたる修理が終わった後で、来年の春に再び開かれる予定です。"
    assert review(candidate(SOURCE, text)) == ()
    assert guard(text, draft) == {"length"}
