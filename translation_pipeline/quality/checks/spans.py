"""Placeholders that were lost, doubled or invented."""

from collections import Counter

from translation_pipeline.finding import Check, Finding, Severity
from translation_pipeline.quality.pair import Pair

CHECK = Check("spans", "Code, a link or another protected part was lost or added.")


def check(pair: Pair) -> Finding | None:
    placeholders, pattern = pair.hypothesis.segment.placeholders, pair.any_placeholder
    if not placeholders and not pattern.search(pair.reply.text):
        return None
    counts = {placeholder: pair.reply.text.count(placeholder) for placeholder in placeholders}
    invented = []
    if strays := [int(number) for number in pattern.findall(pair.reply.prose)]:
        # The source may have a literal "[3]". A respelled placeholder is reported once, as lost.
        known = Counter(int(number) for number in pattern.findall(pair.source.text))
        known -= Counter(int(number) for mark in placeholders if counts[mark] for number in pattern.findall(mark))
        invented = [pair.hypothesis.placeholder.format(number) for number in Counter(strays) - known]
    faults = {
        "lost": [placeholder for placeholder, count in counts.items() if count == 0],
        "doubled": [placeholder for placeholder, count in counts.items() if count > 1],
        "invented": invented,
    }
    details = [f"{kind} {' '.join(marks[:5])}" for kind, marks in faults.items() if marks]
    return CHECK.finding(", ".join(details), Severity.FAIL) if details else None
