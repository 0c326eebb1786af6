"""Units: their sizes, and their spellings in lower case."""

import re
from functools import cache
from typing import NamedTuple


class Unit(NamedTuple):
    name: str
    dimension: str
    size: float  # in the dimension's smallest metric unit, or 0 where it has no fixed one
    is_exact: bool  # so another exact unit gives the same measure with no rounding

    def measure(self, value: float) -> float:
        return (value - 32 * (self.name == "°F")) * self.size


# By dimension. A size with ~ is not exact. An ambiguous spelling such as キロ stands under several units.
_TABLE: dict[str, dict[str, tuple[str, str]]] = {
    "money": {
        "dollars": ("100", r"\$|usd|(?:us-)?dollars?|bucks|米?ドル|美元|달러"),
        "cents": ("1", r"¢|cents?|セント(?!ラ)"),
        "yen": ("~0", r"[¥￥]|jpy|yen|円|日元|엔"),
        "yuan": ("~0", r"[¥￥]|cny|yuan|(?:人民)?元|위안"),
        "euros": ("~0", r"€|eur|euros?|ユーロ|欧元|유로"),
        "pounds": ("~0", r"£|gbp|pounds?|pfund|ポンド|英镑"),
        "won": ("~0", r"₩|krw|ウォン|원"),
        "rupees": ("~0", r"₹|inr|rupees?|rupien|ルピー"),
    },
    "length": {
        "miles": ("~1_609_344", r"miles?|mi|mph|meilen?|マイル"),
        "yards": ("~914.4", r"yards?|ヤード"),
        "feet": ("~304.8", r"f(?:ee|oo)?t|fuß|フィート|['’′](?= ?\d\d?[\"”″]|$)"),
        "inches": ("~25.4", r"inch(?:es)?|zoll|インチ"),
        "km": ("1e6", r"kmh?|kph|㎞|kilomet(?:er|re)[sn]?|キロ(?:メートル)?"),
        "m": ("1000", r"m|met(?:er|re)[sn]?|メートル"),
        "cm": ("10", r"cm|㎝|[cz]entimet(?:er|re)[sn]?|センチ(?:メートル)?"),
        "mm": ("1", r"mm|millimet(?:er|re)[sn]?|ミリ(?:メートル)?"),
    },
    "mass": {
        "pounds": ("~453_592", r"lbs?|pounds?|pfund|ポンド"),
        "ounces": ("~28_350", r"oz|ounces?|unzen?|オンス"),
        "tons": ("1e9", r"tons?|tonne[sn]?|トン"),
        "kg": ("1e6", r"kg|㎏|kilos?|kilogramm?s?|キロ(?:グラム)?"),
        "g": ("1000", r"g|gramm?s?|グラム"),
        "mg": ("1", r"mg|milligramm?s?|ミリ(?:グラム)?"),
    },
    "volume": {
        "gallons": ("~3785", r"gallon(?:s|en?)?|ガロン"),
        "pints": ("~473", r"pints?|パイント"),
        "ounces": ("~29.57", r"(?:fl )?oz|(?:fluid )?ounces?|オンス"),
        "litres": ("1000", r"l|lit(?:er|re)[sn]?|リットル"),
        "ml": ("1", r"ml|cc|millilit(?:er|re)[sn]?|ミリ(?:リットル)?"),
    },
    "area": {
        "acres": ("~4047", r"acres?|エーカー"),
        "square feet": ("~0.0929", r"sq(?:uare|\.)?[ -]f(?:ee|oo)?t|quadratfuß|平方フィート"),
        "square miles": ("~2_590_000", r"square[ -]miles?|quadratmeilen?|平方マイル"),
        "km²": ("1e6", r"square[ -]kilomet(?:er|re)s?|quadratkilometern?|平方キロ(?:メートル)?"),
        "hectares": ("1e4", r"hectares?|hektar|ヘクタール"),
        "m²": ("1", r"square[ -]met(?:er|re)s?|quadratmetern?|平方メートル|平米|㎡"),
    },
    "temperature": {
        "°F": ("~0.5556", r"[°º] ?f|℉|(?:degrees? |grad )?fahrenheit|華氏|degrees?|grad|[°º度]"),
        "°C": ("~1", r"[°º] ?c|℃|(?:degrees? |grad )?celsius|摂氏|degrees?|grad|[°º度]"),
    },
    "time": {
        "seconds": ("1", r"seconds?|sekunden?|秒"),
        "minutes": ("60", r"minute[sn]?|mins?|分(?!の[\d一-九])"),
        "hours": ("3600", r"hours?|hrs?|stunden?|時間"),
        "days": ("86_400", r"days?|tage?n?|日"),
        "weeks": ("604_800", r"weeks?|wochen?|週"),
        "months": ("2_629_800", r"months?|monate?n?|[かカヶヵケ]月"),
        "years": ("31_557_600", r"years?|jahre?n?|年"),
    },
    "share": {
        "%": ("0.01", r"%|per ?cent|prozent|パーセント"),
        "割": ("0.1", r"割(?![るり])"),
        "of all": ("1", "(?!)"),
    },
    "time of day": {"a.m.": ("~0", r"a\.?m\b\.?|午前"), "p.m.": ("~0", r"p\.?m\b\.?|午後")},
}
SPELLING = "|".join(spellings for units in _TABLE.values() for _, spellings in units.values())


@cache
def units_of(spelling: str) -> frozenset[Unit]:
    """All that it may stand for."""
    return frozenset(
        Unit(name, dimension, float(size.lstrip("~")), size[0] != "~")
        for dimension, units in _TABLE.items()
        for name, (size, spellings) in units.items()
        if name == spelling or re.fullmatch(spellings, spelling)
    )
