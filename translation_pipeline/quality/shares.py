"""Reads shares and compound quantities by their value: 2/3, two thirds, 3分の2, 30%, 3割, 3 1/2 and 1時間30分."""

import re
import unicodedata
from collections.abc import Iterator

from translation_pipeline.quality.lexicon.number_words import COUNTS
from translation_pipeline.quality.numerals import han_values

_COUNTS = {"a": 1, "one": 1, **COUNTS["en"]}
_PARTS = {
    name: value
    for value, name in enumerate(["third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"], 3)
} | {"quarter": 4}
_NUMBER = r"(?<![\d.,/])(\d{1,6}(?:\.\d+)?|[一二三四五六七八九十百]{1,4})"
_HINT = re.compile(r"[/%％割分¼-¾⅐-⅞]|per ?cent|(?:alf|thirds?|ths?|ters?) of")
_SHARE = re.compile(
    rf"""{_NUMBER}(?:\ ?分の\ ?{_NUMBER}|\ ?[/⁄]\ ?(\d{{1,3}})(?![\d/])
         |(\ ?(?:%|per\ ?cent|パーセント))|(割)(?![る\d一-九]))
       | \b({"|".join(_COUNTS)})[ -]({"|".join(_PARTS)})s?\ of\b | (\bhalf\ of\b|半分)""",
    re.VERBOSE | re.I,
)
_COMPOUND = re.compile(
    rf"""(?<![\d.,/])(?:
          (?P<whole>\d+|\b(?:{"|".join(_COUNTS)}))\ (?:and\ a\ half|(?P<above>\d)/(?P<below>[1-9])\b)
        | (?P<tenths>\d)割(?P<hundredths>\d)分
        | (?:(?P<hours>\d*\.?\d+)\ ?(?:hours?|時間)(?:\ and)?\ ?)?(?P<minutes>\d+)\ ?(?:minutes?|分(?!の))
        | (?P<only_hours>\d*\.?\d+)\ ?(?:hours?|時間)(?P<half>半)?
        | (?P<number>\d+(?:\.\d+)?)\ ?(?P<percent>%|percent)?)""",
    re.VERBOSE | re.I,
)


def without_equal_quantities(one: str, other: str) -> tuple[str, str]:
    """Without those whose value both texts have, in whatever digits."""
    texts = [unicodedata.normalize("NFKC", text) for text in (one, other)]
    values = [{_compound(found) for found in _COMPOUND.finditer(text)} for text in texts]
    spellings = [{(_compound(found), found[0].strip()) for found in _COMPOUND.finditer(text)} for text in texts]
    equal = (values[0] & values[1]) - {value for value, _ in spellings[0] & spellings[1]}
    one, other = (_COMPOUND.sub(lambda found: " " if _compound(found) in equal else found[0], text) for text in texts)
    return one, other


def _compound(found: re.Match[str]) -> tuple[str, float]:
    def part(name: str) -> float:
        return float(_COUNTS.get(found[name].lower(), found[name][:30])) if found[name] else 0

    if found["minutes"] or found["only_hours"]:
        return "minutes", round(
            60 * (part("hours") + part("only_hours") + bool(found["half"]) / 2) + part("minutes"), 3
        )
    if found["whole"]:
        return "", round(part("whole") + (part("above") / part("below") if found["above"] else 0.5), 3)
    return "%" * bool(found["tenths"] or found["percent"]), 10 * part("tenths") + part("hundredths") + part("number")


def shares(text: str) -> dict[str, float]:
    """Each as it is written."""
    return dict(_shares(unicodedata.normalize("NFKC", text))) if _HINT.search(text.lower()) else {}


def _shares(text: str) -> Iterator[tuple[str, float]]:
    for found in _SHARE.finditer(text):
        first, numerator, denominator, percent, _, count, part, half = found.groups()
        if half or part:
            yield found[0], 0.5 if half else _COUNTS[count.lower()] / _PARTS[part.lower()]
            continue
        above, below = (numerator, first) if numerator else (first, denominator or ("100" if percent else "10"))
        if _value(below):
            yield found[0], _value(above) / _value(below)


def _value(written: str) -> float:
    return float(written) if written[0].isdecimal() else max(han_values(written))
