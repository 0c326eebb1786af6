"""Selects among one text's candidates, and assembles its translation."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from translation_pipeline.memory import Candidate
from translation_pipeline.pipeline.rows.mending import MISPLACED, between_units, old_findings, spliced
from translation_pipeline.pipeline.rows.row import Text
from translation_pipeline.pipeline.rows.select import EXISTING, select
from translation_pipeline.quality import Finding, Severity
from translation_pipeline.text import Assembled, Segment

MENDED = "mended"
_MOST_OBJECTIONS = 2


class TranslatedText(NamedTuple):
    final: str | None  # None if it failed
    draft: str | None = None  # the first stage's
    findings: tuple[Finding, ...] = ()
    selected: Sequence[Candidate] = ()  # of which it is made
    reverted: frozenset[str] = frozenset()  # the sources whose refinement lost
    arguments: tuple[tuple[str, str], ...] = ()  # the links that it quotes, each with its translation

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return [(one.source.text, one.text or "") for one in self.selected]


def translated(text: Text) -> TranslatedText:
    made = made_by_others(text)
    if not text.correction:
        return made
    best = select([Candidate(made.final, made.findings, "assembly", text.correction.source), text.correction])
    return TranslatedText(best.text, made.draft, best.findings, arguments=_arguments(text))


def made_by_others(text: Text) -> TranslatedText:
    """As it is without a correction."""
    made, written = _made(text), text.written
    if not written or made.final is None:
        return made
    is_same = written.is_settled or tuple(one.text for one in made.selected) == written.segments
    return made._replace(
        final=written.final if is_same else made.final,
        draft=written.draft if written.is_settled else written.draft or made.draft,
        arguments=written.arguments or made.arguments,
    )


def _made(text: Text) -> TranslatedText:
    if text.existing:
        return _mended(text)
    if not all(text.slots) or (text.lacks_existing and not text.may_be_mended):
        return TranslatedText(None, findings=(Finding("missing", "there is no translation", Severity.FAIL),))
    selected, first = [select(own) for own in text.slots], [own[0] for own in text.slots]
    notes, reverted = list[Finding](), set()
    for own, best in zip(text.slots, selected, strict=True):
        losers = [one for one in own[1:] if best.text is not None and one.faults and one.text != best.text]
        notes += best.findings if best.text is None else [_reverted(*one.findings) for one in losers]
        reverted |= {best.source.text} if losers else set()
    if (final := _assembled(text, selected)) is None:
        return TranslatedText(None, None, tuple(notes), selected)
    draft = final if first == selected else _assembled(text, first)
    if final.findings and draft and not draft.findings:
        notes.append(_reverted(*final.findings[:1]))
        final, selected, reverted = draft, first, reverted | {text.source.value}
    findings = (*notes, *final.findings, *(finding for one in selected for finding in one.findings))
    return TranslatedText(
        final.text, draft.text if draft else None, findings, selected, frozenset(reverted), final.arguments
    )


def _mended(text: Text) -> TranslatedText:
    """The existing translation, with what the stages have done better, or theirs alone if it is distrusted."""
    assert text.existing
    old, units = text.existing.translation, [unit for _, unit in text.units()]
    findings = [*(one for unit in units for one in unit.findings), *between_units(text)]
    faults = old_findings(text)
    if not (text.may_be_mended and (faults or text.distrust)):
        return TranslatedText(old, old, tuple(findings), units)
    if text.distrust:
        count = len(text.document.segments)
        new = made_by_others(text._replace(existing=None, slots=text.slots[:count]))
        findings.append(distrust := Finding("changed", text.distrust))
        # An equal text is no news, and must not count as the earlier candidate.
        rivals = (
            Candidate(None if new.final == old else old, (*faults, distrust), EXISTING, Segment(old)),
            Candidate(new.final, new.findings, "assembly", Segment(old)),
        )
        if new.final is not None and select(rivals) is rivals[1]:
            notes = _mended_for([one.check for one in faults] or [MISPLACED]) if new.final != old else ()
            return new._replace(findings=(*notes, *new.findings))
    elif (splice := spliced(text)) and splice.causes:
        notes = _mended_for(one.check for one in splice.causes)
        return TranslatedText(splice.text, splice.text, (*notes, *splice.findings), splice.selected)
    replies = [best for index in text.open_segments() if (best := text.best(index))]
    objections = dict.fromkeys(str(one) for reply in replies for one in reply.findings if one.severity)
    why = "; ".join(list(objections)[:_MOST_OBJECTIONS]) or "no reply could take its place"
    note = Finding("reverted", f"the existing translation stands ({why})", Severity.NOTE)
    return TranslatedText(old, old, (*findings, note), units)


def _mended_for(causes: Iterable[str]) -> tuple[Finding, ...]:
    return tuple(Finding(MENDED, cause, Severity.NOTE) for cause in dict.fromkeys(causes))


def _arguments(text: Text) -> tuple[tuple[str, str], ...]:
    """Of a corrected text, whose own segments may have no translation."""
    if not text.document.options.links:
        return tuple(
            one
            for one in (text.written.arguments if text.written else ())
            if text.correction and one[1] in (text.correction.text or "")
        )
    bests = ((segment, text.best(index)) for index, segment in enumerate(text.document.segments))
    found = text.document.assemble([(best and best.text) or segment.text for segment, best in bests]).arguments
    return tuple(pair for pair in found if text.correction and pair[1] in (text.correction.text or ""))


def _assembled(text: Text, candidates: list[Candidate]) -> Assembled | None:
    translations = [one.text for one in candidates if one.text is not None]
    return text.document.assemble(translations) if len(translations) == len(candidates) else None


def _reverted(*findings: Finding) -> Finding:
    return Finding("reverted", f"the draft stands ({'; '.join(map(str, findings))})", Severity.NOTE)
