"""Numbers that are written without digits."""

import re
from collections.abc import Iterator
from functools import cache

from babel import UnknownLocaleError
from babel.dates import get_month_names

from translation_pipeline.quality.numerals import han_values
from translation_pipeline.quality.passage import Passage


def _counting(words: str, start: int, step: int = 1) -> dict[str, int]:
    return {word: start + step * place for place, row in enumerate(words.split()) for word in row.split("/")}


_ENGLISH = (
    _counting("zero one/first two/second three/third four/fourth five/fifth six/sixth seven/seventh eight/eighth", 0)
    | _counting("nine/ninth ten/tenth eleven/eleventh twelve/twelfth thirteen fourteen fifteen sixteen seventeen", 9)
    | _counting("eighteen nineteen", 18)
    | _counting("twenty thirty forty fifty sixty seventy eighty ninety", 20, 10)
)
_GERMAN = (
    _counting("null ein/erst zwei/zwo drei/dritt vier fünf sechs sieben/siebt acht neun zehn elf zwölf", 0)
    | {"sech": 6, "sieb": 7}
    | _counting("zwanzig dreißig vierzig fünfzig sechzig siebzig achtzig neunzig", 20, 10)
)
_MULTIPLIERS = {
    "en": {"dozen": 12, "decade": 10, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9},
    "de": {"dutzend": 12, "jahrzehnt": 10, "hundert": 100, "tausend": 10**3, "million": 10**6, "milliarde": 10**9},
}
_CARDINALS = {"en": _ENGLISH, "de": _GERMAN}
_PIECES = {
    language: re.compile("|".join(sorted([*words, *_MULTIPLIERS[language]], key=len, reverse=True)))
    for language, words in _CARDINALS.items()
}
_JOINER = re.compile(r"[ -]?(?:and |und)?")
# Words that a translator may rightly turn into digits, or the other way round.
_IMPLIED = {
    r"hal[fbv]|hälfte|半": (0.5, 2, 30, 50, 6, 1.5),
    r"quarter|viertel|quartal": (0.25, 4, 15, 25, 3, 45),
    r"twice|doubl|binary|both|couple|pair|twin|duo|\bbi|beide|doppel|paar|両|倍|双|再": (2,),
    r"thrice|triple|trio|hat.trick": (3,),
    r"quadruple": (4,),
    r"hex": (6, 16),
    r"octal": (8,),
    r"decimal": (10,),
    r"fortnight": (2, 14),
    r"week|woche|週": (7,),
    r"teen": (10,),
    r"centur|jahrhundert|世紀|percent|prozent": (100,),
    r"noon|midday|midnight|mittag|mitternacht|正午": (0, 12, 24),
    r"\bnil\b|\bno\b|\bnone\b|less\b|kein|ゼロ|無": (0,),
    r"ふた[つり]": (2,),
}
_IMPLYING = [(re.compile(pattern), values) for pattern, values in _IMPLIED.items()]
_ROMAN = _counting("II III IV V VI VII VIII IX X XI XII XIII XIV XV XVI XVII XVIII XIX XX XXI", 2)
# Words that are counts and nothing else.
_COUNTS = {
    "en": _counting("two three four five six seven eight nine ten eleven twelve", 2),
    "de": _counting("zwei drei vier fünf sechs sieben acht neun zehn elf zwölf", 2),
}
_HAN_COUNTS = _counting("二 三 四 五 六 七 八 九 十", 2)
_HAN_COUNT = re.compile(
    "[二三四五六七八九十](?<![一二三四五六七八九十百千万数何].)(?:[つ人個本匹回年日倍歳冊枚台頭杯件]|時間|ドル)"
)

SPELLING_IS_KNOWN = frozenset({*_CARDINALS, "ja", "zh"})


def spelled_values(passage: Passage, wanted: set[float]) -> set[float]:
    """Those of the wanted values that the words of a text may stand for. It errs towards too many."""
    text, lowered = passage.prose, passage.prose.lower()
    values: set[float] = {_ROMAN[word] for word in passage.latin_words if word in _ROMAN}
    values.update(number for name, number in _months(passage.language) if number in wanted and name in text)
    for pattern, implied in _IMPLYING:
        if not wanted.isdisjoint(implied) and pattern.search(lowered):
            values.update(implied)
    if not values.issuperset(wanted):
        values.update(_cardinals(lowered, passage.language) if passage.language in _CARDINALS else han_values(text))
    return values & wanted


def counting_words(passage: Passage) -> dict[str, int]:
    """The small counts that a text spells out. It errs towards too few."""
    if passage.language == "ja":
        return {word: _HAN_COUNTS[word[0]] for word in _HAN_COUNT.findall(passage.prose)}
    counts = _COUNTS.get(passage.language, {})
    return {word: counts[word] for word in map(str.lower, passage.latin_words) if word in counts}


def _cardinals(text: str, language: str) -> Iterator[int]:
    """Each number word, and the running value of words that follow one another: 2, 100, 200, 5, 205."""
    total = group = end = 0
    for piece in _PIECES[language].finditer(text):
        if language == "en" and text[piece.start() - 1 : piece.start()].isalpha():
            continue  # "often" holds no ten
        if not _JOINER.fullmatch(text, end, piece.start()) or total + group > 10**15:
            total = group = 0
        end = piece.end()
        if (value := _CARDINALS[language].get(piece[0])) is not None:
            group += value
        elif (value := _MULTIPLIERS[language][piece[0]]) <= 100:
            group = (group or 1) * value
        else:
            total, group = total + (group or 1) * value, 0
        yield value
        yield total + group


@cache
def _months(language: str) -> tuple[tuple[str, int], ...]:
    try:
        names = [*get_month_names("wide", locale=language).items()]
        names += get_month_names("abbreviated", locale=language).items()
    except UnknownLocaleError:
        return ()
    return tuple((name.rstrip("."), number) for number, name in names if not name[0].isdigit())
