"""Where prose may be split."""

import re
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise

import regex
import sentencex

from translation_pipeline import languages

_END = re.compile(r"""[.!?。！？．…।؟։።။។:：](?<!\b(?:Mr|Ms|Dr).)(?<!\bMrs.)(?<!e\.g.|i\.e.)["'”’»」』）)\]*_]*$""")
# From the best place to the worst. The first finds the sentences within brackets, which sentencex keeps whole.
FALLBACKS = (
    regex.compile(r"""[.!?]["'”’)]{0,3}\s++(?=\P{Ll})|[。！？]++[」』）]*+"""),
    regex.compile(r"[,;:—–]\s++|[、，；：]"),
    regex.compile(r"\s++"),
    regex.compile(r"\X{1,16}"),
    regex.compile(r"\X"),
    regex.compile(r".", regex.DOTALL),
)
_MAY_END_EARLY = regex.compile(r"[\p{Sentence_Terminal}…;].")
# sentencex keeps a quotation of several sentences whole, and panics at some spaces that are not ASCII.
_HIDDEN = re.compile(r"""["“”\s](?<! )(?:(?<=\s)|(?<!\S.)(?<!”)|(?<!“)(?!\S))""")
# Where sentencex ends a sentence too early.
_NO_END = regex.compile(
    r"""(?<=\b(?:Ms|Mr|Mrs|Dr)\.\s*)|(?<=[ap]\.m\.\s*)(?=[A-Z]{1,3}T\b|Eastern|Central|Pacific)
      | (?<=[!?]["”’']*\s*|\.["”]\s*)(?=\s*\p{Ll})""",
    regex.VERBOSE,
)
# Bounds the time that sentencex can spend on matching brackets.
_WINDOW = 10_000


def ends_sentence(text: str, *, colon: bool = False) -> bool:
    """Whether a text ends as a sentence does. With `colon`, one that introduces something counts."""
    found = _END.search(text, max(0, len(text) - 12))
    return found is not None and (colon or found[0][0] not in ":：")


def sentence_starts(text: str, language: str) -> list[int]:
    """Where each sentence but the first begins."""
    if not _MAY_END_EARLY.search(text):
        return []
    plain = _HIDDEN.sub(" ", text)
    starts: list[int] = []
    position = 0
    while position < len(text):
        window = plain[position : position + _WINDOW]
        ends = _inner_ends(window, languages.base(language))
        starts += (position + end for end in ends)
        position += ends[-1] if ends and ends[-1] > _WINDOW // 2 and len(window) == _WINDOW else _WINDOW
    spaced = (at for at in starts if " " in plain[at - 1 : at + 1] or not plain[at - 1].isascii())
    placed = (_beside_quote(text, at) for at in spaced)
    return sorted({at for at in placed if 0 < at < len(text) and not _NO_END.match(text, at)})


def _inner_ends(text: str, language: str) -> list[int]:
    try:
        return [end for end in accumulate(map(len, sentencex.segment(language, text))) if 0 < end < len(text)]
    except BaseException as error:
        # A Rust panic is no Exception and cannot be imported. One odd text must not end a run.
        if type(error).__name__ != "PanicException":
            raise
        return [found.end() for found in FALLBACKS[0].finditer(text)]


def _beside_quote(text: str, at: int) -> int:
    """Gives a hidden quotation mark back to its own sentence."""
    if text[at - 1] in '"“' and text[at - 2 : at - 1].isspace():
        return at - 1
    return at + 1 if text[at : at + 1] in ('"', "”") and not text[at - 1].isspace() else at


def fit(text: str, bounds: list[int], budget: int, size: Callable[[str], int], level: int = 0) -> Iterator[range]:
    """Joins the parts between the bounds up to the budget, and splits further any part that exceeds it alone."""
    first, used = bounds[0], 0
    for start, end in pairwise(bounds):
        part = text[start:end]
        needed = size(part.rstrip())
        if used and used + needed > budget:
            yield range(first, start)
            first, used = start, 0
        if needed > budget and level < len(FALLBACKS):
            inner = [start + found.end() for found in FALLBACKS[level].finditer(part) if found.end() < len(part)]
            yield from fit(text, [start, *inner, end], budget, size, level + 1)
            first = end
        else:
            used += size(part)
    if used:
        yield range(first, bounds[-1])


def gap_between(before: str, after: str, target_lang: str) -> str:
    """What joins two translated parts. Even in Japanese, two Latin words must not run together."""
    edges = before[-1:] + after[:1]
    return " " if len(edges) == 2 and edges.isascii() and edges.isalnum() else languages.sentence_gap(target_lang)
