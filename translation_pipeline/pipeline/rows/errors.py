"""Puts a judge's errors on the segments that they quote, and compares a refinement with what it replaced."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from translation_pipeline.memory import Candidate
from translation_pipeline.pipeline.rows.row import Place, Row
from translation_pipeline.pipeline.rows.texts import made_by_others
from translation_pipeline.prompts.row_parts import RowPart
from translation_pipeline.quality import Finding, Severity
from translation_pipeline.quality.verdict import CHECK, NamedError, Verdict, cost, squeezed

Judged = Sequence[tuple[RowPart, Verdict]]
_COSTS = {"note": 0, "doubt": 0.2, "error": 1}  # of the checks' findings, beside a major error's 0.9
_LEAST_SHARED_CHARS = 4


def selected(row: Row) -> dict[Place, Candidate]:
    """The candidates of which its texts are made, without corrections."""
    chosen = {id(one) for text in row.texts for one in made_by_others(text).selected}
    return {
        (index, slot, at): one
        for index, text in enumerate(row.texts)
        for slot, own in enumerate(text.slots)
        for at, one in enumerate(own)
        if id(one) in chosen
    }


def with_errors(row: Row, judged: Judged) -> Row:
    """An error is also a finding, unless its segment has been refined already."""
    candidates, marked = selected(row), {}
    for place, errors in _by_place(candidates, judged).items():
        one, text = candidates[place], row.texts[place[0]]
        is_open = len(text.slots[place[1]]) == 1 and not (text.written and text.written.is_settled)
        findings = tuple(map(_finding, errors)) if is_open else ()
        marked[place] = one._replace(errors=tuple(errors), findings=(*one.findings, *findings))
    return row.with_candidates(marked)


def without_worse(row: Row, judged: Judged) -> tuple[Row, list[NamedError]]:
    """Takes back each new translation that is worse than the one before it. Also gives the errors that remain."""
    before = selected(row)
    found = _by_place(before, judged)
    worse = {
        place: new._replace(text=None, findings=_as_failures(new, found[place]))
        for place, new in before.items()
        if place in found
        and new.errors is None
        and (old := _replaced(row, place))
        and _is_worse(new, found[place], old)
    }
    errors = [error for _, verdict in judged for error in verdict.errors]
    if not worse:
        return row, errors
    now = selected(row := row.with_candidates(worse))
    # With nothing new left, the first verdict is about these very texts.
    stayed = [place for place in now if place in found] if any(one.errors is None for one in now.values()) else []
    gone = {error for own in found.values() for error in own}.difference(*(found[place] for place in stayed))
    earlier = (error for place in now.keys() - stayed for error in now[place].errors or ())
    return row, [*(error for error in errors if error not in gone), *sorted(set(earlier), key=str)]


def without_findings(row: Row) -> Row:
    """The last verdict weighs the errors by the row. A candidate that has lost keeps them, and so stays behind."""
    return row.with_candidates(
        {
            place: one._replace(findings=tuple(each for each in one.findings if each.check != CHECK))
            for place, one in (selected(row) if is_judged(row) else {}).items()
            if one.errors
        }
    )


def is_judged(row: Row) -> bool:
    return any(one.errors is not None for text in row.texts for own in text.slots for one in own)


def _finding(error: NamedError) -> Finding:
    return Finding(CHECK, str(error), Severity.FLAG if error.severity == "major" else Severity.DOUBT)


def _as_failures(new: Candidate, errors: list[NamedError]) -> tuple[Finding, ...]:
    findings = (*map(_finding, errors), *(one for one in new.findings if one.severity))
    return tuple(replace(one, severity=Severity.FAIL) for one in findings)


def _by_place(candidates: dict[Place, Candidate], judged: Judged) -> dict[Place, list[NamedError]]:
    """For every candidate that was judged."""
    by_source, found = defaultdict[str, list[Place]](list), dict[Place, list[NamedError]]()
    for place, one in candidates.items():
        by_source[one.source.text].append(place)
    for part, verdict in judged:
        sources = dict.fromkeys(source for text in part.texts for source, _ in text.segments)
        own = {place: candidates[place] for source in sources for place in by_source[source]}
        found |= {place: [] for place in own if place not in found}
        for error in verdict.errors:
            for place in _quoted(squeezed(error.quote), own):
                found[place].append(error)
    return found


def _quoted(quote: str, candidates: dict[Place, Candidate]) -> list[Place]:
    """A quote may also run over markup, masked code or the end of a segment."""
    sides = {place: list(_sides(one)) for place, one in candidates.items()}
    exact = [place for place, own in sides.items() if any(quote in side for side in own)]
    return exact or [place for place, own in sides.items() if any(_overlaps(quote, side) for side in own)]


def _sides(one: Candidate) -> Iterator[str]:
    for text in (one.text or "", one.source.text):
        yield from {squeezed(text), squeezed(one.source.readable(text))}


def _overlaps(quote: str, text: str) -> bool:
    shared = SequenceMatcher(None, text, quote, autojunk=False).find_longest_match().size
    return shared >= max(min(len(quote), len(text)) / 3, _LEAST_SHARED_CHARS)


def _replaced(row: Row, place: Place) -> Candidate | None:
    """The one that was judged in its place: a draft, or a unit of the existing translation."""
    text = row.texts[place[0]]
    earlier = [*text.slots[place[1]], *(unit for segments, unit in text.units() if place[1] in segments)]
    return next((one for one in earlier if one.errors is not None), None)


def _is_worse(new: Candidate, errors: list[NamedError], old: Candidate) -> bool:
    """By the judge alone, or by the judge and the checks together."""
    gain = cost(old.errors or ()) - cost(errors)
    before, after = (sum(_COSTS[each.kind] for each in one.findings if each.check != CHECK) for one in (old, new))
    return gain < 0 or gain < after - before
