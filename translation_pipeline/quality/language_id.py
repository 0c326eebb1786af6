"""Identifies a text's language: by its letters where they decide, and otherwise by py3langid."""

import re
from functools import cache
from typing import Any

import regex

from translation_pipeline import languages
from translation_pipeline.quality.pair import Side

_UNICODE_SCRIPTS = {"Jpan": "Hani Hira Kana", "Hans": "Hani", "Hant": "Hani Bopo", "Kore": "Hang"}
_SHARED_SCRIPTS = frozenset({"Latn", "Cyrl", "Arab", "Deva"})
_LABELS = {"nb": "no", "fil": "tl", "sr-Latn": "sr"}  # where py3langid's label differs from the code
_SAMPLE_CHARS = 1000
_KANA = re.compile("[ぁ-ゖァ-ヺｦ-ﾝ]")
_HAN = re.compile("[\u4e00-\u9fff]")
_DATE_OR_TIME = re.compile(r"\d[年月日時分秒]|午[前後]|.曜日")
_HAN_CLAUSE = re.compile("[\u4e00-\u9fff，]{14,}")
_CHINESE_GRAMMAR = re.compile(
    "[們這嗎呢麼沒很您她說]|[^目の]的[\u4e00-\u9fff]|[^終完修魅満]了|是[^非正]|，|無法|可以|如果|必須[\u4e00-\u9fff]{4}"
)


def is_known(script: str) -> bool:
    return _letters(script) is not None


def has_own_letters(text: str, script: str) -> bool:
    letters = _letters(script)
    return letters is None or bool(letters[0].search(text))


def foreign_letters(text: str, script: str) -> str:
    """The letters of other scripts. Latin, and lone Greek letters, serve as names and symbols in every language."""
    letters = _letters(script)
    return "" if letters is None or text.isascii() else "".join(letters[1].findall(text))


def other_language(text: str, code: str, odds: float) -> str | None:
    """The language of a text, if it is `odds` times as likely as the expected one, which shares its script."""
    label = _LABELS.get(code) or _LABELS.get(languages.base(code), languages.base(code))
    is_usual_script = code in _LABELS or languages.script(code) == languages.script(languages.base(code))
    if languages.script(code) not in _SHARED_SCRIPTS or not is_usual_script:
        return None
    ranking = _identifier().rank(text[:_SAMPLE_CHARS])
    best, probability = ranking[0]
    if (expected := dict(ranking).get(label)) is None:
        # A language that the model lacks is ranked as one of its relatives, so only English can be told from it.
        return "en" if best == "en" and probability > 0.9 else None
    return best if probability > max(0.5, odds * expected) else None


def identified(text: str) -> str:
    return str(_identifier().rank(text[:_SAMPLE_CHARS])[0][0])


def han_confusion(reply: Side, source: Side) -> str | None:
    """Chinese in place of Japanese, or one Chinese script in place of the other."""
    if reply.script == "Jpan":
        return "the reply reads as Chinese" if _reads_as_chinese(reply.prose, source) else None
    if reply.script in ("Hans", "Hant") and reply.code != "zh":
        wanted, other = ("gb2312", "big5") if reply.script == "Hans" else ("big5", "gb2312")
        han = _HAN.findall(reply.prose)
        strays = sum(not _fits(char, wanted) and _fits(char, other) for char in han)
        if strays >= 2 and strays > len(han) / 10:
            return f"{'traditional' if reply.script == 'Hans' else 'simplified'} characters"
    return None


def _reads_as_chinese(text: str, source: Side) -> bool:
    quoted = "" if source.script in ("Hans", "Hant") else source.prose
    if not _fits(text, "cp932"):
        # Simplified characters are in the Chinese character set and not in the Japanese ones.
        strays = (char for char in _HAN.findall(text) if char not in quoted and not _fits(char, "cp932"))
        if any(_fits(char, "gb2312") and not _fits(char, "shift_jis_2004") for char in strays):
            return True
    if _KANA.search(text):
        return any(len(_CHINESE_GRAMMAR.findall(one)) >= 2 for one in _HAN_CLAUSE.findall(text) if one not in quoted)
    # Headings, lists and names may be all kanji; sentences are not.
    han = sum(char not in quoted for char in _HAN.findall(_DATE_OR_TIME.sub("", text)))
    most, most_with_grammar = (5, 2) if text.endswith(("。", "？", "！")) else (11, 7)
    return "・" not in text and han > (most_with_grammar if _CHINESE_GRAMMAR.search(text) else most)


def _fits(text: str, encoding: str) -> bool:
    return text.encode(encoding, "replace").count(b"?") == text.count("?")


@cache
def _identifier() -> Any:
    """Loaded on first use, which takes 0.7 s and 100 MB."""
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    identifier = LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)
    # The three-letter labels are dialects and creoles, which take probability from their standard languages.
    identifier.set_languages([label for label in identifier.labels if len(label) == 2])
    return identifier


@cache
def _letters(script: str) -> tuple[regex.Pattern[str], regex.Pattern[str]] | None:
    """Patterns for the script's own letters and for foreign ones, or None for a script that Unicode does not name."""
    if script == "Zyyy":
        return None
    own = "".join(rf"\p{{scx={name}}}" for name in _UNICODE_SCRIPTS.get(script, script).split())
    greek_words = "" if script == "Grek" else r"|\p{Greek}{4,}"
    try:
        return (
            regex.compile(rf"[[{own}]&&\p{{L}}]", regex.V1),
            regex.compile(rf"[^\x00-ɏ{own}\P{{L}}\p{{Latin}}\p{{Common}}\p{{Greek}}]{greek_words}"),
        )
    except regex.error:
        return None
