"""Selects among one text's candidates, and assembles its translation."""

from collections.abc import Sequence
from typing import NamedTuple

from translation_pipeline.pipeline.rows.row import Text
from translation_pipeline.pipeline.rows.select import Candidate, select
from translation_pipeline.quality import Finding, Severity
from translation_pipeline.text import Assembled, Segment

MENDED = "mended"


class TranslatedText(NamedTuple):
    final: str | None  # None if it failed
    draft: str | None = None  # the first stage's
    findings: tuple[Finding, ...] = ()
    selected: Sequence[Candidate] = ()  # of which it is made
    reverted: frozenset[str] = frozenset()  # the sources whose refinement lost
    arguments: tuple[tuple[str, str], ...] = ()  # of tool calls, that it quotes, each with its translation

    @property
    def pairs(self) -> list[tuple[str, str]]:
        return [(one.source.text, one.text or "") for one in self.selected]


def translated(text: Text) -> TranslatedText:
    made = made_by_others(text)
    if not text.correction:
        return made
    best = select([Candidate("assembly", text.correction.source, made.final, made.findings), text.correction])
    return TranslatedText(best.text, made.draft, best.findings, arguments=_arguments(text))


def made_by_others(text: Text) -> TranslatedText:
    """As it is without a correction."""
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
        notes.append(_reverted(*_as_findings(final)[:1]))
        final, selected, reverted = draft, first, reverted | {text.source.value}
    findings = (*notes, *_as_findings(final), *(finding for one in selected for finding in one.findings))
    return TranslatedText(
        final.text, draft.text if draft else None, findings, selected, frozenset(reverted), final.arguments
    )


def _mended(text: Text) -> TranslatedText:
    """The existing translation. Where a stage has a better one for a unit, that takes its place."""
    assert text.existing
    alignment, units = text.existing, list(text.units())
    between = tuple(Finding(one.check, one.detail) for one in alignment.findings)
    own = [unit for _, unit in units]
    kept = TranslatedText(
        alignment.translation, alignment.translation, (*(f for one in own for f in one.findings), *between), own
    )
    if not text.may_be_mended or not (between or any(unit.faults for unit in own)):
        return kept
    selected, replaced, translations = list[Candidate](), [], [one.text for one in text.document.segments]
    for number, (segments, unit) in enumerate(units):
        parts = [part for index in segments if (part := text.best(index))]
        if unit.faults and len(parts) == len(segments) and select([_joined(parts, unit.source), unit]) is not unit:
            replaced.append(number)
            for index, part in zip(segments, parts, strict=True):
                translations[index] = part.text or translations[index]
        selected += parts if number in replaced[-1:] else [unit]
    if any(one.text is None for one in selected):
        return kept
    assembled = text.document.assemble(translations)
    if (final := alignment.mended(assembled.text, replaced)) in (None, alignment.translation):
        return kept
    causes = dict.fromkeys(one.check for one in (*(f for number in replaced for f in own[number].findings), *between))
    findings = [finding for one in selected for finding in one.findings] + _as_findings(assembled) * bool(replaced)
    notes = [Finding(MENDED, cause, Severity.NOTE) for cause in causes]
    return TranslatedText(final, final, (*notes, *findings), selected)


def _joined(parts: list[Candidate], source: Segment) -> Candidate:
    is_whole = all(part.text is not None for part in parts)
    text = " ".join(part.text or "" for part in parts) if is_whole else None
    score = min((part.score or 0 for part in parts), default=None)
    return Candidate("assembly", source, text, tuple(one for part in parts for one in part.findings), score)


def _arguments(text: Text) -> tuple[tuple[str, str], ...]:
    """Of a corrected text, whose own segments may have no translation."""
    if not text.document.options.arguments:
        return ()
    bests = ((segment, text.best(index)) for index, segment in enumerate(text.document.segments))
    found = text.document.assemble([(best and best.text) or segment.text for segment, best in bests]).arguments
    return tuple(pair for pair in found if text.correction and pair[1] in (text.correction.text or ""))


def _assembled(text: Text, candidates: list[Candidate]) -> Assembled | None:
    translations = [one.text for one in candidates if one.text is not None]
    return text.document.assemble(translations) if len(translations) == len(candidates) else None


def _as_findings(assembled: Assembled) -> list[Finding]:
    return [Finding(one.check, one.detail) for one in assembled.findings]


def _reverted(*findings: Finding) -> Finding:
    return Finding("reverted", f"the draft stands ({'; '.join(map(str, findings))})", Severity.NOTE)
