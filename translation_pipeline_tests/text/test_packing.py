import json

import pytest

from translation_pipeline.text import Glossary, Segment, Term, segment_text
from translation_pipeline_tests.public_data import public
from translation_pipeline_tests.text.translators import options, pack_of, runs_of

PAGE = "## Steps\n\n1. Run `make` first.\n2. See [the map](m.md).\n\n```\ncode\n```\n\n- `port`: the port\n"
PACKED = "## Steps\n\n1. Run [1] first.\n2. See [2]the map[3].\n\n[4]\n\n- [5]: the port"
REPLY = "## 手順\n\n1. まず[1]を実行。\n2. [2]地図[3]を見る。\n\n[4]\n\n- [5]: ポート"
TRANSLATIONS = ["手順", "まず[1]を実行。", "[1]地図[2]を見る。", "ポート"]
TABLE = "| Name | Age | Town |\n|---|---|---|\n| Ann | 30 | Leeds |"


def whole(source, **changes):
    document = segment_text(source, options(**changes))
    (run,) = runs_of(document, 1000)
    return pack_of(document, run)


def test_a_pack_shows_the_blocks_as_they_stand():
    assert whole(PAGE).segment == Segment(PACKED, ("[1]", "[2]", "[3]", "[4]", "[5]"))
    assert whole(PAGE.replace("\n", "\r\n")).segment.text == PACKED
    assert whole(TABLE).segment.text == TABLE.replace("30", "[1]")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        ("\n", "  \r\n"),
        ("\n\n", "\n"),
        ("\n", "\n\n\n"),
        ("- ", "* "),
        ("- ", "・"),
        ("1. ", "１．"),
        ("[4]", "［４］"),
        (": ", "："),
    ],
)
def test_harmless_differences_are_accepted(old, new):
    assert whole(PAGE).unpack(REPLY.replace(old, new)) == TRANSLATIONS


@pytest.mark.parametrize(
    "reply",
    [
        "翻訳です。\n" + REPLY,
        REPLY.rpartition("\n")[0],
        REPLY.replace("## ", ""),
        REPLY.replace("## ", "### "),
        REPLY.replace("1. ", "- "),
        REPLY.replace("2. ", "3. "),
        REPLY.replace("[4]", "コード"),
        REPLY.replace("[4]", "[4] コード"),
        REPLY.replace("[1]", "").replace("を見る", "[1]を見る"),
        REPLY.replace("手順", ""),
        REPLY.replace("手順", "**手順**"),
    ],
)
def test_a_reply_with_other_blocks_is_refused(reply):
    assert whole(PAGE).unpack(reply) is None


def test_a_table_must_keep_its_cells():
    reply = "|名前|年齢|町|\n| ----- | -- | - |\n| アン | [1] | リーズ |"
    assert whole(TABLE).unpack(reply) == ["名前", "年齢", "町", "アン", "リーズ"]
    assert whole(TABLE).unpack(reply.replace("|町", "|町|市")) is None
    assert whole(TABLE).unpack(reply.replace("|年齢", "")) is None


def test_a_preamble_in_place_of_a_dropped_paragraph_is_refused():
    pack = whole("The boats came home late, and the whole town waited for them on the quay.\n\nIt rained.")
    first = "船は遅くに戻り、町じゅうの人が波止場でその帰りを待っていた。"
    assert pack.unpack(f"{first}\n\n雨だった。") == [first, "雨だった。"]
    assert pack.unpack(f"翻訳です。\n\n{first}") is None


def test_a_part_of_a_run_has_its_own_numbers():
    document = segment_text(PAGE, options())
    assert pack_of(document, range(2, 4)).segment.text == "2. See [1]the map[2].\n\n[3]\n\n- [4]: the port"
    assert pack_of(document, range(1, 2)).segment == document.segments[1]
    assert pack_of(document, range(1, 2)).unpack("[1]を実行。\n") == ["[1]を実行。"]


def test_a_pack_has_the_terms_of_all_its_segments_and_the_context_of_the_first():
    cat, dog = Term("cat", "猫"), Term("dog", "犬")
    document = segment_text(
        "Pets\n\nA cat.\n\nA dog and a cat.", options(glossary=Glossary([cat, dog]), context_chars=50)
    )
    assert pack_of(document, range(1, 3)).segment == Segment("A cat.\n\nA dog and a cat.", (), (cat, dog), "Pets")


@pytest.mark.parametrize("source", ["Human: One.\n\nTwo.\n\nAssistant: Three.", "<think>One.\n\nTwo.</think>Three."])
def test_no_pack_crosses_a_turn(source):
    document = segment_text(source, options())
    assert runs_of(document, 1000) == [range(2), range(2, 3)]
    with pytest.raises(ValueError, match="cannot share"):
        pack_of(document, range(3))


def test_runs_fit_the_budget():
    assert runs_of(segment_text("One two.\n\n" * 5, options()), 20) == [range(2), range(2, 4), range(4, 5)]
    assert runs_of(segment_text("One two.", options()), 3) == [range(1)]
    assert runs_of(segment_text("`code`", options()), 20) == []


def test_alpaca_answers_need_few_packs_and_get_the_same_translation():
    rows = json.loads(public("llama-factory/alpaca_en_demo.json").read_text(encoding="utf-8"))
    requests = segments = 0
    for document in (segment_text(row["output"], options(budget=1200)) for row in rows):
        packs = [pack_of(document, run) for run in runs_of(document, 1200)]
        unpacked = [each for pack in packs for each in pack.unpack(pack.segment.text.upper())]
        assert unpacked == [each.text.upper() for each in document.segments]
        requests, segments = requests + len(packs), segments + len(unpacked)
    assert requests <= 0.4 * segments
