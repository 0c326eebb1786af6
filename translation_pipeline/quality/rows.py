"""Checks that compare several texts of a row. They are pure functions of sources and translations."""

import re
from collections.abc import Iterable, Iterator, Sequence

from translation_pipeline.quality.finding import Finding, Severity
from translation_pipeline.quality.pair import Candidate, Pair, Side

_NOT_A_LETTER = re.compile(r"[\W_]+")
# Shorter sentences, such as the many ways to say thanks, often share a correct translation.
_LEAST_SOURCE_SIZE, _LEAST_REPLY_SIZE = 20, 14
_MOST_SENTENCES = 40


def repeated_neighbour(candidate: Candidate, neighbours: Iterable[tuple[str, str]]) -> Finding | None:
    """A sentence copied from the translation of a nearby text, given as (source, translation)."""
    pair = Pair(candidate)
    replies = _sentences(pair.reply, _LEAST_REPLY_SIZE)
    for source, translation in neighbours if replies else ():
        theirs = _sentences(Side(translation, candidate.target_lang), _LEAST_REPLY_SIZE)
        if not any(_overlap(ours, other) > 0.7 for ours in replies for other in theirs):
            continue
        sources = _sentences(Side(source, candidate.source_lang), _LEAST_SOURCE_SIZE)
        if sources and not any(_overlap(ours, other) > 0.2 for ours in _sentences(pair.source, 0) for other in sources):
            return Finding("repeat", "the reply repeats the translation of a nearby text")
    return None


def equal_choices(sources: Sequence[str], translations: Sequence[str]) -> Finding | None:
    """Two choices of a question that differ in the source and not in the translation."""
    first: dict[str, str] = {}
    for source, translation in zip(sources, translations, strict=True):
        other = first.setdefault(_choice(translation), source)
        if _choice(other) != _choice(source):
            return Finding("choices", f"{other[:40]!r} and {source[:40]!r} have the same translation")
    return None


def translated_arguments(arguments: object, sources: Sequence[str], translations: Sequence[str]) -> Finding | None:
    """A string in a tool call's parsed arguments that the earlier turns contain in the source only."""
    source, translation = "\n".join(sources).casefold(), "\n".join(translations).casefold()
    for value in _strings(arguments):
        quoted = value.strip().casefold()
        if sum(map(str.isalpha, quoted)) < 3 or quoted not in source or quoted in translation:
            continue
        if re.search(rf"(?<![a-z]){re.escape(quoted)}(?![a-z])", source):
            return Finding(
                "tool_call", f"the argument {value[:40]!r} quotes text that is now translated", Severity.NOTE
            )
    return None


def _sentences(side: Side, least_size: float) -> list[set[str]]:
    """The character trigrams of each sentence."""
    long = [sentence for sentence in side.split_sentences() if side.size_of(sentence) >= least_size]
    ends = long if len(long) <= _MOST_SENTENCES else long[: _MOST_SENTENCES // 2] + long[-_MOST_SENTENCES // 2 :]
    letters = (_NOT_A_LETTER.sub("", sentence).casefold() for sentence in ends)
    return [{text[start : start + 3] for start in range(len(text) - 2)} for text in letters]


def _overlap(one: set[str], other: set[str]) -> float:
    return len(one & other) / (len(one | other) or 1)


def _choice(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".。")


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
