import pytest

from translation_pipeline.quality import CHECKS, Finding, Severity, review, reviewing, score_clears
from translation_pipeline.quality.explanation import places
from translation_pipeline_tests.quality.candidates import candidate


def found(source, text, check):
    [finding] = [one for one in review(candidate(source, text)) if one.check == check]
    return finding


def marked(finding, *texts):
    sides = zip(texts, places(finding, *texts), strict=True)
    return [[text[each.start : each.stop] for each in ranges] for text, ranges in sides]


def test_every_check_explains_itself():
    assert all(CHECKS[module.CHECK.name].endswith(".") for module in reviewing.CHECKS)
    assert CHECKS["server"] == "The server gave no usable reply."


@pytest.mark.parametrize(
    ("check", "source", "text", "expected"),
    [
        ("numbers", "Of 35 cats, 3 weigh 3.5 kg.", "35匹の猫のうち4匹は3.5kgだ。", [["3"], ["4"]]),
        ("letters", "Boats say the answer is C.", "Boatsによると正解はBです。", [["C"], ["B"]]),
        ("tokens", "Set max_count to a higher value.", "最大数をより大きな値に設定します。", [["max_count"], []]),
    ],
)
def test_a_finding_marks_its_exact_place(check, source, text, expected):
    assert marked(found(source, text, check), source, text) == expected


def test_a_quoted_sentence_is_found_around_its_code():
    finding = Finding("meaning", 'the translation lacks "Then run in the folder." [text]')
    source = "Open it. Then run `make all` in the folder. Wait."
    assert marked(finding, source, "開きます。待ちます。") == [["Then run `make all` in the folder."], []]


def test_a_high_score_clears_only_what_vectors_can_see():
    length = Finding("length", "the reply has 45% of the usual length", Severity.DOUBT)
    assert score_clears(length, 0.9)
    assert not score_clears(length, 0.5)
    assert not score_clears(Finding("numbers", "lost 3"), 1.0)
    assert not score_clears(Finding("loop", "the reply repeats itself", Severity.DOUBT), 1.0)
