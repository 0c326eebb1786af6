"""Runs the checks."""

from collections.abc import Callable

from translation_pipeline.quality.candidate import Candidate
from translation_pipeline.quality.checks import (
    answer,
    cut_off,
    echo,
    empty,
    glossary,
    length,
    loop,
    note,
    numbers,
    preamble,
    reasoning,
    spans,
    structure,
    wrong_language,
)
from translation_pipeline.quality.finding import Finding, Severity
from translation_pipeline.quality.passage import Fault, Pair, Passage

# Raise it with any change to what a check accepts: stored translations are then judged again.
VERSION = 1

CHECKS: dict[str, Callable[[Pair], Fault | None]] = {
    "cut_off": cut_off.check,
    "empty": empty.check,
    "reasoning": reasoning.check,
    "spans": spans.check,
    "loop": loop.check,
    "echo": echo.check,
    "wrong_language": wrong_language.check,
    "preamble": preamble.check,
    "note": note.check,
    "answer": answer.check,
    "length": length.check,
    "numbers": numbers.check,
    "structure": structure.check,
    "glossary": glossary.check,
}
# After one of these the reply is no translation, and later checks would only describe noise or quote reasoning.
_FINAL = frozenset({"empty", "reasoning"})


def review(candidate: Candidate) -> tuple[Finding, ...]:
    """Everything that the checks hold against a reply. Nothing means that it is `ok`."""
    return tuple(_findings(Pair(candidate)))


def review_refinement(candidate: Candidate, draft: str) -> tuple[Finding, ...]:
    """The same, and what the refined text has lost against its draft. With any finding the draft stands."""
    pair = Pair(candidate)
    findings = _findings(pair)
    found = {finding.check for finding in findings}
    if found & _FINAL:
        return tuple(findings)
    before, after = Passage(draft, candidate.target_lang, candidate.segment.placeholders), pair.reply
    ratio = (after.size + 1) / (before.size + 1)
    if "length" not in found and not 0.67 < ratio < 1.5 and abs(after.size - before.size) > 25:
        findings.append(Finding("length", f"the text has {ratio:.0%} of the draft's length", Severity.FLAG))
    if "numbers" not in found:
        lost, _ = numbers.differences(before, after, candidate.placeholder)
        # A number that the draft made up is rightly dropped.
        _, made_up = numbers.differences(pair.source, before, candidate.placeholder)
        made_up += numbers.counts_missing(before, pair.source)
        if lost := [number for number in lost + numbers.counts_missing(before, after) if number not in made_up]:
            findings.append(Finding("numbers", f"lost the draft's {', '.join(lost[:3])}", Severity.FLAG))
    return tuple(findings)


def _findings(pair: Pair) -> list[Finding]:
    findings = []
    for name, check in CHECKS.items():
        if fault := check(pair):
            findings.append(Finding(name, fault.detail, Severity.FAIL if fault.unusable else Severity.FLAG))
            if name in _FINAL:
                break
    return findings
