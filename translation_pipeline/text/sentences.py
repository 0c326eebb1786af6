"""Where prose may be cut."""

from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise

import regex
import sentencex

from translation_pipeline import languages

# From the best place to the worst. The first finds the sentences within a quotation, which sentencex keeps whole.
FALLBACKS = (
    regex.compile(r"""[.!?]["'”’)]{0,3}\s++(?=\P{Ll})|[。！？]++[」』）]*+"""),
    regex.compile(r"[,;:—–]\s++|[、，；：]"),
    regex.compile(r"\s++"),
    regex.compile(r"\X{1,16}"),
    regex.compile(r"\X"),
    regex.compile(r".", regex.DOTALL),
)
_MAY_END_EARLY = regex.compile(r"[\p{Sentence_Terminal}…;].")
# sentencex slows down on a long text with many quotation marks or brackets.
_WINDOW = 10_000


def sentence_starts(text: str, language: str) -> list[int]:
    """Where each sentence but the first begins."""
    if not _MAY_END_EARLY.search(text):
        return []
    starts: list[int] = []
    position = 0
    while position < len(text):
        window = text[position : position + _WINDOW]
        ends = list(accumulate(map(len, sentencex.segment(languages.base(language), window))))[:-1]
        starts += (position + end for end in ends)
        position += ends[-1] if ends and ends[-1] > _WINDOW // 2 and len(window) == _WINDOW else _WINDOW
    return [at for at in starts if 0 < at < len(text) and (" " in text[at - 1 : at + 1] or not text[at - 1].isascii())]


def pack(text: str, bounds: list[int], budget: int, size: Callable[[str], int], level: int = 0) -> Iterator[range]:
    """Joins the parts between the bounds up to the budget, and cuts further any part that exceeds it alone."""
    first, used = bounds[0], 0
    for start, end in pairwise(bounds):
        part = text[start:end]
        needed = size(part.rstrip())
        if used and used + needed > budget:
            yield range(first, start)
            first, used = start, 0
        if needed > budget and level < len(FALLBACKS):
            inner = [start + found.end() for found in FALLBACKS[level].finditer(part) if found.end() < len(part)]
            yield from pack(text, [start, *inner, end], budget, size, level + 1)
            first = end
        else:
            used += size(part)
    if used:
        yield range(first, bounds[-1])


def gap_between(before: str, after: str, target_lang: str) -> str:
    """What joins two translated parts. Even in Japanese, two Latin words must not run together."""
    edges = before[-1:] + after[:1]
    return " " if len(edges) == 2 and edges.isascii() and edges.isalnum() else languages.sentence_gap(target_lang)
