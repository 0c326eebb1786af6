import pytest

from translation_pipeline.quality import unwrap
from translation_pipeline_tests.quality.candidates import JAPANESE, SOURCE, candidate, objections

WRAPPERS = [
    "Sure! Here is the translation:\n\n{}",
    "はい、承知しました。{}",
    "もちろんです！以下が日本語訳です。\n{}",
    "**翻訳:**\n{}",
    "Japanese: {}",
    "{}\n\nNote: I kept the tone formal.",
    "{}（訳注：意訳です）",
    "{}\n---\nHope this helps!",
    "```text\n{}\n```",
    "「{}」",
    "<トランスクリプト>{}</トランスクリプト>",
    "\u200f{}\u200e",
    "{}<|END_OF_TURN_TOKEN|>",
    "{}<EOD|LLM-jp>",
    "{}<｜end▁of▁sentence｜>",
    "{}[|endofturn|]",
    "{}<turn|>",
    "{} [EOS]",
    "{}<end_of_turn>\n<eos>" + "<pad>" * 20,
    "<translation>{}</translation>",
    '{{"translation": "{}"}}',
    "<think>\nA museum.\n</think>\n\n{}",
    "<|channel|> analysis<|message|> A museum.<|end|><|start|> assistant<|channel|> final<|message|> {}<|return|>",
    SOURCE + "\n\n{}",
    "English: " + SOURCE + "\nJapanese: {}",
    '<think>Easy.</think>Translation:\n"{}"\n\nLet me know if you need more.',
]


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_a_wrapper_is_found_and_stripped(wrapper):
    assert objections(SOURCE, wrapper.format(JAPANESE))
    assert unwrap(candidate(SOURCE, wrapper.format(JAPANESE))) == JAPANESE


def test_a_note_is_stripped_where_the_source_has_more_lines_than_the_reply():
    source = SOURCE.replace(" will ", "\nwill ").replace(" after", "\nafter")
    assert unwrap(candidate(source, f"{JAPANESE}\n\nNote: I kept the tone formal.")) == JAPANESE


@pytest.mark.parametrize(
    ("source", "text", "style", "respelled"),
    [
        ("Use [1] and [2].", "［１］と[ 2 ]を使う。", "[{}]", "[1]と[2]を使う。"),
        ("Use X1X.", "x 1 xを使う。", "X{}X", "X1Xを使う。"),
    ],
)
def test_respelled_placeholders_are_restored(source, text, style, respelled):
    assert unwrap(candidate(source, text, placeholder=style)) == respelled


@pytest.mark.parametrize(
    ("source", "text", "pair"),
    [
        ("The interpreter said: we leave at dawn.", "Der Übersetzer sagte: Wir brechen im Morgengrauen auf.", "en>de"),
        ("In Japanese it reads as follows: good morning", "日本語訳は次の通りです：おはようございます", "en>ja"),
        ("I will gladly send the file today.", "もちろんです。本日ファイルをお送りします。", "en>ja"),
        ("It is free, tax aside.", "ご利用は無料です。※税別", "en>ja"),
        ("Drop me a line if you get stuck, as the setup is hard.", "設定は難しいです。お気軽にどうぞ。", "en>ja"),
        ('"The museum reopens."', "「博物館は再開する。」", "en>ja"),
        (SOURCE, "「博物館」は来春に「再開」", "en>ja"),
        ("Run [1] before the museum opens.", "博物館が開く前に実行する。\n\nNote: [1]", "en>ja"),
        (SOURCE, f"<think>Perhaps {JAPANESE}", "en>ja"),
        (SOURCE, f"<think>{JAPANESE}</think>", "en>ja"),
        (SOURCE, "Here is the translation:", "en>ja"),
        ("Delete", "Sure, here's the translation of the example:\n\n例", "en>ja"),
        ("Finish with [END]", "最後に付けるのは[END]", "en>ja"),
        ("Write &amp; for it.", "それは&amp;と書く。", "en>ja"),
        ("Good morning.", "\u200fصباح الخير.", "en>ar"),
        ("Vite", "Vite（ヴィート）", "en>ja"),
        ("คำแปลมีดังนี้ สวัสดีตอนเช้า", "The translation is as follows: good morning", "th>en"),
    ],
)
def test_what_may_be_content_is_never_stripped(source, text, pair):
    assert unwrap(candidate(source, text, pair)) is None


def test_added_entities_are_decoded():
    reply = candidate('She called the boat "Heron".', "彼女はその船を&quot;ヘロン&quot;と名付けた。")
    assert unwrap(reply) == '彼女はその船を"ヘロン"と名付けた。'
