"""Reads the quantities of a text: 1,200,000, 120万, two thirds, 3割, 1時間30分, more than 1.5 km, 7 p.m."""

import re
from functools import cache, lru_cache
from itertools import zip_longest
from typing import NamedTuple
from unicodedata import normalize

import regex
from babel import localedata
from babel.numbers import get_decimal_symbol
from text_to_num import alpha2digit, text2num

from translation_pipeline.quality.lexicon import number_words as words
from translation_pipeline.quality.lexicon.units import SPELLING, Unit, units_of

_HAN_DIGITS = {char: value for row in ("〇一二三四五六七八九", "零壱两") for value, char in enumerate(row)} | {"兩": 2}
_SMALL_UNITS = {"十": 10, "百": 100, "千": 1000, "백": 100, "천": 1000}
_LARGE_UNITS = dict.fromkeys("万萬만", 10**4) | dict.fromkeys("億亿억憶", 10**8) | dict.fromkeys("兆조", 10**12)
_UNITS = "".join([*_SMALL_UNITS, *_LARGE_UNITS])
_DIGITS = r"\d(?:\d{0,2}(?:[ '’]\d{3}(?!\d))+(?:[.,]\d+)?|\d*(?:[.,٫٬]\d+)*)"
NUMERAL = (
    rf"(?:(?<![\da-z.)\]])\.)?{_DIGITS}(?: ?[{_UNITS}]+(?:{_DIGITS}(?![\d年月日])| {_DIGITS}(?= ?[{_UNITS}]))?){{0,8}}"
)
_HAN_NUMERALS = "".join(_HAN_DIGITS) + "十百千万萬億亿兆"
_HAN = f"[{_HAN_NUMERALS}]{{1,24}}"
_PIECE = re.compile(f"{_DIGITS}|[{''.join(_HAN_DIGITS)}]+|[{_UNITS}]")
_DIGIT, _SEPARATOR = re.compile(r"\d"), re.compile(r"\D")
_LONGEST = 40  # a longer run of digits is an identifier, and is compared as it is written
NARROW = {code + 0xFEE0: code for code in range(0x21, 0x7F)} | str.maketrans("⁄\u00a0\u202f", "/  ")
_VULGAR_FRACTIONS = "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"  # each gets a space, since 1½ is not 11/2
_FOLDING = NARROW | {ord(char): " " + normalize("NFKC", char).translate(NARROW) for char in _VULGAR_FRACTIONS}
_ODD = re.compile(f"[{''.join(map(chr, _FOLDING))}]")

_SCALE = re.compile("[ -]?(?:" + "|".join(f"({word})" for word in words.SCALES) + ")", re.ASCII)
_FACTORS = list(words.SCALES.values())
_PREFIX = re.compile(r"([$¥￥€£₩₹]|[華摂]氏|午[前後]) ?$")
# The longest spelling must match: キロメートル, not キロ.
_SUFFIX = re.compile(
    rf"(?<!\d:\d\d)(?::\d\d(?= ?[ap]\.?m))?[ -]?({SPELLING})(?<![°º](?= ?[cf]\b))"
    r"(?![a-zäöüß](?<=[a-z].)|メートル|グラム|リットル| (?:celsius|fahrenheit))間?(半| and a half)?"
)
# Nothing beside such a whole number belongs to it, which spares the search for its scale, unit and other readings.
_ALONE = re.compile(
    r"\d(?<![^ (+*=^ぁ-ん].)(?<![$¥€£₩₹氏前後分][ の].)\d*+"  # after no sign, scale or part of a fraction
    r"(?= ?[+*=)^]|[,.;?、。はがをにのでも](?! ?[$£€]?\.?\d)|$)"  # before an operator, a stop or a particle
)
_RANGE = re.compile(r" ?(?:[-–~〜、]|to|and|or|bis|und|oder|から) ?[$£€]?")
_CLOCK = re.compile(r"(?:[:.]\d\d)? ?(?:[ap]\.?m\b|o.clock|uhr|h\b|時(?!間)|[时点시])|:\d\d")
_SHORT_YEAR = re.compile(r"(?<=[-–/'’a-z])\d\d(?!\d)|\d0(?:'?s|er|年代)")
_TENS = re.compile(r"(\d)\d[、~〜]$")  # the 5 of 14、5年 is 15
_NO_COUNT = re.compile(r"-(?:first|second|third|[a-z]+th)\b|(?<=十)分(?![間後前])")  # twenty-fifth; 十分 is "enough"
_ERAS = {"明治": 1867, "大正": 1911, "昭和": 1925, "平成": 1988, "令和": 2018}
_BETWEEN_PARTS = re.compile(",? ?(?:and |と)?|-")
_COUNTER = re.compile(f" ?{words.COUNTER}")
_BOUND = "|".join(f"({one})" for one, _ in words.BOUNDS.values())
_BEFORE = regex.compile(rf"(?<=(?!(?<=[a-z])[a-z])(?:{_BOUND})(?: the age of)? ?[-$¥€£]?)")
_AFTER = re.compile(
    r"(?: [a-z]+(?: old)?| ?[一-鿿ァ-ヺー つ]{0,4}?)??(?:"
    + "|".join(f"({one})" for _, one in words.BOUNDS.values())
    + ")"
)


class Quantity(NamedTuple):
    where: range
    written: str
    values: frozenset[float]  # that it may stand for, with its scale
    units: frozenset[Unit] = frozenset()  # likewise
    bound: str = ""  # <, ≤, > or ≥
    groups: tuple[float, ...] = ()  # the numbers that it is made of, which another text may give one by one
    is_fraction: bool = False
    is_spelled: bool = False

    @property
    def measures(self) -> set[tuple[str, float]]:
        """Equal for 1,500 km and 150万メートル."""
        exact = (unit for unit in self.units if unit.is_exact)
        return {(unit.dimension, round(unit.measure(value), 6)) for unit in exact for value in self.values}


def folded(text: str) -> str:
    """As the reader sees it: in lower case, with narrow digits and signs."""
    return (text if text.isascii() else _ODD.sub(lambda found: found[0].translate(_FOLDING), text)).lower()


def quantities(text: str, language: str) -> list[Quantity]:
    """Takes a folded text. It also reads the numbers in words that can hardly be anything else."""
    found: list[Quantity] = []
    matches = list(_pattern(language).finditer(text))
    for match, following in zip_longest(matches, matches[1:]):
        if not (found and match.start() < found[-1].where.stop) and (one := _read(match, following, language)):
            if found and (whole := _with_part(found[-1], one, text)):
                found[-1] = whole
            else:
                found.append(one)
    return [one._replace(bound=bound) if (bound := _bound(text, one.where)) else one for one in found]


def word_values(text: str, language: str) -> set[float]:
    """All that the words of a folded text may stand for, in phrases and alone: 205, and also 2, 100 and 5."""
    if language not in ("en", "de", "fr", "es", "it", "pt", "nl", "da"):
        runs = re.findall(_HAN, text)
        return {_value(run, ".") for run in runs} | {_HAN_DIGITS.get(char, 10) for run in runs for char in run}
    alone = re.findall(r"[^\W\d_]+", text)
    return _spelled(" ".join(alone), language).union(*(_within(word, language) for word in alone))


@lru_cache(20_000)
def _within(word: str, language: str) -> tuple[float, ...]:
    """text2num does not look inside a compound such as "dreijährig" or "tenfold"."""
    return tuple(_spelled(", ".join({word, *(word[:length] for length in range(3, 9))}), language))


def _spelled(text: str, language: str) -> set[float]:
    digits = alpha2digit(text, language, threshold=0)
    years = {float(found[1] + found[2]) for found in re.finditer(r"\b(1\d|20) (\d\d)\b", digits)}  # nineteen ninety
    return years | {value for one in quantities(digits, language) for value in one.values}


@cache
def _pattern(language: str) -> re.Pattern[str]:
    count = "(?:" + words.COUNT.get(language, "").replace(" ", "|") + r")\b"
    spelled = rf"\b{count}(?:(?:[ -]|(?<=dred|sand) and ){count})*" if language in words.COUNT else _HAN
    first = rf"|\b(?:an?\b|half|{count})" if language in words.COUNT else f"|[半{_HAN_NUMERALS}]"
    small, parts = rf"(?:\d{{1,3}}|{spelled})", "|".join(words.PARTS)
    return re.compile(
        rf"(?=[\d.]{first})(?:(?:(?P<whole>{small})(?: ?と|[ -]and[ -]| +))?(?<![\d/.])(?<!\d,)"
        rf"(?:(?P<over>\d{{1,3}}) ?/ ?(?P<under>\d{{1,3}})(?![\d/]|[.,]\d)|(?P<below>{small}) ?分の ?(?P<above>{small})"
        rf"|(?P<count>{spelled}|\ban?)[ -](?P<part>{parts})(?:s\b|(?<=half)\b|(?= of\b)))"
        rf"|(?P<some>{spelled}|\d) (?:in|out of) (?P<all>{spelled}|(?:10|\d)\b(?![.,]\d))"
        r"|(?P<half>\bhalf(?= (?:of|an?) )|半分)"
        rf"|(?!(?<=\^)[23](?!\d))(?P<digits>{NUMERAL})|(?P<words>{spelled})"
        r"|\b(?P<one>an?)(?= (?:hour|day|week|month|year) and a half))"
    )


def _read(match: re.Match[str], following: re.Match[str] | None, language: str) -> Quantity | None:
    text, (start, end) = match.string, match.span()
    if end - start > _LONGEST and match["digits"]:
        return Quantity(range(start, end), match[0], frozenset())
    if match["digits"] and _ALONE.match(text, start):
        return Quantity(range(start, end), match[0], frozenset([float(match[0])]))
    try:
        parts = match.group("whole", "over", "above", "count", "some", "under", "below", "part", "all")
        groups = (1.0, 2.0) if match["half"] else tuple([_number(one, language) for one in parts if one])
        value = sum(groups[:-2]) + groups[-2] / groups[-1] if groups else _number(match[0], language)
    except ValueError:
        return None  # such as "nineteen eighty-four", which `word_values` reads
    except ZeroDivisionError:
        value = 0
    if (match["some"] and value >= 1) or (match["words"] and _NO_COUNT.match(text, end)):
        return None
    is_fraction, is_spelled = len(groups) == 2, not _DIGIT.search(match[0])
    if is_fraction and (article := re.compile(r"(?: of)? an?\b").match(text, end)):
        end = article.end()  # half a million, a quarter of an hour
    scale = _SCALE.match(text, end)
    factors = _FACTORS[scale.lastindex - 1] if scale and scale.lastindex else (1,)
    end = scale.end() if scale and 1 not in factors else end
    prefix, suffix = _PREFIX.search(text, max(start - 3, 0), start), _SUFFIX.match(text, end)
    marked = prefix or suffix
    units = units_of(marked[1] if marked else "of all" if is_fraction and not scale else "")
    is_han = match["words"] and language not in words.COUNT
    if is_han and (text[start - 1 : start] in ("数", "何") or not (suffix or _COUNTER.match(text, end))):
        return None  # many words hold such a character
    value += 0.5 * bool(suffix and suffix[2])
    clock_end = end
    if following and following["digits"] and _RANGE.fullmatch(text, match.end(), following.start()):
        # In "5 to 10 million" the scale belongs to both.
        shared = _SCALE.match(text, clock_end := following.end())
        if not units and (unit := _SUFFIX.match(text, clock_end)) and not _CLOCK.match(text, clock_end):
            units = units_of(unit[1])
        factors += (_LARGE_UNITS.get(following[0][-1], 1), *(_FACTORS[(shared.lastindex or 1) - 1] if shared else ()))
    values = {round(value * factor, 6) for factor in factors}
    if match["digits"] and 1 in factors and not match[0].isdecimal():
        groups = tuple(float(group) for group in _SEPARATOR.split(match[0]) if group)
    if value <= 24.59 and (_CLOCK.match(text, match.end()) or _CLOCK.match(text, clock_end)):
        values.add(round((value + 12) % 24, 6))
        units = frozenset() if value % 12 < 1 else units_of("p.m.") if value > 13 - 1e-9 else units
    if match["digits"] and _SHORT_YEAR.match(text, start):
        values |= {1900 + value, 2000 + value}
    if match["digits"] and value < 10 and (tens := _TENS.search(text, max(start - 3, 0), start)):
        values.add(10 * int(tens[1]) + value)
    if text.startswith(("世紀", "th century"), end):
        values.add(100 * (value - 1))
    if (era := text[max(start - 2, 0) : start]) in _ERAS:
        values = {_ERAS[era] + value}
    where = range(start, suffix.end() if suffix and ":" not in suffix[0] else end)
    groups = groups if len(groups) > 1 else ()
    return Quantity(where, text[start:end], frozenset(values), units, "", groups, is_fraction, is_spelled)


def _with_part(first: Quantity, second: Quantity, text: str) -> Quantity | None:
    """Both as one, if the second is a part of the first, as the minutes are of 1時間30分."""
    if not (first.units and _BETWEEN_PARTS.fullmatch(text, first.where.stop, second.where.start) and second.values):
        return None
    large, small, size = min(first.values), min(second.values), _part_size(first, second)
    is_rate = first.values == {1} and not first.units.isdisjoint(units_of("日") | units_of("週"))  # 1日8時間
    # A part is less than one whole, unlike in "26.2 miles and 42 kilometers".
    if not size or size * small >= 1 or is_rate or first.is_fraction or second.is_fraction:
        return None
    where, values = range(first.where.start, second.where.stop), frozenset({large + small * size})
    groups = (*(first.groups if len(first.written) == len(first.where) else (large,)), small)
    return first._replace(where=where, written=text[where.start : where.stop], values=values, groups=groups)


def _part_size(first: Quantity, second: Quantity) -> float:
    """The second's unit in the first's, or 0."""
    if first.units == units_of("割") and second.units == units_of("分"):
        return 0.1
    if first.units == units_of("feet") and not second.units and max(second.values) < 12:
        return 1 / 12
    pairs = ((large, small) for large in first.units for small in second.units if large.dimension == small.dimension)
    return max((small.size / large.size for large, small in pairs if small.size < large.size), default=0)


def _bound(text: str, where: range) -> str:
    found = _AFTER.match(text, where.stop) or _BEFORE.match(text, where.start)
    return list(words.BOUNDS)[found.lastindex - 1] if found and found.lastindex else ""


def _number(written: str, language: str) -> float:
    if written.isdecimal():
        return float(written)
    if written in ("a", "an") or written in words.PARTS:
        return words.PARTS.get(written, 1)
    if written[0].isalpha() and written[0] < "ɏ":
        return float(text2num(written, language))
    return _value("0" * (written[0] == ".") + written, _decimal_mark(language))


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
    mark = digits[-len(last) - 1].replace("٫", ".")
    is_grouping = len(last) == 3 and (mark != decimal_mark or digits.count(mark) > 1) and int(whole[0]) > 0
    return float("".join(whole) + ("" if is_grouping else ".") + last)


@cache
def _decimal_mark(language: str) -> str:
    return get_decimal_symbol(language) if localedata.exists(language) else "."
