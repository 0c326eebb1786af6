import pytest

from translation_pipeline.errors import TextError
from translation_pipeline.text import Segment, segment_text
from translation_pipeline.text.segment.passage import MAX_CHARACTERS, MAX_NESTING
from translation_pipeline_tests.text.translators import options, reply, texts, translate

STORY = "Mr. Oda left at 3.30 today. He took the train. It was late."
CONTROL_TOKENS = [
    "<|im_end|>",
    "<|channel|>",
    "<｜end▁of▁sentence｜>",
    "<start_of_turn>",
    "<end_of_turn>",
    "<bos>",
    "<eos>",
    "<s>",
    "</s>",
    "<pad>",
    "<unk>",
    "<extra_id_0>",
    "[INST]",
    "[/INST]",
    "<<SYS>>",
    "<think>",
    "</think>",
    "<EOD|LLM-jp>",
    "[7]",
    "［２］",
]
both_formats = pytest.mark.parametrize("format", ["markdown", "text"])


@both_formats
def test_a_paragraph_within_the_budget_is_one_segment(format):
    assert segment_text(STORY, options(format=format, budget=len(STORY))).segments == (Segment(STORY),)


def test_sentences_are_packed_up_to_the_budget():
    assert texts(STORY, budget=46) == ["Mr. Oda left at 3.30 today. He took the train.", "It was late."]
    assert texts(STORY, single_sentences=True) == ["Mr. Oda left at 3.30 today.", "He took the train.", "It was late."]


def test_a_quotation_is_split_into_its_sentences():
    source = 'He said, "Go now. It is late." "Why?" she asked.'
    assert texts(source, single_sentences=True) == ['He said, "Go now.', 'It is late."', '"Why?" she asked.']


@pytest.mark.parametrize("space", ["\xa0", "\u2009", "\u3000"])
def test_a_wide_space_before_an_initial_is_a_space(space):
    source = f"We met Kei{space}A. Oda today. Ms. Ito came too."
    assert texts(source, single_sentences=True) == [f"We met Kei{space}A. Oda today.", "Ms. Ito came too."]


def test_a_long_sentence_is_split_at_clauses_then_spaces_then_characters():
    assert texts("one two, three four five six", budget=16) == ["one two,", "three four five", "six"]
    assert texts("e\u0301" * 5, budget=5) == ["e\u0301" * 2, "e\u0301" * 2, "e\u0301"]


def test_sentences_are_joined_by_the_target_languages_rule():
    assert reply("One.  Two.", "一。", "二。", single_sentences=True).text == "一。二。"
    to_english = {"source_lang": "ja", "target_lang": "en", "single_sentences": True}
    assert reply("一つ。二つ。", "One.", "Two.", **to_english).text == "One. Two."
    assert reply("**一つ。** 二つ。", "One.", "Two.", **to_english).text == "**One.** Two."


@both_formats
@pytest.mark.parametrize(
    "source",
    [
        "Roses are red,\nviolets are blue,\nsugar is sweet,\nand so are you.",
        "The harbour lights go out on the shore and\nThe boats come home across the bay,\nThe gulls are still.",
        "Kei Oda\n12 Mill Lane\nLeeds LS1 4AB",
        "He buys 3 boxes of pencils for the whole class\nEach box holds 12 pencils\nSo he has 36",
        "The area of the first field is found like this\nx = width times length",
    ],
)
def test_lines_that_mean_something_stay_lines(source, format):
    assert texts(source, format=format) == source.split("\n")


@both_formats
def test_wrapped_lines_are_one_segment(format):
    wrapped = (
        "The committee met on Tuesday and heard from Mr.\r\nOda, who had come a long way to give his side\r\nof it."
    )
    assert texts(wrapped, format=format) == [wrapped.replace("\r\n", " ")]
    japanese = "これは長い文章の途中で折り返されている行で、次の行へとそのまま続いてい\nくものです。"
    assert texts(japanese, format=format, source_lang="ja") == [japanese.replace("\n", "")]


@both_formats
@pytest.mark.parametrize("token", CONTROL_TOKENS)
def test_control_tokens_and_look_alikes_reach_no_model(token, format):
    source = f"say {token} twice.\n\nthen stop."
    assert segment_text(source, options(format=format, context_chars=99)).segments == (
        Segment("say [1] twice.", ("[1]",)),
        Segment("then stop.", context="say … twice."),
    )
    assert translate(source, format=format).text == f"SAY {token} TWICE.\n\nTHEN STOP."


def test_plain_text_has_no_markup():
    assert texts("# an `b` **c** $d$ <e>\n\n    f g", format="text") == ["# an `b` **c** $d$ <e>", "f g"]


def test_context_is_the_end_of_the_preceding_prose():
    segments = segment_text("# A **bold** title\n\n" + STORY, options(single_sentences=True, context_chars=20)).segments
    assert [each.context for each in segments] == ["", "A bold title", "left at 3.30 today.", "He took the train."]


def test_equal_prose_gives_equal_segments_wherever_it_stands():
    first, second = segment_text("Run `a` now.\n\n> - Run $x$ now.", options()).segments
    assert first == second


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("a" * (MAX_CHARACTERS + 1), "limit"),
        (">" * (MAX_NESTING + 1) + " deep", "nested"),
        ("- " * MAX_NESTING + "deep", "nested"),
        ("---\ntitle: " + "[" * 200 + "\n---\n", "nested"),
        ("> ```\nlazy\n" * 1000, "tangled"),
        ("half \ud83d", "surrogate"),
    ],
    ids=lambda value: value[:8].encode("ascii", "replace").decode(),
)
def test_a_text_past_a_limit_is_refused(source, cause):
    with pytest.raises(TextError, match=cause):
        segment_text(source, options())


def test_prose_at_the_nesting_limit_is_translated():
    assert texts(">" * MAX_NESTING + " deep") == ["deep"]


@pytest.mark.parametrize("unit", ["[", "*", "$", "<", "`", "![", "[a](", "<a b='", "{{", "\\(", "<!--", "a@", "語"])
def test_a_flood_of_openers_is_translated(unit):
    result = translate("go " + unit * 5000 + " on")
    assert (result.text[:2], result.text[-2:]) == ("GO", "ON")


def test_a_long_line_with_no_space_is_split_to_the_budget():
    pieces = texts("a" * 200_000)
    assert max(map(len, pieces)) <= 1000
    assert "".join(pieces) == "a" * 200_000
