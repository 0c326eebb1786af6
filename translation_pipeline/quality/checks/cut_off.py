"""A reply that stops before its end, whether or not the server says so."""

import re
from math import sqrt

import regex

from translation_pipeline.finding import Check, Finding, Severity
from translation_pipeline.quality.pair import Pair, Side
from translation_pipeline.text.function_words import FUNCTION_WORDS

CHECK = Check("cut_off", "The translation ends too early.")
_CLOSERS = " \"'”“’‘»«›‹」』）)]】*_\u00a0\u202f\u200f"
_FULL_STOP = regex.compile(r"[\p{Sentence_Terminal}…;；:：។།\u037e]")
_PAUSES = ",、，،(（「『„"
_BRACKETS = {"「": "」", "『": "』", "（": "）", "(": ")", "„": "“"}
# A Japanese or Korean predicate, a sentence-final particle, or a symbol such as an emoji in place of a full stop.
_FINAL_FORM = re.compile(
    r"(?:です|ます|ません|ください|である|[ぁ-ん][たる]|[なたし]い|[ろょよ]う|だ|[だたるいすうんてかよ][よねなわぞぜか]"
    r"|けど|から|のか|ので|のに|じゃん|かも|っけ|笑|니다"
    r"|[^\w\s,、，،(（「『„・'’%$€£/-])$"
)
_HANGING_PARTICLE = re.compile(r"[^ぁ-ん][をがのにはやと]$|[っッ]$")
_HIRAGANA = re.compile("[ぁ-ん]")
_HEADLINE_PARTICLES = ("を", "に", "は")  # a Japanese headline omits the verb after these
# Words that cannot end a sentence or a heading.
_LEADING_WORDS = {
    "en": "the a an and or but because whose than",
    "de": "der die den dem des eine einer einen einem eines und oder dass weil von vom für im zum zur am beim",
    "fr": "le la les des du une et ou que dans pour au aux",
    "es": "el la los las del una y que por para con",
}


def check(pair: Pair) -> Finding | None:
    if not pair.hypothesis.finished:
        return CHECK.finding("the server stopped the reply before its end", Severity.FAIL)
    source, reply = pair.source, pair.reply
    if not reply.prose or not source.prose:
        return None
    if _ends_sentence(reply):
        is_trailing_off = reply.prose.endswith(("...", "…")) and "..." not in source.prose and "…" not in source.prose
        is_cut = is_trailing_off and pair.ratio < 0.8
    elif _ends_sentence(source) and reply.has_stops and not source.prose.endswith(("...", "…")):
        # A whole translation may omit the stop, and a short one or a quotation often does.
        leads_on = source.prose[-1] in ":：;" or source.text[-1] != source.prose[-1]
        is_lenient = source.size < 10 or leads_on or reply.text[-1] in _CLOSERS or reply.text[-1] != reply.prose[-1]
        is_cut = pair.ratio < (0.62 if is_lenient else _least_without_stop(pair)) or (not is_lenient and _hangs(pair))
    elif _is_unfinished(source) or source.text.rpartition(" ")[2] in FUNCTION_WORDS or len(source.sentences) > 1:
        # The source may stop in mid-sentence itself, as a question's stem does.
        is_cut = source.size >= 30 and pair.ratio < (0.65 if pair.added_sentences < 0 else 0.5)
    else:
        # A heading has no stop to lose, so its length and its last word must tell.
        may_hang = pair.ratio < (0.7 if reply.text.endswith(_HEADLINE_PARTICLES) else 0.9)
        is_cut = source.size >= 30 and (pair.ratio < _least_for_heading(pair) or (may_hang and _hangs(pair)))
    return CHECK.doubt("the reply stops in mid-sentence") if is_cut else None


def _least_without_stop(pair: Pair) -> float:
    # Short casual Japanese is compact, and often ends with a particle or a noun and no full stop.
    is_casual = pair.reply.script == "Jpan" and pair.source.size < 90 and "。" not in pair.reply.text
    if _is_final(pair.reply):
        return 0.6 if is_casual else 0.75
    return 1.1 if pair.is_measured and not is_casual else 0.85


def _least_for_heading(pair: Pair) -> float:
    words = pair.source.latin_words
    is_headline = pair.reply.is_dense and sum(map(str.istitle, words)) > 0.7 * len(words)
    is_label = pair.source.size < (70 if words[:1] in (["The"], ["A"], ["An"]) else 40) and not is_headline
    if is_label and pair.reply.is_dense and not _HIRAGANA.match(pair.reply.text[-1]):
        return 0.0  # a noun phrase loses its articles and prepositions: "The yearly rate of interest" is 年利
    if _is_final(pair.reply):
        return 0.4
    if not pair.is_measured or (pair.source.size < 90 and is_headline):
        return 0.5
    return min(0.65, 0.75 - 1.5 / sqrt(pair.source.size + 1))


def _is_final(side: Side) -> bool:
    return bool(_FINAL_FORM.search(side.text[-5:]))


def _ends_sentence(side: Side) -> bool:
    return bool(_FULL_STOP.match(side.prose.rstrip(_CLOSERS)[-1:]))


def _hangs(pair: Pair) -> bool:
    reply = pair.reply.text
    opens_bracket = any(reply.count(opening) > reply.count(closing) for opening, closing in _BRACKETS.items())
    return _is_unfinished(pair.reply) or (opens_bracket and pair.ratio < 0.8)


def _is_unfinished(side: Side) -> bool:
    text = side.text
    if text[-1] in _PAUSES:
        return True
    if side.language == "ja":
        return bool(_HANGING_PARTICLE.search(text[-2:]))
    return text.rpartition(" ")[2] in _LEADING_WORDS.get(side.language, "").split()
