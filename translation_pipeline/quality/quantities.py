"""Reads quantities by their value: 2/3, two thirds, 3分の2, 30%, 3割, 3 1/2, 1時間30分 and 1.5 km."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from translation_pipeline.quality.checks.units import DIMENSIONS
from translation_pipeline.quality.lexicon.number_words import COUNTS
from translation_pipeline.quality.numerals import han_values

_COUNTS = {"an": 1, "a": 1, "one": 1, **COUNTS["en"]}
_COUNT = rf"\b(?a:{'|'.join(_COUNTS)})"  # ASCII, since `re.I` alone takes a dotless i for an i
_PARTS = {
    name: value
    for value, name in enumerate(["third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"], 3)
} | {"quarter": 4}
_NUMBER = r"(?<![\d.,/])(\d{1,6}(?:\.\d+)?|[一二三四五六七八九十百]{1,4})"
_HINT = re.compile(r"[/%％割分¼-¾⅐-⅞]|per ?cent|alf of|thirds?|ths|th of|quarter|one in|out of")
_SHARE = re.compile(
    rf"""{_NUMBER}(?:\ ?分の\ ?{_NUMBER}|\ ?[/⁄]\ ?(\d{{1,3}})(?![\d/])
         |(\ ?(?:%|per\ ?cent|パーセント))|割(?:(\d)分|(?![る\d一-九])))
       | ({_COUNT})(?:[ -]((?a:{"|".join(_PARTS)}))(?:s\b|\ of\b)|\ (?:in|out\ of)\ ({_COUNT})\b)
       | (\bhalf\ of\b|半分)""",
    re.VERBOSE | re.I,
)
_NO_SCALE = r"(?![.,]?\d| ?(?:[千万億兆]|hundred|thousand|[a-z]+illion|bn\b))"
_MIXED = re.compile(rf"(?<![\d.,/])(\d{{1,6}}|{_COUNT}) (?:and a half|(\d)[/⁄]([1-9])\b){_NO_SCALE}", re.I)
_DECIMAL = re.compile(rf"(?<![\d.,/])\d{{1,6}}\.\d+{_NO_SCALE}(?![kmbt]\b)", re.I)
# Units that are exact multiples of the first of their group.
_SCALES: list[tuple[str, dict[str, int]]] = [
    ("time", {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}),
    ("time", {"months": 1, "years": 12}),
    ("length", {"mm": 1, "cm": 10, "m": 1000, "km": 10**6}),
    ("mass", {"mg": 1, "g": 1000, "kg": 10**6}),
    ("volume", {"ml": 1, "litres": 1000}),
    ("money", {"cents": 1, "dollars": 100}),
]
_AMOUNT = rf"(?<![\d.,/])(\d{{1,3}}(?:,\d{{3}}){{1,3}}|\d{{0,9}}\.?\d{{1,9}}|{_COUNT}(?= ))"
_MEASURES = [
    (
        next(iter(sizes)),
        size,
        re.compile(
            rf"{_AMOUNT}( and a half)?[ -]?(?:{DIMENSIONS[kind][unit]})(?![a-z]|メ|グ|リ)間?(半| and a half)?", re.I
        ),
    )
    for kind, sizes in _SCALES
    for unit, size in sizes.items()
] + [("cents", 100, re.compile(rf"\${_AMOUNT}{_NO_SCALE}(?![kmbt]\b)()()", re.I))]
_BETWEEN_PARTS = re.compile(",? ?(?:and |と)?")


class _Quantity(NamedTuple):
    start: int
    stop: int
    unit: str
    value: float


def without_equal_quantities(one: str, other: str) -> tuple[str, str]:
    """Without those whose value both texts have, each in its own digits."""
    texts = _normalized(one), _normalized(other)
    found = [list(_quantities(text)) for text in texts]
    values = [{(each.unit, round(each.value, 6)) for each in own} for own in found]
    sides = [list(text) for text in texts]
    for side, own in zip(sides, found, strict=True):
        for start, stop, unit, value in own:
            if all((unit, round(value, 6)) in each for each in values):
                side[start:stop] = " " * (stop - start)
    return "".join(sides[0]), "".join(sides[1])


def _quantities(text: str) -> Iterator[_Quantity]:
    for found, value in _shares(text):
        if not (found[2] or found[3]):  # a fraction in digits may be a task: to reduce it, or to make it a percentage
            yield _Quantity(*found.span(), "share", value)
    for found in _MIXED.finditer(text):
        yield _Quantity(*found.span(), "", _value(found[1]) + (int(found[2]) / int(found[3]) if found[2] else 0.5))
    yield from (_Quantity(*found.span(), "", float(found[0])) for found in _DECIMAL.finditer(text))
    measures = (
        _Quantity(*found.span(), unit, size * (_value(found[1]) + bool(found[2] or found[3]) / 2))
        for unit, size, pattern in _MEASURES
        for found in pattern.finditer(text)
    )
    last = None
    for one in sorted(measures):
        yield one
        if (
            last
            and last.unit == one.unit
            and one.value < last.value
            and _BETWEEN_PARTS.fullmatch(text, last.stop, one.start)
        ):
            one = last._replace(stop=one.stop, value=last.value + one.value)
            yield one
        last = one


def shares(text: str) -> dict[str, float]:
    """Each as it is written."""
    return {found[0]: value for found, value in _shares(_normalized(text))} if _HINT.search(text.lower()) else {}


def _shares(text: str) -> Iterator[tuple[re.Match[str], float]]:
    for found in _SHARE.finditer(text):
        first, numerator, denominator, percent, hundredths, count, part, among, half = found.groups()
        if half or count:
            yield found, 0.5 if half else _value(count) / (_PARTS[part.lower()] if part else _value(among))
            continue
        above, below = (numerator, first) if numerator else (first, denominator or ("100" if percent else "10"))
        if _value(below):
            yield found, _value(above) / _value(below) + int(hundredths or 0) / 100


def _normalized(text: str) -> str:
    return unicodedata.normalize("NFKC", re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", text))


def _value(written: str) -> float:
    if written[0].isdecimal() or written[0] == ".":
        return float(written.replace(",", ""))
    return _COUNTS.get(written.lower()) or max(han_values(written))
