"""A reply that repeats itself, exactly or with variations, where its source does not."""

import re

from translation_pipeline.quality.passage import Fault, Pair
from translation_pipeline.quality.repetition import Repetition, repetition

_NUMBER = re.compile(r"\d+")
_STUTTER = re.compile(r"([^\W\d]{2,12}[のはをが]、?)\1|([ァ-ヺー]{4,12})[のはをがと]\2")


def check(pair: Pair) -> Fault | None:
    found = repetition(pair.reply.prose, 5 if pair.reply.is_dense else 10)
    if found.copies < 3 and found.share < 0.25:
        return _stutter(pair)
    excess = found.share - repetition(pair.source.prose).share
    is_exact = found.copies >= 3 and _is_new_run(found, pair)
    # Some languages repeat what others leave out, so a modest share counts only in a reply that has grown.
    has_grown = excess > 0.22 and pair.ratio > 1.35 and (excess * pair.reply.size > 30 or pair.ratio > 1.8)
    is_varied = found.share * pair.reply.size > 12 and (has_grown or (excess > 0.42 and excess * pair.reply.size > 30))
    outgrew_source = found.share > 0.6 and pair.ratio > 3 and pair.reply.size > 100
    if not (is_exact or is_varied or outgrew_source):
        return _stutter(pair)
    is_runaway = outgrew_source or (is_exact and found.copies >= 8 and excess > 0.25)
    return Fault(
        f"a phrase comes {found.copies} times in a row" if is_exact else "the reply repeats itself", is_runaway
    )


def _stutter(pair: Pair) -> Fault | None:
    """A Japanese word twice, with only a particle between, where the source says no word twice."""
    if pair.reply.script != "Jpan" or pair.source.script != "Latn" or not _STUTTER.search(pair.reply.prose):
        return None
    words = [word.lower()[:5] for word in pair.source.latin_words if len(word) > 3]
    return Fault("a phrase comes twice in a row") if len(set(words)) == len(words) else None


def _is_new_run(found: Repetition, pair: Pair) -> bool:
    source, reply = pair.source, pair.reply
    if "0" in found.phrase and len(_NUMBER.findall(reply.prose)) < len(_NUMBER.findall(source.prose)) + 2:
        return False  # a list of the source's numbers, each with its unit
    if not any(map(str.isalnum, found.phrase)):
        is_between_spans = found.copies <= len(pair.candidate.segment.placeholders)
        is_long = found.copies >= 10 and (found.copies >= 60 or not found.phrase.isspace())
        return is_long and not is_between_spans and found.copies > 2 * repetition(source.prose, 4).copies
    if found.copies <= len(pair.candidate.segment.placeholders) and " " in found.phrase and len(found.phrase) < 8:
        return False  # "[1]と[2]と[3]と[4]"
    letters = "".join(filter(str.isalnum, source.prose)).lower()
    in_source = repetition(letters, 2 if source.is_dense else 4).copies
    return in_source == 1 or found.copies > 2 * in_source
