"""Reads the numbers of a text, however they are grouped and scaled: 1,200,000, 1.2 million, 120万."""

import re
from functools import cache
from typing import NamedTuple

from babel import UnknownLocaleError
from babel.numbers import get_decimal_symbol

_HAN_DIGITS = {char: value for row in ("〇一二三四五六七八九", "零壱两") for value, char in enumerate(row)} | {"兩": 2}
_SMALL_UNITS = {"十": 10, "百": 100, "千": 1000, "백": 100, "천": 1000}
_LARGE_UNITS = dict.fromkeys("万萬만", 10**4) | dict.fromkeys("億亿억憶", 10**8) | dict.fromkeys("兆조", 10**12)
_UNITS = "".join([*_SMALL_UNITS, *_LARGE_UNITS])
_DIGITS = r"\d(?:\d{0,2}(?:[ \u00a0\u202f'’]\d{3}(?!\d))+(?:[.,]\d+)?|\d*(?:[.,．，٫٬]\d+)*)"
_NUMERAL = re.compile(rf"{_DIGITS}(?: ?[{_UNITS}]+(?:{_DIGITS}(?![\d年月日])| {_DIGITS}(?= ?[{_UNITS}]))?){{0,8}}")
_HAN_NUMERAL = re.compile(f"[{''.join(_HAN_DIGITS)}十百千万萬億亿兆]{{1,24}}")
_PIECE = re.compile(f"{_DIGITS}|[{''.join(_HAN_DIGITS)}]+|[{_UNITS}]")
_SEPARATOR = re.compile(r"\D")
_LONGEST = 40  # a longer run of digits is an identifier, and is compared as it is written

# What follows a number: the factors that it may stand for. "5m" may be metres, and a German "Billion" is 10^12.
_SCALES = {
    r"hundred|hundert": (100,),
    r"thousand|tausend|tsd": (10**3,),
    r"millia?rd|mrd": (10**9,),
    r"million|mio|mil\b|mn\b": (10**6,),
    r"billionen|trillion|tn\b": (10**12,),
    r"billion|bn\b": (10**9,),
    r"lakh": (1, 10**5),
    r"crore": (1, 10**7),
    r"k\b": (1, 10**3),
    r"m\b": (1, 10**6),
    r"b\b": (1, 10**9),
    r"t\b": (1, 10**12),
    r"dozen|dutzend|ダース": (1, 12),
    r"割|decade|jahrzehnt": (1, 10),
}
_SCALE = re.compile("[ \u00a0-]?(?:" + "|".join(f"({word})" for word in _SCALES) + ")", re.IGNORECASE)
_FACTORS = list(_SCALES.values())
_SPELLING = re.compile(f"(?:(?<![^ (])[.])?{_NUMERAL.pattern}(?i:[ \u00a0-]?(?:{'|'.join(_SCALES)}))?")
_RANGE = re.compile(r" ?(?:[-–~〜～、]|to|and|or|bis|und|oder|から) ?[$£€]?")
_CLOCK = re.compile(r"(?:[:.]\d\d)? ?(?:[ap]\.?m\b|o.clock|Uhr|h\b|[時时点시])|:\d\d", re.IGNORECASE)
_HOURS = re.compile(r" ?(?:hour|minute|stunde|時間|分)", re.IGNORECASE)  # a part of one may be said in the next unit
_BARE_FRACTION = re.compile(r"(?<=[^\dA-Za-z.)\]]\.)")
_SHORT_YEAR = re.compile(r"(?<=[-–/'’])\d\d(?!\d)|\d0(?:'?s|er|年代)")


class Numeral(NamedTuple):
    """A number as written, the values that it may stand for, and its groups if it may be a date or a list."""

    written: str
    values: frozenset[float]
    groups: tuple[float, ...]

    @property
    def shape(self) -> str:
        """The same for 1,500 and 1.500, and for digits of any script."""
        return "".join(
            str(int(char)) if char.isdecimal() else "." if char in ".,．，" else char for char in self.written
        )


def numerals(text: str, language: str) -> list[Numeral]:
    """The numbers that are written with digits."""
    matches = list(_NUMERAL.finditer(text))
    return [_read(match, following, language) for match, following in zip(matches, [*matches[1:], None], strict=False)]


def spellings(text: str) -> list[str]:
    """The numbers as they are written, which is far cheaper than reading them and mostly enough."""
    return sorted(_SPELLING.findall(text))


def han_values(text: str) -> set[float]:
    """The values of numbers in Han characters. Many are only parts of words, so they are never demanded."""
    values: set[float] = set()
    for written in _HAN_NUMERAL.findall(text):
        values.add(_value(written, "."))
        values.update(_HAN_DIGITS[char] for char in written if char in _HAN_DIGITS)
    return values


def _read(match: re.Match[str], following: re.Match[str] | None, language: str) -> Numeral:
    text, written = match.string, match[0]
    if len(written) > _LONGEST:
        return Numeral(written, frozenset(), ())
    value = float(written) if written.isdecimal() else _value(written, _decimal_mark(language))
    if written.isdecimal() and _BARE_FRACTION.match(text, match.start()):
        written, value = f".{written}", float(f"0.{written}")
    factors = _factors(match)
    clock_end = match.end()
    if following and _RANGE.fullmatch(text, match.end(), following.start()):
        # In "5 to 10 million" the scale belongs to both.
        factors = (*factors, *_factors(following), _LARGE_UNITS.get(following[0][-1], 1))
        clock_end = following.end()
    values = {round(value * factor, 6) for factor in factors}
    if not value.is_integer() and _HOURS.match(text, match.end()):
        values.add(round(value * 60, 6))
    groups = [float(group) for group in _SEPARATOR.split(written) if group]
    if groups[0] <= 24 and (_CLOCK.match(text, match.end()) or _CLOCK.match(text, clock_end)):
        values.add(round((value + 12) % 24, 6))
    if _SHORT_YEAR.match(text, match.start()):
        values |= {1900 + value, 2000 + value}
    if 1 not in factors and (scale := _SCALE.match(text, match.end())):
        return Numeral(written + scale[0], frozenset(values), ())
    return Numeral(written, frozenset(values), tuple(groups) if len(groups) > 1 else ())


def _factors(match: re.Match[str]) -> tuple[int, ...]:
    scale = _SCALE.match(match.string, match.end())
    return _FACTORS[scale.lastindex - 1] if scale and scale.lastindex else (1,)


def _value(written: str, decimal_mark: str) -> float:
    total = section = pending = 0.0
    for piece in _PIECE.findall(written):
        if piece in _SMALL_UNITS:
            section, pending = section + (pending or 1) * _SMALL_UNITS[piece], 0
        elif piece in _LARGE_UNITS:
            unit = _LARGE_UNITS[piece]
            below = total % unit + section + pending  # 万亿 multiplies what stands before it
            total, section, pending = total - total % unit + (below or 1) * unit, 0, 0
        elif piece[0] in _HAN_DIGITS:
            pending = float("".join(str(_HAN_DIGITS[char]) for char in piece))
        else:
            pending = _decimal(piece, decimal_mark)
    return round(total + section + pending, 6)


def _decimal(digits: str, decimal_mark: str) -> float:
    *whole, last = _SEPARATOR.split(digits)
    if not whole:
        return float(last)
    mark = digits[-len(last) - 1].replace("．", ".").replace("٫", ".")
    is_grouping = len(last) == 3 and (mark != decimal_mark or digits.count(mark) > 1) and int(whole[0]) > 0
    return float("".join(whole) + ("" if is_grouping else ".") + last)


@cache
def _decimal_mark(language: str) -> str:
    try:
        return get_decimal_symbol(language)
    except UnknownLocaleError:
        return "."
