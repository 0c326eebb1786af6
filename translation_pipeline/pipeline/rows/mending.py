"""Decides how much of an existing translation stays, and puts a model's replies in the place of the rest.

A finding may be a local error, or the only sign that a paragraph or the whole row stands in the wrong place. So the
reply for a doubted unit is also a witness: what else the row has stays unasked only if the old unit says the same.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from translation_pipeline import quality
from translation_pipeline.errors import TextError
from translation_pipeline.memory import Candidate
from translation_pipeline.pipeline.rows.row import Row, Text
from translation_pipeline.pipeline.rows.select import select
from translation_pipeline.quality import Finding
from translation_pipeline.text import Likeness, Segment, likeness

MISPLACED = "misplaced"  # the reason for mending a text that has no finding of its own
_UNEVEN = "its blocks do not pair up with the source's"
_UNPROVEN = "nothing shows that the rest of the translation belongs to this text"
_FOREIGN = "the translation seems to belong to another text"
# In shared signs of content. "The answer is 7" fits any row, so agreeing with it proves nothing.
_FOR_A_TEXT, _FOR_A_ROW = 4, 8
_FOR_A_COPY = 3  # how much more a word of the source itself counts
_TELLING = 8  # signs; two shorter texts may differ in every word and mean the same
_NEAR, _BETTER = 4, 1.2  # units on each side that may be a better partner, and by what factor
_Near = tuple[list[tuple[str, str]], list[tuple[str, str]]]  # units before a text and after it: old, and new


class Splice(NamedTuple):
    text: str
    selected: list[Candidate]  # of which it is made
    causes: list[Finding]  # that it is rid of
    findings: list[Finding]


class _Verdict(NamedTuple):
    distrust: str = ""
    evidence: int = 0  # that the row's other texts belong to it; below 0 if they seem not to


def is_questioned(row: Row, is_joined_by_order: bool) -> bool:
    """Whether anything suggests that the row's existing texts may not be its own."""
    if not any(text.existing for text in row.texts):
        return False
    return (
        any(text.existing and old_findings(text) for text in row.texts)
        or any(cell.misfit for cell in row.source.cells.values())
        or (is_joined_by_order and any(text.lacks_existing for text in row.texts))
    )


def weighed(row: Row) -> Row:
    """A questioned row, with `distrust` on each text that the replies so far give no reason to keep."""
    verdicts = {
        at: _of_faulty(text, _near(row, at))
        for at, text in enumerate(row.texts)
        if text.existing and old_findings(text)
    }
    distrust = {at: verdict.distrust for at, verdict in verdicts.items() if verdict}
    evidence = [verdict.evidence for verdict in verdicts.values() if verdict]
    total = -_FOR_A_TEXT if min(evidence, default=0) < 0 else sum(evidence)
    if total < 0 or (total < _FOR_A_ROW and len(evidence) == len(verdicts)):
        for at, text in enumerate(row.texts):
            if not text.existing or distrust.get(at) or (at in verdicts and total >= 0):
                continue
            if not _is_confirmed(text, _near(row, at), _FOR_A_ROW - total, is_suspect=total < 0):
                distrust[at] = _FOREIGN if total < 0 else _UNPROVEN
    return row._replace(texts=tuple(text._replace(distrust=distrust.get(at, "")) for at, text in enumerate(row.texts)))


def old_findings(text: Text) -> list[Finding]:
    """What still stands against the existing translation."""
    return [one for _, unit in text.units() for one in unit.findings if one.severity] + between_units(text)


def between_units(text: Text) -> list[Finding]:
    return list(text.existing.findings) if text.existing else []


def spliced(text: Text) -> Splice | None:
    """The existing translation with each unit that a stage has done better. None if they do not fit into it."""
    assert text.existing
    alignment, translations = text.existing, [one.text for one in text.document.segments]
    selected, replaced, causes = list[Candidate](), list[int](), list[Finding]()
    for number, (segments, unit) in enumerate(text.units()):
        parts = _replies(text, segments) if unit.faults else None
        if parts is None or select([_joined(parts, unit.source), unit]) is unit or unit.text is None:
            selected.append(unit)
            continue
        replaced.append(number)
        selected += parts
        causes += unit.findings
        for index, part in zip(segments, parts, strict=True):
            translations[index] = part.text or translations[index]
    findings = [finding for one in selected for finding in one.findings]
    if not (causes := causes + between_units(text)):
        return Splice(alignment.translation, selected, [], findings)
    assembled = text.document.assemble(translations)
    try:
        final = alignment.mended(assembled.text, replaced)
        if final is None or final == alignment.translation:
            return None
        again = quality.review_whole(text.source.value, final, text.document.options)
    except TextError:
        return None
    findings += assembled.findings if replaced else ()
    return Splice(final, selected, causes, findings) if _checks(again) <= _checks(findings) else None


def _of_faulty(text: Text, near: _Near) -> _Verdict | None:
    """None while the replies for its doubted units are awaited."""
    assert text.existing
    if not text.existing.is_even:
        whole = _of_whole(text)
        is_own = text.existing.surplus <= 0 and not text.existing.disorder and (whole is None or whole.is_alike)
        # Until its replies are in, it casts no doubt on the other texts.
        return _Verdict(_UNEVEN, (whole.shared if whole else _FOR_A_ROW) if is_own else -1)
    if (doubted := _compared(text, near, only_doubted=True)) is None:
        return None
    if any(map(_contradicts, doubted)):
        return _Verdict(_FOREIGN, -1)
    # Alike but not close, they may be neighbours on one subject, which also share their names.
    is_plain = all(map(_may_be_close, doubted)) and not text.existing.disorder
    evidence = sum(one.shared for one in doubted if one.is_close) + sum(_anchors(text)) if is_plain else 0
    evidence += _FOR_A_ROW * text.existing.has_slip_between_units
    if evidence < _FOR_A_TEXT and not _is_confirmed(text, near, _FOR_A_TEXT):
        return _Verdict(_UNPROVEN)
    return _Verdict("" if spliced(text) else _UNEVEN, evidence)


def _anchors(text: Text) -> Iterator[int]:
    """The numbers, names and code that the units without a finding share with their sources."""
    return (likeness(unit.source.text, unit.text or "").shared for _, unit in text.units() if not unit.faults)


def _is_confirmed(text: Text, near: _Near, needed: int, is_suspect: bool = False) -> bool:
    """By replies for all of it. A text without prose has nothing to confirm."""
    if not text.document.segments:
        return True
    units, whole = _compared(text, near, better=1 if is_suspect else _BETTER), _of_whole(text)
    if not (units and whole and whole.is_close and whole.shared >= needed):
        return False
    return all(map(_may_be_close, units)) if is_suspect else not any(map(_contradicts, units))


def _contradicts(one: Likeness) -> bool:
    return not one.is_alike and one.most >= _TELLING


def _may_be_close(one: Likeness) -> bool:
    return one.is_close or one.most < _TELLING


def _near(row: Row, index: int) -> _Near:
    before, after = row.texts[max(index - _NEAR, 0) : index], row.texts[index + 1 : index + 1 + _NEAR]
    sides = [[pair for text in texts for pair in _old_and_new(text)] for texts in (before, after)]
    return sides[0][-_NEAR:], sides[1][:_NEAR]


def _old_and_new(text: Text) -> Iterator[tuple[str, str]]:
    for segments, unit in text.units():
        yield unit.text or "", _joined(_replies(text, segments) or [], unit.source).text or ""


def _compared(text: Text, near: _Near, only_doubted: bool = False, better: float = _BETTER) -> list[Likeness] | None:
    """Each unit with its replies. One that was left untranslated is like its source."""
    pairs, found = [*near[0], *_old_and_new(text), *near[1]], []
    for at, (segments, unit) in enumerate(text.units(), len(near[0])):
        if only_doubted and not unit.faults:
            continue
        if _replies(text, segments) is None:
            return None
        old, new = pairs[at]
        if (own := likeness(old, unit.source.text)).is_close:
            own = own._replace(shared=_FOR_A_COPY * own.shared)
        elif segments:
            own, others = likeness(old, new) if new else Likeness(), pairs[max(at - _NEAR, 0) : at + 1 + _NEAR]
            rivals = (likeness(*pair) for one, other in others for pair in ((one, new), (old, other)))
            if any(one.is_close and one.degree > better * own.degree for one in rivals):
                own = own._replace(degree=0)
        found.append(own)
    return found


def _of_whole(text: Text) -> Likeness | None:
    if (parts := _replies(text, range(len(text.document.segments)))) is None:
        return None
    old = " ".join(unit.text or "" for _, unit in text.units())
    return likeness(old, " ".join(part.text or "" for part in parts))


def _replies(text: Text, segments: Iterable[int]) -> list[Candidate] | None:
    """None unless all have been asked for."""
    bests = [text.best(index) for index in segments]
    known = [best for best in bests if best and not (best.is_pending and best.text is None)]
    return known if len(known) == len(bests) else None


def _joined(parts: list[Candidate], source: Segment) -> Candidate:
    is_whole = all(part.text is not None for part in parts)
    text = " ".join(part.text or "" for part in parts) if is_whole else None
    score = min((part.score or 0 for part in parts), default=None)
    return Candidate(text, tuple(one for part in parts for one in part.findings), "assembly", source, score=score)


def _checks(findings: Iterable[Finding]) -> set[str]:
    return {one.check for one in findings}
