from itertools import pairwise

import pytest

from benchmarks.parallel_texts import documentation, sentences, wmt24
from translation_pipeline.quality import Severity, equal_choices, repeated_neighbour, translated_arguments
from translation_pipeline_tests.quality.candidates import candidate

WIND = ("The wind had dropped.", "風はやんでいました。")
KNIGHT = ("The knight fell asleep.", "騎士は眠ってしまいました。")
QUAY = "The quay closes at dusk."


@pytest.mark.parametrize(
    ("source", "text"),
    [
        (QUAY, "風はやんでいました。港は日没に閉まります。"),
        (QUAY, "港は日没に閉まります。騎士は眠ってしまいました"),
        ("The dragon was poisoned.", KNIGHT[1]),
    ],
)
def test_a_neighbours_translation_is_found_in_a_reply(source, text):
    assert repeated_neighbour(candidate(source, text), [WIND, KNIGHT]).check == "repeat"


@pytest.mark.parametrize(
    ("source", "text", "neighbour"),
    [
        (QUAY, "港は日没に閉まります。", WIND),
        (f"The wind had dropped. {QUAY}", "風はやんでいました。港は日没に閉まります。", WIND),
        ("The knight had fallen asleep.", KNIGHT[1], KNIGHT),
        ("Much obliged.", "どうもありがとうございます。", ("Thanks a lot!", "どうもありがとうございます。")),
        (
            "Morning, the quay is shut.",
            "おはようございます。港は閉まっています。",
            (f"Good day! {WIND[0]}", f"おはようございます。{WIND[1]}"),
        ),
    ],
)
def test_similar_sources_may_have_one_translation(source, text, neighbour):
    assert repeated_neighbour(candidate(source, text), [neighbour]) is None


def test_human_translations_do_not_repeat_their_neighbours():
    texts = [*sentences("en", "ja"), *documentation(), *wmt24("reference", held_out=True)]
    pairs = pairwise(texts)
    assert [one.text for before, one in pairs if repeated_neighbour(one, [(before.segment.text, before.text)])] == []


def test_choices_that_became_equal_are_named():
    finding = equal_choices(["stingy", "generous", "miserly"], ["けちな", "気前のよい", "けちな。"])
    assert str(finding) == "choices: 'stingy' and 'miserly' have the same translation"


@pytest.mark.parametrize(
    ("sources", "translations"),
    [(["None", "none."], ["なし", "なし"]), (["-1", "1"], ["-1", "1"]), (["x²", "x2"], ["x²", "x2"]), ([], [])],
)
def test_choices_that_were_equal_or_still_differ_pass(sources, translations):
    assert equal_choices(sources, translations) is None


def test_an_argument_that_quotes_translated_words_is_a_note():
    finding = translated_arguments(["rice"], ["I have Rice at home."], ["家に米があります。"])
    assert (finding.check, finding.severity) == ("tool_call", Severity.NOTE)
    assert "'rice'" in finding.detail


@pytest.mark.parametrize("arguments", [["ACME"], ["12"], ["rice"], ["metric"], []])
def test_other_arguments_pass(arguments):
    assert translated_arguments(arguments, ["Is the price of ACME 12?"], ["ACMEの価格は12ですか？"]) is None
