"""A number that was kept while its unit or currency changed, and correct conversions, which change both."""

import re
import unicodedata
from functools import cache

from translation_pipeline.quality.finding import Check, Finding
from translation_pipeline.quality.lexicon.number_words import COUNTS
from translation_pipeline.quality.numerals import han_values, numerals
from translation_pipeline.quality.pair import Pair, Side

CHECK = Check("units", "A unit or currency differs from the source's.")
# The spellings of each unit, by dimension. An ambiguous spelling such as キロ stands under several units.
DIMENSIONS = {
    "money": {
        "dollars": r"\$|usd|(?:us-)?dollars?|bucks|米?ドル|美元|달러",
        "cents": r"¢|cents?|セント(?!ラ)",
        "yen": r"¥|jpy|yen|円|日元|엔",
        "yuan": r"¥|cny|yuan|(?:人民)?元|위안",
        "euros": r"€|eur|euros?|ユーロ|欧元|유로",
        "pounds": r"£|gbp|pounds?|pfund|ポンド|英镑",
        "won": r"₩|krw|ウォン|원",
        "rupees": r"₹|inr|rupees?|rupien|ルピー",
    },
    "length": {
        "miles": r"miles?|mph|meilen?|マイル",
        "yards": r"yards?|ヤード",
        "feet": r"f(?:ee|oo)?t|fuß|フィート",
        "inches": r"inch(?:es)?|zoll|インチ",
        "km": r"km|kilomet(?:er|re)[sn]?|キロ(?:メートル)?",
        "m": r"m|met(?:er|re)[sn]?|メートル",
        "cm": r"cm|[cz]entimet(?:er|re)[sn]?|センチ(?:メートル)?",
        "mm": r"mm|millimet(?:er|re)[sn]?|ミリ(?:メートル)?",
    },
    "mass": {
        "pounds": r"lbs?|pounds?|pfund|ポンド",
        "ounces": r"oz|ounces?|unzen?|オンス",
        "tons": r"tons?|tonne[sn]?|トン",
        "kg": r"kg|kilos?|kilogramm?s?|キロ(?:グラム)?",
        "g": r"g|gramm?s?|グラム",
        "mg": r"mg|milligramm?s?|ミリ(?:グラム)?",
    },
    "volume": {
        "gallons": r"gallon(?:s|en?)?|ガロン",
        "litres": r"l|lit(?:er|re)[sn]?|リットル",
        "ml": r"ml|millilit(?:er|re)[sn]?|ミリ(?:リットル)?",
    },
    "temperature": {
        "°F": r"° ?f|(?:degrees? |grad )?fahrenheit|華氏",
        "°C": r"° ?c|(?:degrees? |grad )?celsius|摂氏",
    },
    "time": {
        "seconds": r"seconds?|sekunden?|秒",
        "minutes": r"minute[sn]?|分(?!の[\d一-九])",
        "hours": r"hours?|stunden?|時間",
        "days": r"days?|tage?n?|日",
        "weeks": r"weeks?|wochen?|週",
        "months": r"months?|monate?n?|[かカヶヵケ]月",
        "years": r"years?|jahre?n?|年",
    },
}
_SPELLING = "|".join(spellings for units in DIMENSIONS.values() for spellings in units.values())
_NUMBER = re.compile(
    r"(?:(?<![\d:])\d[\d.,万億兆千百]{0,30}|[一二三四五六七八九十][一二三四五六七八九十百千万億]{0,12}(?=[円ァ-ヺ]))"
    r"(?: ?(?:thousand|[mb]illion(?:en)?|milliarden?))?"
)
_PREFIX = re.compile(r"([$¥€£₩₹]|[華摂]氏) ?$")
# The longest spelling must match: キロメートル, not キロ.
_SUFFIX = re.compile(rf"[ -]?({_SPELLING})(?![a-zäöüß]|メートル|グラム|リットル)")
_COUNT = re.compile(rf"(?<![\w-])(?:{'|'.join(COUNTS['en'])})\b")
_ANY_NUMBER = re.compile(r"[\d円ァ-ヺ](?:(?<=\d)|(?<=[一二三四五六七八九十百千万億].))")

_METRIC = re.compile(
    r"met(?:er|re)|\b[kcm]?m\b|\dk?m|kilo|kg|gram|lit(?:er|re)|[°º]|grad\b|celsius|メートル|キロ|センチ|ミリ|グラム|リットル|[度℃]"
)
_FACTORS = {
    r"\bmiles?\b|mph|meilen?\b|マイル": (1.609, 1609),
    r"\byards?\b|ヤード": (0.9144,),
    r"\bf(?:ee|oo)t\b|\bft\b|\bfuß|フィート": (0.3048, 30.48),
    r"\binch|\bzoll\b|インチ": (2.54, 25.4),
    r"\bpounds?\b|\blbs?\b|\bpfund\b|ポンド": (0.4536, 453.6),
    r"\bounces?\b|\boz\b|オンス": (28.35,),
    r"\bgallon|ガロン": (3.785,),
    r"degree|fahrenheit|°f|華氏": (5 / 9,),
}
_IMPERIAL = [(re.compile(unit), factors) for unit, factors in _FACTORS.items()]
_ROUNDING = 0.1


def check(pair: Pair) -> Finding | None:
    if not _ANY_NUMBER.search(pair.reply.prose) or not (written := _quantities(pair.reply)):
        return None
    for (dimension, value), originals in _quantities(pair.source).items():
        units, mentions = set().union(*originals), written.get((dimension, value), [])
        changed = [others for others in mentions if units.isdisjoint(others)]
        if not changed or len(mentions) - len(changed) >= len(originals):
            continue
        # In "10 inches, or 4 inches" and "25 cm, or 10 cm", the two tens are different measures.
        other_values = {other for kind, other in written if kind == dimension and other != value}
        if not converted(pair.source.prose, {value}, pair.reply.prose, other_values):
            return CHECK.finding(f"{value:.12g} {min(units)} became {value:.12g} {min(changed[0])}")
    return None


def _quantities(side: Side) -> dict[tuple[str, float], list[set[str]]]:
    """For each dimension and value, the units that each mention may stand for."""
    text = unicodedata.normalize("NFKC", side.prose).lower()
    if side.language == "en":
        text = _COUNT.sub(lambda word: str(COUNTS["en"][word[0]]), text)
    found: dict[tuple[str, float], list[set[str]]] = {}
    for number in _NUMBER.finditer(text):
        prefix = _PREFIX.search(text, max(number.start() - 3, 0), number.start())
        if not (marked := prefix or _SUFFIX.match(text, number.end())):
            continue
        digits = numerals(number[0], side.language)
        values = digits[0].values if digits else {max(han_values(number[0]))}
        for dimension, units in _units(marked[1]).items():
            for value in values:
                found.setdefault((dimension, value), []).append(units)
    return found


@cache
def _units(spelling: str) -> dict[str, set[str]]:
    return {
        dimension: matching
        for dimension, units in DIMENSIONS.items()
        if (matching := {unit for unit, spellings in units.items() if re.fullmatch(spellings, spelling)})
    }


def converted(imperial_text: str, imperial: set[float], metric_text: str, metric: set[float]) -> set[float]:
    """The values of both texts that are one measure in two systems of units."""
    if not _METRIC.search(metric_text.lower()) or len(imperial) * len(metric) > 2500:
        return set()
    lowered = imperial_text.lower()
    factors = [factor for unit, its_factors in _IMPERIAL if unit.search(lowered) for factor in its_factors]
    expected = [(value, value * factor) for value in imperial for factor in factors]
    if 5 / 9 in factors:
        expected += [(value, (value - 32) * 5 / 9) for value in imperial]
    return {
        side
        for value, exact in expected
        for written in metric
        if abs(written - exact) <= _ROUNDING * exact
        for side in (value, written)
    }
