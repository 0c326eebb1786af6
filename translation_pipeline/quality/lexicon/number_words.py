"""Numbers that are written without digits."""

import re
from functools import cache

from babel import UnknownLocaleError
from babel.dates import get_month_names
from text_to_num import alpha2digit

from translation_pipeline.quality.numerals import han_values, numerals
from translation_pipeline.quality.pair import Side


def _counting(words: str) -> dict[str, int]:
    return {word: value for value, word in enumerate(words.split(), 2)}


_TEXT2NUM_LANGUAGES = frozenset({"en", "de", "fr", "es", "it", "pt", "nl", "da"})
_WORD = re.compile(r"[^\W\d_]+")
# Words that a translator may rightly turn into digits, or the other way round.
_IMPLIED = {
    r"hal[fbv]|hälfte|半": (0.5, 2, 30, 50, 6, 1.5),
    r"quarter|viertel|quartal": (0.25, 4, 15, 25, 3, 45),
    r"twice|doubl|binary|both|pair|twin|duo|\bbi|beide|doppel|paar|両|倍|双|再": (2,),
    r"thrice|drei|dritt|triple|trio|hat.trick": (3,),
    r"fifth|fünftel": (20,),
    r"quadruple": (4,),
    r"hex": (6, 16),
    r"octal": (8,),
    r"decimal|decade|jahrzehnt|teen": (10,),
    r"24/7|around the clock|rund um die uhr|24時間|無休": (24, 7, 365),
    r"couple|few": (2, 3),
    r"fortnight": (2, 14),
    r"week|woche|週": (7,),
    r"dozen|dutzend": (12,),
    r"centur|jahrhundert|世紀|percent|prozent": (100,),
    r"noon|midday|midnight|mittag|mitternacht|正午": (0, 12, 24),
    r"\bnil\b|\bno\b|\bnone\b|less\b|kein|ゼロ|無": (0,),
    r"ふた[つり]": (2,),
}
_IMPLYING = [(re.compile(pattern), values) for pattern, values in _IMPLIED.items()]
_SCALES = {
    "dozen": 12,
    "thousand": 10**3,
    "million": 10**6,
    "billion": 10**9,
    "trillion": 10**12,
}  # of which half is said
_ROMAN = _counting("II III IV V VI VII VIII IX X XI XII XIII XIV XV XVI XVII XVIII XIX XX XXI")
# Words that are counts and nothing else.
COUNTS = {
    "en": _counting("two three four five six seven eight nine ten eleven twelve"),
    "de": _counting("zwei drei vier fünf sechs sieben acht neun zehn elf zwölf"),
}
_DIGIT_WORDS = "|".join(["one", *list(COUNTS["en"])[:8]])
_TEENS, _TENS = "(?:thir|four|fif|six|seven|eigh|nine)teen", "(?:twen|thir|for|fif|six|seven|eigh|nine)ty"
# Only where it is the whole number.
_LARGER_COUNT = re.compile(
    rf"(?<![\w-])(?<!dred )(?<!sand )(?<!lion )(?<! and )(?<!ty )(?<!teen )"
    rf"(?a:{_TEENS}|{_TENS}(?:-(?:{_DIGIT_WORDS}))?)"
    rf"(?= (?!hundred|thousand|\w+illion|{_TEENS}|{_TENS}|(?:{_DIGIT_WORDS})\b)[a-z])",
    re.I,
)
_HAN_COUNT = re.compile(
    "(?<![一二三四五六七八九十百千万数何])([二三四五六七八九]?十[一二三四五六七八九]?|[二三四五六七八九])(?:[つ人個本匹回年日倍歳冊枚台頭杯件]|時間|ドル)"
)

SPELLING_IS_KNOWN = frozenset({"en", "de", "ja", "zh"})


def spelled_values(side: Side, wanted: set[float]) -> set[float]:
    """Those of the wanted values that the words of a text may stand for. It errs towards too many."""
    text, lowered = side.prose, side.prose.lower()
    small = set(side.latin_words) - {"may", "march", "mar"}
    values: set[float] = {_ROMAN[word] for word in side.latin_words if word in _ROMAN}
    values.update(
        number
        for name, number in _months(side.language)
        if number in wanted and (name in text or name.lower() in small)
    )
    for pattern, implied in _IMPLYING:
        if not wanted.isdisjoint(implied) and pattern.search(lowered):
            values.update(implied)
    if not values.issuperset(wanted):
        values.update(words := _word_values(lowered, side.language))
        shares = [share for pattern, implied in _IMPLYING[:2] for share in implied[:1] if pattern.search(lowered)]
        scales = [scale for word, scale in _SCALES.items() if word in lowered]
        values.update(scale * (whole + share) for scale in scales for share in shares for whole in (0, 1, *words))
    return values & wanted


def counting_words(side: Side) -> dict[str, int]:
    """The counts below 100 that a text spells out. It errs towards too few."""
    if side.language == "ja":
        return {found[0]: int(max(han_values(found[1]))) for found in _HAN_COUNT.finditer(side.prose)}
    counts = COUNTS.get(side.language, {})
    found = {word: counts[word] for word in map(str.lower, side.latin_words) if word in counts}
    if side.language == "en" and ("ty" in side.prose or "teen" in side.prose):
        found |= {words: int(alpha2digit(words, "en")) for words in _LARGER_COUNT.findall(side.prose)}
    return found


def _word_values(text: str, language: str) -> set[float]:
    """The values of whole phrases and of each word: 205, and also 2, 100 and 5."""
    if language not in _TEXT2NUM_LANGUAGES:
        return han_values(text)
    words = _WORD.findall(text)
    # text2num does not look inside a compound such as "dreijährig" or "tenfold".
    prefixes = {word[:length] for word in words for length in range(3, 9)}
    digits = alpha2digit(", ".join([" ".join(words), *prefixes, *words]), language, threshold=0)
    years = {float(found[1] + found[2]) for found in re.finditer(r"\b(1\d|20) (\d\d)\b", digits)}  # nineteen ninety
    return years | {value for number in numerals(digits, language) for value in number.values}


@cache
def _months(language: str) -> tuple[tuple[str, int], ...]:
    try:
        names = [*get_month_names("wide", locale=language).items()]
        names += get_month_names("abbreviated", locale=language).items()
    except UnknownLocaleError:
        return ()
    return tuple((name.rstrip("."), number) for number, name in names if not name[0].isdigit())
