"""Whether two texts in one language say the same thing, in whatever words."""

import re
import unicodedata
from math import sqrt
from typing import NamedTuple

_HAN, _SYLLABLES = "\u3400-\u9fff", "ァ-ー가-힣"
_SIGNS = re.compile(rf"[{_HAN}]|\d+|[A-Z]{{2,3}}\b|[^\W\d_{_HAN}{_SYLLABLES}ぁ-ゟ]{{4,}}")
_TWO_SYLLABLES = re.compile(f"(?=([{_SYLLABLES}]{{2}}))")
_NOT_A_LETTER = re.compile(r"[\W\d_]+")
_STEM, _SLACK = 5, 8  # characters
# Cosines. Two translations of a paragraph usually have 0.65 and 0.45; those of neighbouring ones 0.05 each.
_LEAST_OF_SIGNS, _LEAST_OF_BIGRAMS = 0.36, 0.16
_CLOSE, _LEAST_SHARE = 1.25, 0.7  # a headline is like its lead, but seldom this much, or of this share of its length


class Likeness(NamedTuple):
    """Counts signs of content: Han characters, numbers, stems and pairs of syllables, but not particles."""

    shared: int = 0
    most: int = 0  # that one of the two has
    degree: float = 0  # from 1 on they are alike
    share: float = 0  # the shorter one's length, of the longer one's

    @property
    def is_alike(self) -> bool:
        return self.degree >= 1

    @property
    def is_close(self) -> bool:
        """They say the same, and are not only about the same subject."""
        return self.degree >= _CLOSE and self.share >= _LEAST_SHARE


def likeness(one: str, other: str) -> Likeness:
    one, other = (unicodedata.normalize("NFKC", text) for text in (one, other))
    ours, theirs = _signs(one), _signs(other)
    # Long texts share most of the common characters, whatever they are about. Bigrams tell those apart.
    degree = min(_cosine(ours, theirs) / _LEAST_OF_SIGNS, _cosine(_bigrams(one), _bigrams(other)) / _LEAST_OF_BIGRAMS)
    shorter, longer = sorted((len(one), len(other)))
    return Likeness(len(ours & theirs), max(len(ours), len(theirs)), degree, (shorter + _SLACK) / (longer + _SLACK))


def _signs(text: str) -> set[str]:
    return {*(sign[:_STEM].casefold() for sign in _SIGNS.findall(text)), *_TWO_SYLLABLES.findall(text)}


def _bigrams(text: str) -> set[str]:
    letters = _NOT_A_LETTER.sub("", text).casefold()
    return {letters[at : at + 2] for at in range(len(letters) - 1)}


def _cosine(one: set[str], other: set[str]) -> float:
    return len(one & other) / sqrt(len(one) * len(other)) if one and other else float(one == other)
