"""A reply far longer or shorter than translations between these languages are, or one that lacks a sentence."""

from functools import cache
from math import inf, log, sqrt

from translation_pipeline.finding import Check, Finding, Severity
from translation_pipeline.quality.pair import Pair
from translation_pipeline.text import ends_sentence

CHECK = Check("length", "The translation is much shorter or longer than expected.")
# How many source and reply sentences may correspond, and the cost of each as a negative log probability.
_GROUPS = {(1, 1): 0.0, (2, 1): 2.5, (1, 2): 2.5, (3, 1): 5.0, (1, 3): 5.0, (2, 2): 5.0}
_MOST_ALIGNED = 40
# A terse translator is terse in every sentence. Each usual ratio of lengths has its cost.
_PACES = {pace: (log(pace / 0.95) / 0.1) ** 2 / 2 for pace in (0.75, 0.85, 0.95, 1.05)}


def check(pair: Pair) -> Finding | None:
    ours, theirs = (side.prose.replace("；", ";").rstrip(";").count(";") + 1 for side in (pair.source, pair.reply))
    if 2 < theirs < ours and pair.added_sentences <= 0:  # with fewer, it may have other marks for some of them
        return CHECK.doubt(f"{ours} items between semicolons became {theirs}")
    growth = pair.reply.size - pair.source.size
    if -10 <= growth <= 30:
        return None
    distance = abs(log(pair.ratio)) - (0.0 if pair.is_measured else 0.15)
    # Short texts vary most: "FAQ" is "Häufig gestellte Fragen".
    chance = 1 / sqrt(pair.source.size + 1)
    if growth < 0:
        if growth < -14 and distance > 0.3 + 2.9 * chance + _terseness(pair):
            return CHECK.doubt(f"the reply has {pair.ratio:.0%} of the usual length")
        if distance > 0.04 + chance and pair.added_sentences <= 0 and _lacks_sentence(pair):
            return CHECK.doubt(f"a sentence seems to be missing, at {pair.ratio:.0%} of the usual length")
    elif distance > 0.35 + 3.2 * chance:
        # No translation is three times as long, so the rest is the model's own.
        severity = Severity.FLAG if pair.ratio > 3 and growth > 100 else Severity.DOUBT
        return CHECK.finding(f"the reply has {pair.ratio:.1f} times the usual length", severity)
    elif distance > 0.25 + 2.4 * chance and pair.added_sentences > 0:
        return CHECK.doubt(f"a sentence seems to be added, at {pair.ratio:.1f} times the usual length")
    return None


def _terseness(pair: Pair) -> float:
    """How much shorter a label or a short statement may be in a dense script, which needs few of its small words."""
    source = pair.source
    is_short_statement = source.size <= 90 and len(source.sentences) == 1 and "?" not in source.prose
    if source.is_dense or not (pair.reply.is_dense and is_short_statement):
        return 0.0
    return 0.25 if ends_sentence(source.prose) or source.size > 60 else 0.6


def _lacks_sentence(pair: Pair) -> bool:
    """Whether an omission explains the sentences' lengths better than merging does (Gale-Church alignment)."""
    if len(pair.source.sentences) == 1 or not (pair.source.has_stops and pair.reply.has_stops):
        return False
    source, reply = ([side.size_of(one) for one in side.sentences] for side in (pair.source, pair.reply))
    if len(source) > _MOST_ALIGNED:  # the alignment takes quadratic time
        return len(reply) < len(source) and pair.ratio < 0.85

    @cache
    def cost(done: int, written: int, omit: bool, pace: float) -> float:
        if (done, written) == (len(source), len(reply)):
            return inf if omit else 0.0
        options = [cost(done + 1, written, False, pace)] if omit and done < len(source) else []
        for (taken, given), penalty in _GROUPS.items():
            if done + taken <= len(source) and written + given <= len(reply):
                mismatch = _mismatch(sum(source[done : done + taken]), sum(reply[written : written + given]), pace)
                options.append(penalty + mismatch + cost(done + taken, written + given, omit, pace))
        return min(options, default=inf)

    # More evidence is needed where more sentences could be the omitted one, or where the counts are equal.
    margin = 2 * log(len(source)) + (1.0 if len(reply) < len(source) else 4.0)
    merged = min(own + cost(0, 0, False, pace) for pace, own in _PACES.items())
    return merged >= margin and any(own + cost(0, 0, True, pace) + margin <= merged for pace, own in _PACES.items())


def _mismatch(source: float, reply: float, pace: float) -> float:
    return log((reply + 1) / (source + 1) / pace) ** 2 / (2 * (0.12**2 + 1 / (source + 1)))
