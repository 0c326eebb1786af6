import json

import pytest

from translation_pipeline.quality import review_whole
from translation_pipeline.text import SegmentOptions, align, segment_text
from translation_pipeline_tests.public_data import public
from translation_pipeline_tests.scripted.pseudo_japanese import translate

OPTIONS = SegmentOptions("en", "ja", "markdown", 1000)


def without_spaces(texts):
    return [text and "".join(text.split()) for text in texts]


@pytest.mark.parametrize("name", ["agents-docs", "polymath", "dolly"])
def test_aligning_what_assembly_made_gives_its_segments_back(name):
    for row in map(
        json.loads,
        public(f"translated/{name}.jsonl").read_text("utf-8").splitlines()[:: 1 if name == "polymath" else 3],
    ):
        document = segment_text(row.get("text") or row["output"], SegmentOptions("en", "ja", "markdown", 5000))
        translations = [translate(segment.text) for segment in document.segments]

        alignment = align(document, document.assemble(translations).text)

        assert without_spaces(alignment.segment_translations()) == without_spaces(translations), row["id"]
        assert not alignment.findings and not any(unit.findings for unit in alignment.units), row["id"]


@pytest.mark.parametrize(
    ("source", "translation", "segments"),
    [
        ("It was by A. Smith.", "A. スミスの作です。", ["A. スミスの作です。"]),
        ("The `book` was by A. Smith.", "A. スミスが`book`を書いた。", ["A. スミスが[1]を書いた。"]),
        ("By A. Smith.\n\nBy B. Jones.", "A. スミス作。\n\nB. ジョーンズ作。", ["A. スミス作。", "B. ジョーンズ作。"]),
        ("The `book` was by A. Smith.", "A.  スミスが`book`を書いた。", ["A.  スミスが[1]を書いた。"]),
        ("A `human` said hello.", "Human: `human`はこんにちは。", ["Human: [1]はこんにちは。"]),
        ("A. A red door\nB. A blue door", "A. 赤いドア\nB. 青いドア", ["赤いドア", "青いドア"]),
    ],
)
def test_what_reads_as_a_marker_only_in_the_translation_stays_in_its_segment(source, translation, segments):
    assert list(align(segment_text(source, OPTIONS), translation).segment_translations()) == segments


@pytest.mark.parametrize(
    ("source", "translation"),
    [
        ("Open the door.\n\nThen close the window.", "ドアを開けてください。それから窓を閉めてください。"),
        ("Open the door. Then close the window.", "ドアを開けてください。\n\nそれから窓を閉めてください。"),
        ("There are $4$ boxes, so $x+1=2.$", "箱は4個あるので、$x + 1 = 2$ です。"),
        ("It starts at $(0,0)$ and ends there.", "それは $(0,0)$ で始まり、$(0,0)$ で終わります。"),
        (r"The price is $3 \text{ apples}$ today.", r"今日の価格は $3 \text{りんご}$ です。"),
        ("Run this:\n\n```python\nx = 1  # the count\n```", "次を実行します：\n\n```python\nx = 1  # 個数\n```"),
        ("1. Wash the rice.\n2. Boil the water.", "1.米を洗います。\n2.お湯を沸かします。"),
        ('See [the map](m.md "Map") **first**.', '最初に[地図](m.md "地図")を見てください。'),
    ],
)
def test_a_loose_translation_that_keeps_the_meaning_passes(source, translation):
    assert review_whole(source, translation, OPTIONS) == ()


@pytest.mark.parametrize(
    ("source", "translation", "note"),
    [
        ("Call `open` first.", "最初に `close` を呼びます。", 'lost or changed the code "`open`"'),
        ("Then $x+12=y$ holds.", "このとき $x+1=y$ が成り立つ。", "lost or changed the formula"),
        ("See [the map](m.md) first.", "最初に[地図](n.md)を見てください。", "lost or changed the link"),
        ("Run this:\n\n```\nx = 1\n```", "次を実行します：\n\n```\nx = 2\n```", "lost or changed the code block"),
        ("- Wash the rice.\n- Boil 2 eggs.", "- 卵を2個ゆでます。", 'lost the list item "Wash the rice."'),
        ("- Boil 2 eggs.", "- 卵を2個ゆでます。\n- 米を洗います。", "added the list item"),
        ("# Setup\n\nBoil 2 eggs.", "準備\n\n卵を2個ゆでます。", "a heading became a line"),
        ("42", "43", "numbers"),
    ],
)
def test_what_is_changed_lost_or_added_is_found(source, translation, note):
    assert note in str(review_whole(source, translation, OPTIONS)[0])


@pytest.mark.parametrize(
    ("translation", "checks"),
    [
        ("1.犬を洗う\n2.猫を呼ぶ\n3.2015年の鳥を数える", set()),
        ("• 犬を洗う\n• 猫を呼ぶ\n• 2015年の鳥を数える", set()),
        ("1.犬を洗う\n3.2015年の鳥を数える", {"missing"}),
        ("1.犬を洗う\n2.猫を呼ぶ\n3.2016年の鳥を数える", {"numbers"}),
    ],
)
def test_a_list_marker_is_no_prose_however_it_is_written(translation, checks):
    source = "1. Wash the dog\n2. Call the cat\n3. Count the birds of 2015"

    assert {one.check for one in review_whole(source, translation, OPTIONS)} == checks
