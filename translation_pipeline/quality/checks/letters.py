"""The letter of an answer or an option, changed or lost."""

import re
import unicodedata
from collections import Counter

from translation_pipeline.finding import Check, Finding
from translation_pipeline.quality.pair import Pair

CHECK = Check("letters", "The letter of an answer has changed.")
_OPTIONS = frozenset("ABCDEFGHbcdefgh")
# Not an initial, a part of a word such as Eメール, or the article "A".
_LETTER = re.compile(r"[A-H](?<![A-Za-zÀ-ɏ\d.'’&°-].)(?![A-Za-zÀ-ɏ\d'’&ァ-ヺ-]|\.[A-Z]|(?<=A) \w)|(?<=\()[a-h](?=\))")
_ANSWER = re.compile(r"\b(?i:answer|option|choice)(?: is)?:? \(?([A-H])(?![\w'’-]|(?<=A) (?!is\b|and\b|or\b)\w)")


def check(pair: Pair) -> Finding | None:
    if _OPTIONS.isdisjoint(pair.source.latin_words):
        return None
    source, reply = (unicodedata.normalize("NFKC", side.prose) for side in (pair.source, pair.reply))
    before, after = (Counter(map(str.upper, _LETTER.findall(text))) for text in (source, reply))
    if (lost := before - after) and (added := after - before):
        return CHECK.finding(f"{min(lost)} became {min(added)}", lost=[min(lost)], added=[min(added)])
    for letter in _ANSWER.findall(source):
        if not re.search(f"(?<![A-Za-z]){letter}(?![A-Za-z])", reply):
            return CHECK.finding(f"lost the answer's letter {letter}", lost=[letter])
    return None
