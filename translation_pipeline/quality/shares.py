"""Reads the shares of a text by their value: 2/3, two thirds, 3分の2, 30% and 3割."""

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
