"""Whether translations fit their sources better in another order, by their lengths and by what each conserves."""

import re
import unicodedata
from collections.abc import Sequence
from math import log
from typing import NamedTuple

from translation_pipeline import languages
from translation_pipeline.text.segment.sentences import ends_sentence, sentence_starts

ANCHOR = re.compile(r"\d+|[A-Za-z][A-Za-z\d_]+")
# Costs, as negative log odds. The marks are those of any language that has them.
_MARKS = {
    re.compile(r"[?؟]|か[。」]"): 2.0,
    re.compile("!"): 1.0,
    re.compile('["“”„«「]'): 1.0,
    re.compile(r"\("): 1.0,
    re.compile(r":\s*$"): 1.5,
}
_AN_ANCHOR, _A_SENTENCE, _A_STOP = 2.0, 0.7, 1.0
_SPREAD, _CHANCE, _MOST_FOR_LENGTH = 0.12, 1.5, 8.0  # of the logarithm of a relative size; more of it in short blocks
_EVEN_ODDS = 0.1
_REACH = 12  # blocks


class _Block(NamedTuple):
    size: float
    sentences: int
    anchors: frozenset[str]
    marks: tuple[bool, ...]


def disorder(sources: Sequence[str], translations: Sequence[str], source_lang: str, target_lang: str) -> float:
    """The log odds that two of the translations have been exchanged, or 0 if they are against it."""
    if len(sources) < 2:
        return 0
    ours, theirs = [_block(one, source_lang) for one in sources], [_block(one, target_lang) for one in translations]
    shared = frozenset.intersection(*(frozenset().union(*(one.anchors for one in side)) for side in (ours, theirs)))
    scale = sum(one.size for one in ours) / sum(one.size for one in theirs)

    def cost(source: int, translation: int) -> float:
        one, other = ours[source], theirs[translation]
        size = other.size * scale
        length = log(one.size / size) ** 2 / (2 * (_SPREAD**2 + 2 * _CHANCE / (one.size + size)))
        marks = sum(weight for weight, a, b in zip(weights, one.marks, other.marks, strict=True) if a != b)
        anchors = _AN_ANCHOR * len((one.anchors ^ other.anchors) & shared)
        return min(length, _MOST_FOR_LENGTH) + _A_SENTENCE * abs(one.sentences - other.sentences) + marks + anchors

    weights = (*_MARKS.values(), _A_STOP)
    own = [cost(at, at) for at in range(len(ours))]
    # Among more blocks, more pairs fit each other by chance.
    chance = _EVEN_ODDS + log(min(len(ours), _REACH) - 1)
    near = ((i, j) for i in range(len(ours)) for j in range(i + 1, min(i + _REACH, len(ours))))
    gains = (own[i] + own[j] - cost(i, j) - cost(j, i) for i, j in near if own[i] + own[j] > chance)
    return max(max(gains, default=0) - chance, 0)


def _block(text: str, language: str) -> _Block:
    plain = unicodedata.normalize("NFKC", text)
    marks = *(bool(mark.search(plain)) for mark in _MARKS), ends_sentence(text)
    size, sentences = languages.size(text, language) + 5, len(sentence_starts(text, language))
    return _Block(size, sentences, frozenset(ANCHOR.findall(plain)), marks)
