"""What a model writes when the text beside a segment has misled it."""

import re
from collections.abc import Iterable
from functools import lru_cache

from translation_pipeline.finding import Check, Finding
from translation_pipeline.quality.pair import Hypothesis, Pair, Side

CHECK = Check("repeat", "The translation repeats a neighbouring one.")
_NOT_A_LETTER = re.compile(r"[\W_]+")
# Shorter sentences, such as the many ways to say thanks, often share a correct translation.
_LEAST_SOURCE_SIZE, _LEAST_REPLY_SIZE = 20, 14
_PHRASE_SIZE = 40  # of what such a short sentence or clause may become
_CLAUSE_END = re.compile(r"[,.!?:;、。！？—]")
_STOP, _TRIGRAM = re.compile("[.!?。！？।؟։።။។]"), re.compile("...")
_MOST_SENTENCES = 40


def repeated_neighbour(hypothesis: Hypothesis, neighbours: Iterable[tuple[str, str]]) -> Finding | None:
    """A sentence copied from the translation of a nearby text, given as (source, translation)."""
    pieces = [own for part in _STOP.split(hypothesis.text) if (own := _TRIGRAM.findall(letters(part)))]
    if not (neighbours := [one for one in neighbours if _may_share(pieces, letters(one[1]))]):
        return None
    pair = Pair(hypothesis)
    replies = _sentences(pair.reply, _LEAST_REPLY_SIZE)
    for source, translation in neighbours if replies else ():
        if not _share_one(replies, theirs := _sentences(Side(translation, hypothesis.target_lang), _LEAST_REPLY_SIZE)):
            continue
        other = Side(source, hypothesis.source_lang)
        is_phrase = not _share_one(_sentences(pair.reply, _PHRASE_SIZE), theirs)
        if is_phrase and _has_phrase(other):
            continue
        sources = _sentences(other, _LEAST_SOURCE_SIZE)
        if sources and not any(overlap(ours, one) > 0.2 for ours in _sentences(pair.source, 0) for one in sources):
            return CHECK.finding("the reply repeats the translation of a nearby text")
    return None


def is_another_text(candidates: Iterable[Hypothesis]) -> bool:
    """Whether the segments of a text have come back with too many or too few sentences to be its translation."""
    pairs = list(map(Pair, candidates))
    counts = sum(len(pair.source.sentences) for pair in pairs), sum(len(pair.reply.sentences) for pair in pairs)
    return max(counts) - min(counts) > max(1, min(counts) // 3)


def _may_share(pieces: list[list[str]], other: str) -> bool:
    """Far quicker than comparing sentences: a copied one leaves half of some sentence's trigrams in the other text."""
    return any(2 * sum(map(other.__contains__, own)) >= len(own) for own in pieces)


@lru_cache(32)
def letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text).casefold()


def _share_one(sentences: list[set[str]], others: list[set[str]]) -> bool:
    return any(overlap(one, other) > 0.7 for one in sentences for other in others)


def _has_phrase(side: Side) -> bool:
    """Such as a greeting, which the next turn may well return in the same or other words."""
    return any(0 < side.size_of(clause.strip()) < _LEAST_SOURCE_SIZE for clause in _CLAUSE_END.split(side.prose))


def _sentences(side: Side, least_size: float) -> list[set[str]]:
    """The character trigrams of each sentence."""
    long = [sentence for sentence in side.sentences if side.size_of(sentence) >= least_size]
    ends = long if len(long) <= _MOST_SENTENCES else long[: _MOST_SENTENCES // 2] + long[-_MOST_SENTENCES // 2 :]
    return [trigrams(sentence) for sentence in ends if len(letters(sentence)) > 2]


@lru_cache(64)
def trigrams(text: str) -> set[str]:
    own = letters(text)
    return {own[start : start + 3] for start in range(max(len(own) - 2, 1))}


def overlap(one: set[str], other: set[str]) -> float:
    return (shared := len(one & other)) / (len(one) + len(other) - shared)
