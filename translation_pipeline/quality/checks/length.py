"""A reply far longer or shorter than translations between these languages are, or one that lacks a sentence."""

from math import exp, sqrt

from translation_pipeline.quality.passage import Fault, Pair

# The tolerances were measured on these languages. Others get more room.
_MEASURED = frozenset({"en", "ja", "de"})


def check(pair: Pair) -> Fault | None:
    source, reply = pair.source, pair.reply
    if 0.85 < pair.ratio < 1.25:
        return None
    room = 0.0 if {source.language, reply.language} <= _MEASURED else 0.15
    # Short texts vary most: "FAQ" is "Häufig gestellte Fragen".
    chance = 1 / sqrt(source.size + 1)
    if pair.ratio < 1:
        if pair.ratio < exp(-0.3 - room - 2.9 * chance) and source.size - reply.size > 14:
            return Fault(f"the reply has {pair.ratio:.0%} of the usual length")
        if (
            pair.ratio < exp(-0.12 - room - 2.2 * chance)
            and _counts_sentences(pair)
            and reply.sentences < source.sentences
        ):
            return Fault(f"a sentence seems to be missing, at {pair.ratio:.0%} of the usual length")
    elif reply.size - source.size > 30:
        if pair.ratio > exp(0.35 + room + 3.2 * chance):
            return Fault(f"the reply has {pair.ratio:.1f} times the usual length")
        if (
            pair.ratio > exp(0.25 + room + 2.4 * chance)
            and _counts_sentences(pair)
            and reply.sentences > source.sentences
        ):
            return Fault(f"a sentence seems to be added, at {pair.ratio:.1f} times the usual length")
    return None


def _counts_sentences(pair: Pair) -> bool:
    return not {pair.source.script, pair.reply.script} & {"Thai", "Laoo", "Tibt"}
