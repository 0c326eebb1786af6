"""Finds a glossary's terms in prose."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import regex

from translation_pipeline.text.segment import Term

# Scripts with no spaces between words, and Hangul, whose particles are written on to the word.
_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}ー"
_WORD = regex.compile(rf"[\w--[{_UNSPACED}]]+|\S", regex.V1)
_PLURALS = (("s", ""), ("es", ""), ("ies", "y"), ("ves", "f"), ("ves", "fe"), ("ices", "ex"), ("ices", "ix"))
_TAKES_ES = ("s", "x", "z", "ch", "sh", "o")


@dataclass(frozen=True, slots=True)
class Occurrence:
    start: int
    end: int
    term: Term


@dataclass(slots=True)
class _Node:
    """A trie of words, so that the time of a search does not depend on the number of terms."""

    following: dict[str, "_Node"] = field(default_factory=dict)
    terms: list[Term] = field(default_factory=list)


class Glossary:
    """A term in lower case matches any case. A capital in a term must be there: `Go` is not `go`, nor `US` `us`."""

    def __init__(self, terms: Sequence[Term]) -> None:
        pairs = sorted({(term.source, term.target) for term in terms})
        self.digest = hashlib.sha256(json.dumps(pairs).encode()).hexdigest()
        self._root = _Node()
        for source, target in pairs:
            node = self._root
            for word in _WORD.findall(source):
                node = node.following.setdefault(_fold(word), _Node())
            node.terms.append(Term(source, target))

    def find(self, text: str, *, plurals: bool = True) -> Iterator[Occurrence]:
        """From left to right, the longest term at each place. `plurals` admits English plural endings."""
        words = list(_WORD.finditer(text))
        keys = [_fold(word[0]) for word in words]
        index = 0
        while index < len(words):
            for last, node in reversed(list(self._paths(keys, index, plurals))):
                start, end = words[index].start(), words[last].end()
                if term := _best(node.terms, text[start:end]):
                    yield Occurrence(start, end, term)
                    index = last
                    break
            index += 1

    def _paths(self, keys: list[str], first: int, plurals: bool) -> Iterator[tuple[int, _Node]]:
        """The nodes that the words from `first` on lead to, the best last."""
        node = self._root
        for index in range(first, len(keys)):
            if plurals and keys[index].endswith("s"):
                yield from ((index, node.following[key]) for key in _singulars(keys[index]) if key in node.following)
            if keys[index] not in node.following:
                return
            node = node.following[keys[index]]
            yield index, node


def _fold(word: str) -> str:
    return "'" if word == "’" else word.casefold()


def _singulars(word: str) -> Iterator[str]:
    for plural, singular in _PLURALS:
        stem = word.removesuffix(plural)
        if stem != word and len(stem + singular) > 1 and stem.endswith(_TAKES_ES) >= (plural == "es"):
            yield stem + singular


def _best(terms: list[Term], found: str) -> Term | None:
    fitting = [term for term in terms if _case_fits(term.source, found)]
    return max(fitting, key=lambda term: sum(map(str.isupper, term.source)), default=None)


def _case_fits(source: str, found: str) -> bool:
    # Lists of terms are often typed in title case, and a phrase of several words is seldom something else.
    if " " in source and source[1:].islower() | source.istitle():
        return True
    letters = zip("".join(source.split()), "".join(found.split()), strict=False)
    return not any(wanted.isupper() and seen.islower() for wanted, seen in letters)
