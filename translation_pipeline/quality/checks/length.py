"""A reply far longer or shorter than translations between these languages are, or one that lacks a sentence."""

from math import log, sqrt

from translation_pipeline.quality.finding import Finding
from translation_pipeline.quality.pair import Pair


def check(pair: Pair) -> Finding | None:
    growth = pair.reply.size - pair.source.size
    if -14 <= growth <= 30:
        return None
    distance = abs(log(pair.ratio)) - (0.0 if pair.is_measured else 0.15)
    # Short texts vary most: "FAQ" is "Häufig gestellte Fragen".
    chance = 1 / sqrt(pair.source.size + 1)
    if growth < 0:
        if distance > 0.3 + 2.9 * chance:
            return Finding("length", f"the reply has {pair.ratio:.0%} of the usual length")
        if distance > 0.04 + 2.2 * chance and _added_sentences(pair) < 0:
            return Finding("length", f"a sentence seems to be missing, at {pair.ratio:.0%} of the usual length")
    elif distance > 0.35 + 3.2 * chance:
        return Finding("length", f"the reply has {pair.ratio:.1f} times the usual length")
    elif distance > 0.25 + 2.4 * chance and _added_sentences(pair) > 0:
        return Finding("length", f"a sentence seems to be added, at {pair.ratio:.1f} times the usual length")
    return None


def _added_sentences(pair: Pair) -> int:
    return pair.reply.sentences - pair.source.sentences if pair.source.has_stops and pair.reply.has_stops else 0
