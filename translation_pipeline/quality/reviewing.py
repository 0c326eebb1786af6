"""Runs the checks on a reply, or on a whole translation that was not made segment by segment."""

from dataclasses import replace
from importlib import import_module

from translation_pipeline.finding import Finding, Severity, muted
from translation_pipeline.quality.checks import length, numbers
from translation_pipeline.quality.comparison import Comparison
from translation_pipeline.quality.pair import Hypothesis, Pair, Side
from translation_pipeline.quality.weighing import weighed
from translation_pipeline.text import SegmentOptions, Unit, align, segment_text

# Raise it with any change to what a check accepts: stored translations are then judged again.
VERSION = 5

_ORDER = """cut_off empty reasoning spans loop echo wrong_language preamble note answer length numbers units formula
    letters tokens structure reading glossary register"""
CHECKS = tuple(import_module(f"translation_pipeline.quality.checks.{name}") for name in _ORDER.split())
# After one of these the reply is no translation, and later checks would only describe noise or quote reasoning.
_FINAL = frozenset({"empty", "reasoning"})


def review(hypothesis: Hypothesis) -> tuple[Finding, ...]:
    """Everything that the checks hold against a reply. Nothing but notes means that it is `ok`."""
    return muted(_findings(Pair(hypothesis)), hypothesis.ignored)


def review_refinement(hypothesis: Hypothesis, draft: str) -> tuple[Finding, ...]:
    """The same, and what the refined text has lost against its draft. With any finding the draft stands."""
    pair = Pair(hypothesis)
    findings = _findings(pair)
    found = {finding.check for finding in findings}
    if found & _FINAL:
        return muted(findings, hypothesis.ignored)
    before, after = Side(draft, hypothesis.target_lang, hypothesis.segment.placeholders), pair.reply
    ratio = (after.size + 1) / (before.size + 1)
    if "length" not in found and not 0.67 < ratio < 1.5 and abs(after.size - before.size) > 25:
        findings.append(length.CHECK.doubt(f"the text has {ratio:.0%} of the draft's length"))
    if "numbers" not in found:
        kept, made = (Comparison(before, other, demands_words=True) for other in (after, pair.source))
        # A number that the draft made up is rightly dropped.
        made_up = {*made.lost, *made.lost_words}
        if lost := numbers.written(one for one in (*kept.lost, *kept.lost_words) if one not in made_up):
            findings.append(numbers.CHECK.doubt(f"lost the draft's {', '.join(lost[:3])}"))
    return muted(findings, hypothesis.ignored)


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


def _findings(pair: Pair) -> list[Finding]:
    findings = []
    for module in CHECKS:
        if finding := module.check(pair):
            findings.append(finding)
            if finding.check in _FINAL:
                break
    return findings
