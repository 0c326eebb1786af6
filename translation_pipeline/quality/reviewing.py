"""Runs the checks on a reply, or on a whole translation that was not made segment by segment."""

from collections.abc import Iterator
from dataclasses import replace
from importlib import import_module

from translation_pipeline.finding import Finding, Severity, muted
from translation_pipeline.quality.checks import length, numbers
from translation_pipeline.quality.comparison import Comparison
from translation_pipeline.quality.pair import Hypothesis, Pair, Side
from translation_pipeline.quality.weighing import weighed
from translation_pipeline.text import SegmentOptions, Unit, align, segment_text

# Raise it with any change to what a check accepts: stored translations are then judged again.
VERSION = 6

_ORDER = """cut_off empty reasoning spans loop echo wrong_language preamble note answer length numbers units formula
    letters tokens structure reading glossary register"""
CHECKS = tuple(import_module(f"translation_pipeline.quality.checks.{name}") for name in _ORDER.split())
# After one of these the reply is no translation, and later checks would only describe noise or quote reasoning.
_FINAL = frozenset({"empty", "reasoning"})


def review(hypothesis: Hypothesis, draft: str | None = None) -> tuple[Finding, ...]:
    """Everything that the checks hold against a reply. It must lose nothing of `draft`. Only notes leave it `ok`."""
    pair, found = Pair(hypothesis), dict[str, Finding]()
    for module in CHECKS:
        if finding := module.check(pair):
            found[finding.check] = finding
            if finding.check in _FINAL:
                return muted(found.values(), hypothesis.ignored)
    losses = () if draft is None else _losses(pair, draft)
    return muted([*found.values(), *(one for one in losses if one.check not in found)], hypothesis.ignored)


def _losses(pair: Pair, draft: str) -> Iterator[Finding]:
    before, after = Side(draft, pair.reply.code, pair.hypothesis.segment.placeholders), pair.reply
    if not 0.67 < (ratio := (after.size + 1) / (before.size + 1)) < 1.5 and abs(after.size - before.size) > 25:
        yield length.CHECK.doubt(f"the text has {ratio:.0%} of the draft's length")
    kept, made = (Comparison(before, other, demands_words=True) for other in (after, pair.source))
    made_up = {*made.lost, *made.lost_words}  # by the draft, so it is rightly dropped
    if lost := numbers.written(one for one in (*kept.lost, *kept.lost_words) if one not in made_up):
        yield numbers.CHECK.doubt(f"lost the draft's {', '.join(lost[:3])}")


def review_unit(unit: Unit, options: SegmentOptions) -> tuple[Finding, ...]:
    """No finding makes it unusable, since there may be no other translation."""
    found = list(unit.findings)
    if unit.translation is not None and (unit.segments or unit.translation != unit.source.text):
        hypothesis = Hypothesis(
            unit.source, unit.translation, options.source_lang, options.target_lang, True, options.placeholder
        )
        found += [replace(one, severity=min(one.severity, Severity.FLAG)) for one in review(hypothesis)]
    return tuple(found)


def review_whole(source: str, translation: str, options: SegmentOptions) -> tuple[Finding, ...]:
    """Weighed as those of a row are. Raises TextError for a text past the limits."""
    alignment = align(segment_text(source, options), translation, is_loose=True)
    units = [(unit.source.text, review_unit(unit, options)) for unit in alignment.units]
    return tuple(weighed([*(one for _, own in units for one in own), *alignment.findings], units))
