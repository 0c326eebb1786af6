"""Makes candidates of a written translation: for the whole of its own text, or for the segments that another shares."""

import re
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from operator import attrgetter

import regex

from translation_pipeline import quality, text
from translation_pipeline.corpus.output.notes import parts
from translation_pipeline.errors import TextError
from translation_pipeline.memory import Candidate
from translation_pipeline.pipeline.record.donors import Donor
from translation_pipeline.pipeline.rows.row import Text, Written
from translation_pipeline.pipeline.stages import TranslationStage
from translation_pipeline.quality import Finding, Severity
from translation_pipeline.text import ARGUMENT, Document, Segment
from translation_pipeline.text.segment.sentences import sentence_starts

Segments = Sequence[str | None]
Review = Callable[[TranslationStage, Segment, str], tuple[Finding, ...]]  # today's checks, for one text of one row

_WHAT_IS_PROSE = attrgetter("format", "patterns", "translates_comments", "keeps_reasoning")
_ESCAPE = re.compile(r"\\(?=[!-/:-@\[-`{-~])")


def with_whole(own: Text, donor: Donor, translators: Sequence[TranslationStage], review: Review) -> Text | None:
    """None unless the written text still answers this one as a whole."""
    standing, recorded, final, options = donor.standing, donor.text, donor.final, own.document.options
    if final is None or recorded.source != own.source.value or any(one in final for one in standing.rejected):
        return None
    known = donor.row.links(own.quotes)
    arguments = {value: translation for value, translation in known.items() if translation in final}
    if not (standing.has_same_terms(recorded.source) and _has_same_segments(own, donor)):
        return None
    if len(known if donor.is_own else arguments) < len(own.quotes) and not donor.text.existing:
        return None
    written = Written(final, recorded.draft, tuple(arguments.items()), donor.is_settled)
    bare = own._replace(existing=None)
    for document in islice(_documents(own.document, arguments), 3 if donor.is_own else 1 + donor.is_accounted_for):
        finals = _exact(document, final)
        drafts = finals if final == donor.draft else _exact(document, donor.draft)
        drafts = drafts or (finals if written.is_settled else None)
        if finals is not None and drafts is not None:
            found = bare._replace(document=document, written=written._replace(segments=tuple(finals)))
            slots = [
                _slot(review, segment, draft, last, donor, last_only=written.is_settled)
                for segment, draft, last in zip(document.segments, drafts, finals, strict=True)
            ]
            # Of a mended text, a further translator gets only what a model wrote.
            for at, old in enumerate(_found(document, recorded.existing)):
                if old == finals[at] and slots[at]:
                    slots[at] = tuple(slots[at][-1]._replace(origin=stage.name) for stage in translators)
            return found._replace(slots=tuple(slots)) if all(slots) else None
    if len(standing.translators) < len(translators) or not donor.is_accounted_for:
        return None
    # Its segments cannot be told apart, so it is checked and scored like a translation that the user has.
    alignment = text.align(document, final, is_loose=True)
    origin, units = translators[-1].name, []
    for unit in alignment.units:
        findings = _standing(quality.review_unit(unit, options), donor)
        candidate = Candidate(unit.translation, findings, origin, unit.source, is_written=True)
        units.append((candidate if unit.segments else candidate._replace(score=1.0, is_scored=True),))
    return bare._replace(
        document=document,
        slots=(*[()] * len(document.segments), *units),
        existing=alignment,
        written=written._replace(is_settled=True),
        may_be_mended=False,
    )


def with_failure(own: Text, donor: Donor, columns: Collection[str]) -> Text | None:
    """A cell that has had its tries stays failed, with its notes. None if anything about it has changed."""
    if not (donor.standing.has_same_terms(donor.text.source) and _has_same_segments(own, donor)):
        return None
    noted = (parts(note, columns) for note in donor.row.notes)
    findings = tuple(Finding(*one[:2], Severity.FAIL) for one in noted if one[2] in ("", own.source.column))
    slots = (
        tuple(Candidate(None, findings, stage.name, segment, is_written=True) for stage in donor.standing.translators)
        for segment in own.document.segments
    )
    return own._replace(slots=tuple(slots))


def with_segments(
    own: Text, donors: Iterable[Donor], arguments: Mapping[str, str], origin: str, review: Review
) -> Text:
    """Gives each segment the first written translation of an equal one. `origin` is the first translator's name."""
    slots, segments = list(own.slots), own.document.segments
    for at, segment in enumerate(segments):
        if segment.within == ARGUMENT and (known := arguments.get(segment.text)):
            slots[at] = (Candidate(known, (), origin, segment, is_written=True),)
    wanted = set(map(_key, segments))
    for donor in donors if not all(slots) else ():
        links = donor.row.links(own.quotes)
        document = next(iter(_documents(_document_then(own, donor), links)))
        if not any(one.within == ARGUMENT for one in segments) and wanted.isdisjoint(map(_key, document.segments)):
            continue
        sides = {whole: _exact(document, whole) or _found(document, whole) for whole in {donor.draft, donor.final}}
        pairs = zip(sides[donor.draft], sides[donor.final], strict=True)
        by_key = dict(zip(map(_key, document.segments), pairs, strict=True))
        for at, segment in enumerate(segments):
            if not slots[at] and segment.within == ARGUMENT and donor.standing.has_same_terms(segment.text):
                known = links.get(segment.text)
                slots[at] = (Candidate(known, (), origin, segment, is_written=True),) if known else ()
            elif not slots[at] and (texts := by_key.get(_key(segment))):
                slots[at] = _slot(review, segment, texts[0], texts[1], donor)
        if all(slots):
            break
    return own._replace(slots=tuple(slots))


def _slot(
    review: Review, segment: Segment, draft: str | None, final: str | None, donor: Donor, last_only: bool = False
) -> tuple[Candidate, ...]:
    """A refiner's text that equals its draft counts only if that refiner has had its chance at it."""
    first, *later = donor.standing.translators
    texts = [(later[0] if later and final != draft else first, final) if last_only else (first, draft)]
    saw_all = later and later[0].key not in donor.standing.footer.settings and not donor.is_retried
    if later and not last_only and (final != draft or donor.is_settled or saw_all):
        texts.append((later[0], final))
    slot = []
    for stage, translation in texts:
        if translation is None or any(one in translation for one in donor.standing.rejected):
            break
        findings = review(stage, segment, translation)
        if not donor.is_own and {one.check for one in findings if one.severity} - donor.checks:
            break  # it does not suit this row, or it was cut at the wrong place
        findings = _standing(findings, donor) if translation == final or last_only else _usable(findings)
        slot.append(Candidate(translation, findings, stage.name, segment, is_written=True))
    return tuple(slot)


def _standing(findings: Iterable[Finding], donor: Donor) -> tuple[Finding, ...]:
    """Unchanged checks can find something new only because the text is cut differently now."""
    is_checked_anew = not (donor.standing.has_same_checks and donor.standing.has_same_input)
    return _usable(one for one in findings if is_checked_anew or one.check in donor.checks)


def _usable(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    return tuple(replace(one, severity=Severity.FLAG) if one.unusable else one for one in findings)


def _key(segment: Segment) -> tuple[object, ...]:
    return segment.text, segment.placeholders, segment.terms


def _has_same_segments(own: Text, donor: Donor) -> bool:
    then, now = donor.standing.options, own.document.options
    if _WHAT_IS_PROSE(then) == _WHAT_IS_PROSE(now):
        return True
    return list(map(_key, _document_then(own, donor).segments)) == list(map(_key, own.document.segments))


def _document_then(own: Text, donor: Donor) -> Document:
    now = own.document.options
    options = replace(donor.standing.options, links=now.links, literals=now.literals, is_trace=now.is_trace)
    return text.segment_text(donor.text.source, options)


def _documents(document: Document, links: Mapping[str, str]) -> Iterable[Document]:
    """Today's segments, then whole blocks, then those from before its literals were known.

    A link stands in them as it was translated, and masked.
    """
    source, options = document.source, document.options
    masks = tuple(map(re.escape, links.values()))
    if options.links:
        for value, pattern in sorted(options.links, key=lambda link: len(link[0]), reverse=True):
            source = regex.sub(pattern, links[value].replace("\\", r"\\"), source) if value in links else source
        options = replace(options, links=(), patterns=(*options.patterns, *masks))
        document = text.segment_text(source, options)
    yield document
    yield text.segment_text(source, options := replace(options, budget=10**9, single_sentences=False))
    if options.literals or options.is_trace:
        yield text.segment_text(source, replace(options, literals=(), is_trace=False))


def _exact(document: Document, whole: str | None) -> list[str] | None:
    """Its translation of every segment, if those give the same text again. Assembling may have added escapes."""
    known = [one for one in _found(document, whole) if one is not None]
    if whole is None or len(known) < len(document.segments):
        return None
    bare = [
        one if "\\" in own.text else _ESCAPE.sub("", one) for own, one in zip(document.segments, known, strict=True)
    ]
    for translations in (bare, known):
        with suppress(ValueError):
            if "".join(document.assemble(translations).text.split()) == "".join(whole.split()):
                return translations
    return None


def _found(document: Document, whole: str | None) -> Segments:
    """A line of several segments is cut only where each part then has as many sentences as its source."""
    segments, options = document.segments, document.options
    with suppress(TextError, ValueError):
        if whole is not None:
            found = list((alignment := text.align(document, whole)).segment_translations())
            for unit in alignment.units if len(segments) > 1 else ():
                cut = [at for at in unit.segments if not segments[at].within]
                if len(cut) > 1 and any(
                    len(sentence_starts(segments[at].text, options.source_lang))
                    != len(sentence_starts(found[at] or "", options.target_lang))
                    for at in cut
                ):
                    for at in cut:
                        found[at] = None
            return found
    return [None] * len(segments)
