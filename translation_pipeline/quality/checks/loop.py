"""A reply that repeats itself, exactly or with variations, where its source does not."""

import re
from typing import NamedTuple

from translation_pipeline.finding import Check, Finding, Severity
from translation_pipeline.quality.pair import Pair
from translation_pipeline.text import Kind

CHECK = Check("loop", "The translation repeats itself.")
_NUMBER = re.compile(r"\d+")
# Of the reversed text, where a try that begins at no particle fails at once.
_STUTTER = re.compile(r"(、?[のはをが](?!は)[^\W\d]{2,12})\1|([ァ-ヺー]{4,12})[のはをがと]\2")
_ONE_WORD_THRICE = re.compile(r"([^\W\d]{1,20})(?:\W+\1){2,5}\W*")
_DENSE = re.compile("[\u3040-\u9fff\uac00-\ud7af]")
_DRAWN_OUT = re.compile(r"([^\W\d]{1,2})\1\1|\b(h[aeio])\2|\bl(?:ol|mao)", re.I)  # or laughter
_REACH, _SERVERS_REACH = 1500, 200  # how far ahead a repeat is looked for; vLLM looks at 20 tokens


class Repetition(NamedTuple):
    """The share of a text that comes again, and the phrase with the most copies in a row."""

    share: float
    copies: int
    phrase: str
    is_notable: bool


def check(pair: Pair) -> Finding | None:
    if " " not in pair.source.prose and (thrice := _ONE_WORD_THRICE.fullmatch(pair.reply.prose)):
        is_echoed = repeats_itself(pair.source.prose) or _DRAWN_OUT.search(pair.source.prose)
        return None if is_echoed else CHECK.finding(f"{thrice[1]!r} comes again and again")
    found = _repetition(pair.reply.prose, width := 5 if pair.reply.is_dense else 10)
    if found.is_notable and pair.ratio < 2 and (equations := pair.reply.parts(Kind.MATH)):
        # An equation may repeat itself as much as it likes.
        found = _repetition(re.sub("|".join(map(re.escape, equations)), "", pair.reply.prose), width)
    if not found.is_notable:
        return _stutter(pair)
    excess = found.share - _repetition(pair.source.prose).share
    is_exact = found.copies >= 3 and _is_new_run(found, pair)
    # Some languages repeat what others leave out, so a modest share counts only in a reply that has grown.
    has_grown = excess > 0.22 and pair.ratio > 1.35 and (excess * pair.reply.size > 30 or pair.ratio > 1.8)
    is_varied = found.share * pair.reply.size > 12 and (has_grown or (excess > 0.42 and excess * pair.reply.size > 30))
    outgrew_source = found.share > 0.6 and pair.ratio > 3 and pair.reply.size > 100
    if not (is_exact or is_varied or outgrew_source):
        return _stutter(pair)
    is_runaway = outgrew_source or (is_exact and found.copies >= 8 and excess > 0.25)
    detail = f"a phrase comes {found.copies} times in a row" if is_exact else "the reply repeats itself"
    return CHECK.finding(detail, Severity.FAIL if is_runaway else Severity.FLAG if is_exact else Severity.DOUBT)


def _stutter(pair: Pair) -> Finding | None:
    """A Japanese word twice, with only a particle between, where the source says no word twice."""
    if pair.reply.script != "Jpan" or pair.source.script != "Latn" or not _STUTTER.search(pair.reply.prose[::-1]):
        return None
    words = [word.lower()[:5] for word in pair.source.latin_words if len(word) > 3]
    return CHECK.doubt("a phrase comes twice in a row") if len(set(words)) == len(words) else None


def _is_new_run(found: Repetition, pair: Pair) -> bool:
    source, reply = pair.source, pair.reply
    numbers = max(len(_NUMBER.findall(source.prose)), len(source.quantities))
    if "0" in found.phrase and len(_NUMBER.findall(reply.prose)) < numbers + 2:
        return False  # a list of the source's numbers, each with its unit
    if not any(map(str.isalnum, found.phrase)):
        is_between_spans = found.copies <= len(pair.hypothesis.segment.placeholders)
        is_long = found.copies >= 10 and (found.copies >= 60 or not found.phrase.isspace())
        return is_long and not is_between_spans and found.copies > 2 * _repetition(source.prose, 4).copies
    if found.copies <= len(pair.hypothesis.segment.placeholders) and " " in found.phrase and len(found.phrase) < 8:
        return False  # "[1]と[2]と[3]と[4]"
    if len(found.phrase) <= 2 and found.copies < 20 and _DRAWN_OUT.search(source.prose):
        return False  # "Nooooo!"
    if (found.phrase * (found.copies - 1)).replace(" ", "") in _NUMBER.sub("0", source.prose).replace(" ", ""):
        return False  # copied, as a row of a table is
    letters = "".join(filter(str.isalnum, source.prose)).lower()
    in_source = _repetition(letters, 2 if source.is_dense else 4).copies
    return in_source == 1 or found.copies > 2 * in_source


def repeats_itself(text: str) -> bool:
    """Whether a faithful translation of this source might be taken for a loop."""
    found = _repetition(text.lower(), reach=_SERVERS_REACH)
    return found.copies >= 3 or found.share > 0.3


def _repetition(text: str, width: int | None = None, reach: int = _REACH) -> Repetition:
    """Looks for stretches of `width` characters, by default about two words, that come again. Takes linear time."""
    # Numbers count as equal, which makes "step 1, step 2, step 3" a loop.
    text = _NUMBER.sub("0", text)
    width = width or (5 if _DENSE.search(text) else 10)
    step = (width + 1) // 2
    repeated, copies, phrase, covered = 0, 1, "", 0
    find, starts = text.find, range(0, len(text) - width, step)
    for start, again in [(at, to) for at in starts if (to := find(text[at : at + width], at + 1, at + reach)) > 0]:
        if start < covered:
            continue
        period, end = again - start, start + width
        while end + period < len(text) and text[end] == text[end + period]:
            end += 1
        while start > covered and text[start - 1] == text[start - 1 + period]:
            start -= 1
        repeated, covered = repeated + end - start, end
        # The last copy may lack the comma or space that parts the others.
        in_a_row = 1 + (end - start + min(2, period // 3)) // period
        if in_a_row > copies:
            copies, phrase = in_a_row, text[start : start + period]
    return Repetition(share := repeated / max(len(text), 1), copies, phrase, copies >= 3 or share >= 0.25)
