"""Finds a glossary's terms in prose."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from itertools import accumulate
from typing import NamedTuple
from unicodedata import normalize

import regex

# Scripts with no spaces between words, and Hangul, whose particles are written on to the word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
_WORD = regex.compile(rf"(?:(?![{_UNSPACED}])\w\p{{M}}*)+|(?=\p{{Hangul}})\X|\S[\u3099\u309a]?", regex.V1)
_ASCII_WORD = re.compile(r"\w+|\S", re.ASCII)  # the same, faster
_PLURALS = (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"), ("ices", "ex"), ("ices", "ix"))
_NOT_PLURALS = frozenset({"its", "his", "has", "was", "does", "goes", "news"})
_TAKES_ES = ("s", "x", "z", "ch", "sh", "o")


class Term(NamedTuple):
    """A glossary entry. A term that is kept as it is has itself for its translation."""

    source: str
    target: str


class Glossary:
    """A term in lower case matches any case. A capital in a term must be there: `Go` is not `go`, nor `US` `us`."""

    def __init__(self, terms: Iterable[tuple[str, str]]) -> None:
        pairs = sorted({(source, target) for source, target in terms})
        self.digest = hashlib.sha256(json.dumps(pairs).encode()).hexdigest()
        # By their words and each beginning of those, so that the time of a search does not depend on their number.
        self._terms: dict[str, list[Term]] = {}
        for source, target in pairs:
            for beginning in accumulate(_keys(source), "{} {}".format):
                self._terms.setdefault(beginning, [])
            self._terms.setdefault(" ".join(_keys(source)), []).append(Term(source, target))

    def find(self, text: str, *, plurals: bool = True) -> Iterator[tuple[range, Term]]:
        """From left to right, the longest term at each place. `plurals` admits English plural endings."""
        keys = _keys(text)
        words: list[regex.Match[str]] = []  # few texts hold a term, so offsets are looked up only then
        free = 0
        for first, key in enumerate(keys):
            if first < free or not (key in self._terms or (plurals and key[-1] == "s")):
                continue
            for last, terms in reversed([path for path in self._paths(keys, first, plurals) if path[1]]):
                words = words or list(_WORD.finditer(text))
                start, end = words[first].start(), words[last].end()
                if fitting := [term for term in terms if _case_fits(term.source, text[start:end])]:
                    yield range(start, end), max(fitting, key=lambda term: sum(map(str.isupper, term.source)))
                    free = last + 1
                    break

    def _paths(self, keys: list[str], first: int, plurals: bool) -> Iterator[tuple[int, list[Term]]]:
        """The terms that the words from `first` on lead to, with the index of their last word, the best last."""
        before = ""
        for index in range(first, len(keys)):
            if plurals and keys[index].endswith("s") and keys[index] not in _NOT_PLURALS:
                yield from ((index, self._terms.get(before + key, [])) for key in _singulars(keys[index]))
            if (words := before + keys[index]) not in self._terms:
                return
            yield index, self._terms[words]
            before = words + " "


def _keys(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text.lower())
    return [normalize("NFC", word).casefold() for word in _WORD.findall(text.replace("’", "'"))]


def _singulars(word: str) -> Iterator[str]:
    for plural, singular in _PLURALS:
        stem = word.removesuffix(plural)
        if stem != word and len(stem + singular) > 1 and (plural != "es" or stem.endswith(_TAKES_ES)):
            yield stem + singular


def _case_fits(source: str, found: str) -> bool:
    # Lists of terms are often typed in title case, and a phrase of several words is seldom something else.
    if " " in source and (source[1:].islower() or source.istitle()):
        return True
    letters = zip(*("".join(normalize("NFC", each).split()) for each in (source, found)), strict=False)
    return not any(wanted.isupper() and seen.islower() for wanted, seen in letters)
