"""Runs the checks."""

from translation_pipeline.finding import Finding, muted
from translation_pipeline.quality.checks import (
    answer,
    cut_off,
    echo,
    empty,
    formula,
    glossary,
    length,
    letters,
    loop,
    note,
    numbers,
    preamble,
    reading,
    reasoning,
    register,
    spans,
    structure,
    tokens,
    units,
    wrong_language,
)
from translation_pipeline.quality.comparison import Comparison
from translation_pipeline.quality.pair import Hypothesis, Pair, Side

# Raise it with any change to what a check accepts: stored translations are then judged again.
VERSION = 5

CHECKS = (
    cut_off,
    empty,
    reasoning,
    spans,
    loop,
    echo,
    wrong_language,
    preamble,
    note,
    answer,
    length,
    numbers,
    units,
    formula,
    letters,
    tokens,
    structure,
    reading,
    glossary,
    register,
)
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
        kept, made = Comparison(before, after), Comparison(before, pair.source)
        # A number that the draft made up is rightly dropped.
        made_up = {*made.lost, *made.lost_words}
        if lost := numbers.written(one for one in (*kept.lost, *kept.lost_words) if one not in made_up):
            findings.append(numbers.CHECK.doubt(f"lost the draft's {', '.join(lost[:3])}"))
    return muted(findings, hypothesis.ignored)


def _findings(pair: Pair) -> list[Finding]:
    findings = []
    for module in CHECKS:
        if finding := module.check(pair):
            findings.append(finding)
            if finding.check in _FINAL:
                break
    return findings
