from random import Random

import pytest

from translation_pipeline.quality import review, unwrap
from translation_pipeline_tests.quality.candidates import candidate

pytestmark = pytest.mark.slow
PIECES = [
    *'109٣３².,，:：-?。万億千三十%「」(){}あ訳这яก한İ  \n"\\\ud83d\x00',
    *["[1]", "[2]", "［1］", "**", "```", "\n\n", "9" * 400, "million", "hundred ", "Sure! ", "Note: ", "List "],
    *["<think>", "</think>", "the ", "Translation: ", '{"a": "', '"}', " pm", " to ", " miles"],
    *["$", "円", "キロ", "（とう）", " B ", "&quot;", "<eos>", "\u200f", "五", ". Then "],
]
LANGUAGES = ["en", "ja", "de", "zh", "zh-Hant", "ko", "ru", "ar", "th", "el", "sr-Latn", "pt-BR", "tlh", "grc"]


def test_any_text_gets_a_verdict_that_can_be_stored():
    random = Random(0)
    for _ in range(4000):
        source, text, draft = ("".join(random.choices(PIECES, k=random.randrange(12))) for _ in range(3))
        reply = candidate(source, text, ">".join(random.choices(LANGUAGES, k=2)))
        findings = review(reply, draft)
        assert set(review(reply)) <= set(findings)
        assert all(0 < len(str(finding).encode()) < 400 for finding in findings)
        assert "\ud83d" not in text or any(finding.unusable for finding in findings)
        inner = unwrap(reply)
        assert inner is None or 0 < len(inner) <= len(text)
