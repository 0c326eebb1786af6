import pytest

from translation_pipeline.text import BetweenSpans, Segment, Term, join, split


@pytest.mark.parametrize(
    "halves",
    [
        ["Go home.", "It is late, and the last train has left."],
        ["When the last train has left,", "we walk home"],
        ["one two three four", "five six seven ten"],
        ["abcdefghijklmno", "pqrstuvwxyzabcd"],
    ],
)
def test_a_segment_is_split_at_the_best_place(halves):
    text = (" " if " " in halves[0] else "").join(halves)
    assert [part.text for part in split(Segment(text), "en")] == halves


def test_parts_keep_their_placeholders_and_terms():
    cat, dog = Term("cat", "猫"), Term("dog", "犬")
    segment = Segment("Feed [1] cats. Walk the dog [2].", ("[1]", "[2]"), (cat, dog), "Earlier.")
    assert split(segment, "en") == [
        Segment("Feed [1] cats.", ("[1]",), (cat,)),
        Segment("Walk the dog [2].", ("[2]",), (dog,)),
    ]


def test_a_placeholder_is_never_split():
    parts = split(Segment("あ" * 12 + "X10X" + "い" * 12, ("X10X",)), "ja")
    assert sorted(part.placeholders for part in parts) == [(), ("X10X",)]


@pytest.mark.parametrize("segment", [Segment("Hello"), Segment("Good day"), Segment("Go [1]", ("[1]",))])
def test_a_small_segment_is_not_split(segment):
    assert split(segment, "en") == []


def test_parts_are_joined_by_the_target_languages_rule():
    assert join(["一。", "二。"], "ja") == "一。二。"
    assert join(["これは Vite", "React です"], "ja") == "これは Vite React です"
    assert join(["Eins.", "Zwei."], "de") == "Eins. Zwei."


def test_the_prose_between_spans_is_translated_with_them_in_place():
    segment = Segment("Run [1], then the [2]cat[3].", ("[1]", "[2]", "[3]"), (Term("cat", "猫"),))
    document = BetweenSpans(segment, "de")
    assert document.segments == (Segment("Run"), Segment("then the"), Segment("cat", terms=segment.terms))
    assert document.assemble(["Starte", "dann die", "Katze"]).text == "Starte [1], dann die [2]Katze[3]."
    assert document.assemble([each.text for each in document.segments]).text == segment.text


def test_spans_get_the_spaces_that_the_target_language_needs():
    assert (
        BetweenSpans(Segment("まず[1]を使う", ("[1]",)), "en").assemble(["First", "is used"]).text
        == "First [1] is used"
    )
