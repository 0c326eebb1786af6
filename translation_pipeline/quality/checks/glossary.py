"""A glossary term whose translation is not in the reply."""

import re
import unicodedata

from translation_pipeline.finding import Check, Finding
from translation_pipeline.quality.pair import Pair, Side
from translation_pipeline.text import Term

CHECK = Check("glossary", "A term of the glossary is not used.")
_ACCENTS = re.compile("[\u0300-\u036f]")
_GAPS = re.compile(r"[\s・·-]+")
# The ending of a Japanese or Korean verb or adjective, which the sentence decides.
_CONJUGATION = re.compile("(?<=[^ぁ-ん])(?:する|な)$|(?<=[一-鿿])([ぁ-ん]*)[うくぐすつぬぶむるい]$|(?<=..)하다$")


def check(pair: Pair) -> Finding | None:
    missed = [term for term in pair.hypothesis.segment.terms if not _is_used(term, pair.reply)]
    if not missed:
        return None
    return CHECK.finding("not used: " + ", ".join(f"{term.source} → {term.target}" for term in missed[:3]))


def _is_used(term: Term, reply: Side) -> bool:
    if term.target == term.source:
        # Kept as it is: "Go" is not found in "Google", though a suffix such as a genitive may follow.
        return bool(re.search(rf"(?<![A-Za-z]){re.escape(term.target)}(?![A-Za-z]{{3}})", reply.text, re.IGNORECASE))
    if term.target in reply.text:
        return True
    text, target = _fold(reply.text), _fold(term.target)
    if reply.is_dense:
        return _GAPS.sub("", _CONJUGATION.sub(r"\1", target)) in _GAPS.sub("", text)
    stems = (word[: max(4, len(word) - 2)] for word in _GAPS.split(target))
    return all(stem in text for stem in stems)


def _fold(text: str) -> str:
    """Without case, width or accents, since an inflection may add an umlaut."""
    return unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFKD", text))).casefold()
