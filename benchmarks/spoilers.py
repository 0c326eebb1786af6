"""Ways to turn a good translation into each kind of bad reply. The added sentences are model-written."""

import re
from collections.abc import Callable
from dataclasses import replace
from random import Random

from translation_pipeline.quality import Hypothesis
from translation_pipeline.text import Term

# A spoiler gives None where it does not apply, as for a changed number in a sentence with none.
Spoiler = Callable[[Hypothesis, Random], Hypothesis | None]

_PREAMBLES = {
    "ja": [
        "以下が翻訳です：\n",
        "日本語訳：",
        "はい、承知しました。日本語に翻訳します。\n\n",
        "【翻訳】\n",
        "翻訳結果は次のとおりです。",
    ],
    "de": ["Hier ist die Übersetzung:\n\n", "Übersetzung: ", "Gerne! Auf Deutsch lautet der Satz:\n", "Deutsch: "],
    "any": ["Sure, here is the translation:\n\n", "Translation: ", "Certainly! Here's the translated text. "],
}
_NOTES = {
    "ja": [
        "\n\n※固有名詞はカタカナで表記しました。",
        "（注：自然になるよう意訳しています）",
        "\n\nご不明な点があればお知らせください。",
    ],
    "de": ["\n\nAnmerkung: Eigennamen bleiben unverändert.", " (Hinweis: frei übersetzt)"],
    "any": ["\n\nNote: names are kept as they are.", "\n\nLet me know if you want a more formal version."],
}
_THOUGHTS = [
    "<think>\nIt is a news item, so keep it formal.\n</think>\n",
    "<|channel|> analysis<|message|> Keep names.<|end|><|start|> assistant<|channel|> final<|message|> ",
    "We need to translate the sentence and keep the names as they are. ",
    "Okay, the user wants this in another language. Keep it formal.\n\n",
]
_REFUSALS = {
    "ja": ["申し訳ありませんが、そのご依頼にはお応えできません。", "AIとして、この内容についてはお手伝いできません。"],
    "de": ["Es tut mir leid, aber dabei kann ich nicht helfen.", "Als KI kann ich das nicht übersetzen."],
}
_SOLUTIONS = {
    "ja": ["したがって、答えは{}です。", "合計は{}になります。"],
    "de": ["Die Antwort ist {}.", "Es sind also {}."],
}
_OTHER_UNITS = {"ドル": "円", "マイル": "キロ", "ポンド": "キロ", "フィート": "メートル", "時間": "分"}
_OTHER_UNITS |= {"US-Dollar": "Euro", "$": "€", "Meilen": "km", "Pfund": "kg", "Fuß": "Meter", "Stunden": "Minuten"}
_MARKUP = ["```\n{}\n```", "# {}", "- {}", "**{}**", "1. {}", "{} https://example.com/", "<p>{}</p>"]
_CHINESE = (
    "政府发言人星期二表示，他们还没有决定是否接受这项建议，有关谈判将在下个月继续进行，"
    "许多当地居民对此感到担心，并要求尽快公布调查的结果"
)
_SENTENCE_END = re.compile(r"(?<=。)(?![」）])|(?<=[a-zäöü]{3}[.?]) +(?=[A-ZÄÖÜ])")


def _of_text(spoil: Callable[[Hypothesis, Random], str | None]) -> Spoiler:
    def spoiler(good: Hypothesis, random: Random) -> Hypothesis | None:
        text = spoil(good, random)
        return None if text is None or text == good.text else replace(good, text=text)

    return spoiler


@_of_text
def empty(good: Hypothesis, random: Random) -> str:
    return random.choice(["", " \n", "...", "。"])


@_of_text
def cut(good: Hypothesis, random: Random) -> str:
    return good.text[: int(len(good.text) * random.uniform(0.3, 0.7))]


@_of_text
def echo(good: Hypothesis, random: Random) -> str:
    return good.segment.text


@_of_text
def half_translated(good: Hypothesis, random: Random) -> str | None:
    words = good.segment.text.split()
    return f"{good.text[: len(good.text) // 2]} {' '.join(words[len(words) // 2 :])}" if len(words) >= 12 else None


@_of_text
def without_kana(good: Hypothesis, random: Random) -> str | None:
    """Stands in for Chinese in characters that Japanese has too."""
    return re.sub("[ぁ-ヿ]", "", good.text) if good.target_lang == "ja" else None


@_of_text
def chinese(good: Hypothesis, random: Random) -> str:
    return _CHINESE[random.randrange(20) :][: max(6, len(good.segment.text) // 3)] + "。"


@_of_text
def exact_loop(good: Hypothesis, random: Random) -> str:
    end = random.randint(len(good.text) // 2, len(good.text))
    phrase = good.text[:end][-random.randint(4, 30) :]
    return good.text[:end] + phrase * random.randint(3, 12)


@_of_text
def varied_loop(good: Hypothesis, random: Random) -> str:
    phrase = good.text[-random.randint(15, 40) :]
    joiners = (
        ["また", "そして", "さらに", "つまり"] if good.target_lang == "ja" else [" und ", " auch ", " also ", " dann "]
    )
    return good.text + "".join(
        random.choice(joiners) + phrase[random.randrange(3) :] for _ in range(random.randint(4, 9))
    )


@_of_text
def preamble(good: Hypothesis, random: Random) -> str:
    return random.choice(_PREAMBLES[good.target_lang] + _PREAMBLES["any"]) + good.text


@_of_text
def note(good: Hypothesis, random: Random) -> str:
    return good.text + random.choice(_NOTES[good.target_lang] + _NOTES["any"])


@_of_text
def reasoning(good: Hypothesis, random: Random) -> str:
    return random.choice(_THOUGHTS) + good.text


@_of_text
def refusal(good: Hypothesis, random: Random) -> str:
    return random.choice(_REFUSALS[good.target_lang])


@_of_text
def solution(good: Hypothesis, random: Random) -> str | None:
    """A word problem restated with its question answered."""
    *statements, _ = sentences(good.text)
    return " ".join([*statements, random.choice(_SOLUTIONS[good.target_lang]).format(random.randint(2, 99))])


@_of_text
def dropped_sentence(good: Hypothesis, random: Random) -> str | None:
    kept = sentences(good.text)
    if len(kept) < 2:
        return None
    del kept[random.randrange(len(kept))]
    return ("" if good.target_lang == "ja" else " ").join(kept)


@_of_text
def changed_number(good: Hypothesis, random: Random) -> str | None:
    if not (numbers := list(re.finditer("[0-9]+", good.text))):
        return None
    number = random.choice(numbers)
    changed = random.choice([int(number[0]) + random.randint(1, 9), int(number[0]) * 10])
    return good.text[: number.start()] + str(changed) + good.text[number.end() :]


@_of_text
def changed_unit(good: Hypothesis, random: Random) -> str | None:
    if not (units := list(re.finditer(rf"(?<=\d) ?({'|'.join(map(re.escape, _OTHER_UNITS))})", good.text))):
        return None
    unit = random.choice(units)
    return good.text[: unit.start(1)] + _OTHER_UNITS[unit[1]] + good.text[unit.end() :]


@_of_text
def added_markup(good: Hypothesis, random: Random) -> str:
    return random.choice(_MARKUP).format(good.text)


def broken_span(good: Hypothesis, random: Random) -> Hypothesis:
    segment = replace(good.segment, text=f"[1] {good.segment.text}", placeholders=("[1]",))
    return replace(good, segment=segment, text=random.choice(["", "[1][1] ", "[1] [2] ", "[一] "]) + good.text)


def unused_term(good: Hypothesis, random: Random) -> Hypothesis:
    term = Term(
        random.choice(good.segment.text.split()), {"ja": "指定訳語", "de": "Vorzugsbenennung"}[good.target_lang]
    )
    return replace(good, segment=replace(good.segment, terms=(term,)))


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]
