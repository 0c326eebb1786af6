"""Makes a row of a source row: segments its texts, and gives them the candidates that need no model."""

from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from translation_pipeline import quality, text
from translation_pipeline.corpus.corrections import CHECK, Correction, TextPlace
from translation_pipeline.corpus.fields.paths import SourceText
from translation_pipeline.corpus.fields.selection import SourceCell, SourceRow
from translation_pipeline.corpus.fields.shape import RowShape
from translation_pipeline.errors import TextError
from translation_pipeline.memory import Candidate
from translation_pipeline.pipeline.rows.checks import language_bound
from translation_pipeline.pipeline.rows.corrections import loss
from translation_pipeline.pipeline.rows.links import Earlier, Link, LinkFinder, Links
from translation_pipeline.pipeline.rows.row import Row, Text
from translation_pipeline.pipeline.rows.select import CORRECTION, EXISTING
from translation_pipeline.quality import Finding, Severity
from translation_pipeline.settings import Settings
from translation_pipeline.text.protect.labels import has_action
from translation_pipeline.text.protect.tool_data import is_terminal_output

_NO_WORDS: dict[str, Any] = {"score": 1.0, "is_scored": True}


def open_row(
    source: SourceRow,
    corrections: Mapping[TextPlace, Correction],
    settings: Settings,
    options: text.SegmentOptions,
    earlier: Earlier | None = None,
) -> Row:
    if source.skipped or any(one.drop for one in corrections.values()):
        why = ("skip", source.skipped) if source.skipped else (CHECK, "the row was dropped")
        return Row(source, (), RowShape(()), skipped=Finding(*why, Severity.NOTE))
    if source.damage:
        return Row(source, (), RowShape(()), errors={"": source.damage})
    chosen = [one for cell in source.cells.values() for one in cell.texts]
    if not RowShape(chosen).is_document:
        options = replace(options, is_document=False)
    if len(chosen) > 1 and any(has_action(one.value) for one in chosen):
        options = replace(options, is_trace=True)
    texts, errors = list[Text](), {}
    for column, cell in source.cells.items():
        try:
            if cell.error:
                raise cell.error
            texts += [
                _text(cell, at, corrections.get((column, at)), options, settings) for at in range(len(cell.texts))
            ]
        except TextError as error:
            errors[column] = str(error)
    sources = [one.source for one in texts]
    shape, proses = RowShape(sources), ["\n".join(map(text.Segment.readable, one.document.segments)) for one in texts]
    links = LinkFinder(source, sources, proses, shape, settings).links(earlier)
    try:
        texts += [_bare(one, text.segment_text(one.value, options)) for one in links.values]
        texts = _linked(texts, links) if links.each else texts
    except TextError as error:
        return Row(source, (), RowShape(()), errors={"": str(error)})
    notes = [("", Finding(CHECK, loss(one) or "", Severity.NOTE)) for one in corrections.values()]
    shape = RowShape([one.source for one in texts]) if links.values else shape
    row = Row(source, tuple(texts), shape, links, errors, None, tuple(notes))
    if settings.language_bound == "skip" and (bound := language_bound(row, settings)):
        return Row(source, (), RowShape(()), skipped=bound[1], findings=row.findings)
    return row


def _bare(source: SourceText, document: text.Document) -> Text:
    return Text(source, document, ((),) * len(document.segments))


def _linked(texts: list[Text], links: Links) -> list[Text]:
    """Each text with its links masked. An existing translation has no masks, so its source needs none."""
    by_text: defaultdict[int, list[Link]] = defaultdict(list)
    for link in (link for link in links.each if link.is_masked):
        for at in link.quoting:
            by_text[at].append(link)
    for at, own in by_text.items():
        one = texts[at]
        kept = (*one.document.options.literals, *(link.pattern for link in own if link.is_kept))
        shared = tuple((link.value, link.pattern) for link in own if not link.is_kept)
        document = text.segment_text(one.document.source, replace(one.document.options, literals=kept, links=shared))
        if not one.existing:
            one = one._replace(document=document, slots=((),) * len(document.segments))
        texts[at] = one._replace(quotes=document.quotes)
    return texts


def _text(
    cell: SourceCell, index: int, correction: Correction | None, options: text.SegmentOptions, settings: Settings
) -> Text:
    source = cell.texts[index]
    if source.role == "user" and index and is_terminal_output(source.value, cell.texts[index - 1].value):
        options = replace(options, literals=("(?s).+",))
    if correction:
        document = text.segment_text("", options)
        with suppress(TextError):  # a person can translate what we cannot parse
            document = text.segment_text(source.value, options)
        mine = Candidate(correction.translation, (), CORRECTION, text.Segment(source.value))
        return _bare(source, document)._replace(correction=mine)
    document, existing = text.segment_text(source.value, options), cell.existing[index] if cell.existing else None
    has_model = bool(settings.translators)
    if not (existing and existing.strip()):
        is_lacking = bool(settings.existing and source.value.strip())
        return Text(
            source, document, ((),) * len(document.segments), lacks_existing=is_lacking, may_be_mended=has_model
        )
    alignment = text.align(document, existing, is_loose=True)
    units = [
        (
            Candidate(
                unit.translation,
                quality.muted(quality.review_unit(unit, options), settings.ignore_checks),
                EXISTING,
                unit.source,
            )._replace(**({} if unit.segments else _NO_WORDS)),
        )
        for unit in alignment.units
    ]
    return Text(source, document, (*[()] * len(document.segments), *units), alignment, may_be_mended=has_model)
