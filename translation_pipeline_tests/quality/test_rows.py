from itertools import pairwise

import pytest

from benchmarks.parallel_texts import documentation, sentences, wmt24
from translation_pipeline.quality import repeated_neighbour
from translation_pipeline.quality.rows import links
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
    finding = links.merged(links.CHOICES, [("stingy", "けちな"), ("generous", "気前のよい"), ("miserly", "けちな。")])
    assert str(finding) == "choices: 'stingy' and 'miserly' have the same translation"


@pytest.mark.parametrize(
    ("sources", "translations"),
    [(["None", "none."], ["なし", "なし"]), (["-1", "1"], ["-1", "1"]), (["x²", "x2"], ["x²", "x2"]), ([], [])],
)
def test_choices_that_were_equal_or_still_differ_pass(sources, translations):
    assert links.merged(links.CHOICES, zip(sources, translations, strict=True)) is None
