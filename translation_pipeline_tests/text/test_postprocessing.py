import pytest
import yaml

from translation_pipeline.finding import Finding
from translation_pipeline.text import Assembled
from translation_pipeline_tests.text.translators import reply, structure

TABLE = "| {} |\n|---|"


@pytest.mark.parametrize(
    ("source", "translation", "expected"),
    [
        ("The **word** is short.", "[1]「語」[2]は短い。", "**「語」** は短い。"),
        ("The **word** is short.", "この[1]語[2]は短い。", "この**語**は短い。"),
        ("The **word** is short.", "この[1] 語 [2]は短い。", "この**語**は短い。"),
        ("The _word_ is short.", "この[1]語[2]は短い。", "この _語_ は短い。"),
        ("See **[the map](m.md)** first.", "まず[1]地図[2]を見る。", "まず **[地図](m.md)** を見る。"),
        ("See [the map](m.md) first.", "まず[2]地図[1]を見る。", "まず[地図](m.md)を見る。"),
        ("Look! [Maps](m.md) too.", "見て![1]地図[2]も。", "見て! [地図](m.md)も。"),
        ("Use `a` and `b` now.", "[1][2]を使う。", "`a` `b`を使う。"),
        ("Go to https://a.io now.", "[1]へ行く。", "https://a.io へ行く。"),
        ("A [note] (short).", "[注](短い)。", "\\[注\\](短い)。"),
        (TABLE.format("this or that"), "甲|乙", TABLE.format("甲\\|乙")),
        (TABLE.format("this or that"), "甲\n乙", TABLE.format("甲乙")),
        ("# One two", "一\n二 #", "# 一二 \\#"),
        ("- One two", "一\n\n二", "- 一二"),
        ("One two", "一\n二", "一\n二"),
        ("One two", "一\n- 二", "一- 二"),
        ("First place", "1. 位", "1\\. 位"),
        ("Minus one", "- 一", "\\- 一"),
        ("- Number one", "# 一", "- \\# 一"),
        ("> More", "> 多い", "> \\> 多い"),
        ('<img alt="A cat">', '"猫"', '<img alt="&quot;猫&quot;">'),
        ("See [guide].\n\n[guide]: a", "[1]手引き[2]を見る。", "[手引き][guide]を見る。\n\n[guide]: a"),
        ("Keep it.", "ＡＢ  ｶﾅ 2*3 a_b & <", "ＡＢ  ｶﾅ 2*3 a_b & <"),
    ],
)
def test_a_translation_is_made_to_fit(source, translation, expected):
    assert reply(source, translation) == Assembled(expected)
    assert structure(expected) == structure(source)


@pytest.mark.parametrize("written", ["Hi", "'Hi'", '"Hi"', ">-\n  Hi", "[Hi]"])
@pytest.mark.parametrize("translation", ["注: \"甲\" の 'a' \\ #b", "- 甲, 乙", "2024", "no", "甲"])
def test_front_matter_reads_back_as_the_translation(written, translation):
    result = reply(f"---\ntitle: {written}\nslug: a\n---\n", translation)
    title = [translation] if written == "[Hi]" else translation
    assert yaml.safe_load(result.text.split("---\n")[1]) == {"title": title, "slug": "a"}
    assert result.findings == ()


@pytest.mark.parametrize(
    ("source", "translation", "reason"),
    [
        ("A plain word.", "**普通**の語。", "emphasis would be read differently"),
        ("A plain word.", "`語` <b>", "code and tags would be read differently"),
        ("See [the map](m.md) first.", "地図[1][2]を見る。", "the words moved out of their links"),
        ("An [a](a) or [b](b) here.", "[1]甲[3]か[2]乙[4]。", "links would be read differently"),
        ("Use <b>this</b> on `it` now.", "[1]これ[3]に[2]使う。", "markup is nested differently"),
        ("Use <!-- a --> this now.", "[1]これを使う。", "html block stands where the source has paragraph"),
    ],
)
def test_what_cannot_be_postprocessed_is_reported(source, translation, reason):
    assert reply(source, translation).findings == (Finding("broken_structure", reason),)


def test_plain_text_is_never_postprocessed():
    assert reply("A plain word.", "- **語**\n\nです", format="text") == Assembled("- **語**\n\nです")


def test_a_lost_placeholder_is_refused():
    with pytest.raises(ValueError, match="once"):
        reply("Use `a` now.", "使う。")
