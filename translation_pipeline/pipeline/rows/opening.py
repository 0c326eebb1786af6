"""Makes a row of a source row: segments its texts, and gives them the candidates that need no model."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from translation_pipeline import quality, text
from translation_pipeline.corpus.corrections import CHECK, Correction, TextPlace
from translation_pipeline.corpus.fields import calls
from translation_pipeline.corpus.fields.paths import SourceText
from translation_pipeline.corpus.fields.selection import SourceCell, SourceRow
from translation_pipeline.corpus.fields.shape import RowShape
from translation_pipeline.errors import TextError
from translation_pipeline.pipeline.rows.checks import language_bound, quoted_names
from translation_pipeline.pipeline.rows.corrections import loss
from translation_pipeline.pipeline.rows.row import Row, Text
from translation_pipeline.pipeline.rows.select import CORRECTION, EXISTING, Candidate
from translation_pipeline.quality import Finding, Severity
from translation_pipeline.settings import Settings

_NO_WORDS: dict[str, Any] = {"score": 1.0, "is_scored": True}


def open_row(
    source: SourceRow, corrections: Mapping[TextPlace, Correction], settings: Settings, options: text.SegmentOptions
) -> Row:
    if source.skipped or any(one.drop for one in corrections.values()):
        why = ("skip", source.skipped) if source.skipped else (CHECK, "the row was dropped")
        return Row(source, (), RowShape(()), skipped=Finding(*why, Severity.NOTE))
    if source.damage:
        return Row(source, (), RowShape(()), {"": source.damage})
    arguments = _arguments(source) if settings.tool_arguments == "translate" else []
    if not RowShape([one for cell in source.cells.values() for one in cell.texts]).is_document:
        options = replace(options, is_document=False)
    texts, errors = list[Text](), {}
    for column, cell in source.cells.items():
        try:
            if cell.error:
                raise cell.error
            texts += [
                _text(cell, index, corrections.get((column, index)), _quoting(one, arguments, options), settings)
                for index, one in enumerate(cell.texts)
            ]
        except TextError as error:
            errors[column] = str(error)
    notes = [("", Finding(CHECK, loss(one) or "", Severity.NOTE)) for one in corrections.values()]
    row = Row(source, quoted_names(source, texts), RowShape([one.source for one in texts]), errors, None, tuple(notes))
    if settings.language_bound == "skip" and (bound := language_bound(row, settings)):
        return Row(source, (), RowShape(()), skipped=bound[1], findings=row.findings)
    return row


def _text(
    cell: SourceCell, index: int, correction: Correction | None, options: text.SegmentOptions, settings: Settings
) -> Text:
    source = cell.texts[index]
    if correction:
        document = text.segment_text("", options)
        with suppress(TextError):  # a person can translate what we cannot parse
            document = text.segment_text(source.value, options)
        mine = Candidate(CORRECTION, text.Segment(source.value), correction.translation)
        return Text(source, document, ((),) * len(document.segments), correction=mine)
    document, existing = text.segment_text(source.value, options), cell.existing[index] if cell.existing else None
    has_model = bool(settings.draft or settings.refine)
    if not (existing and existing.strip()):
        is_lacking = bool(settings.existing and source.value.strip())
        return Text(
            source, document, ((),) * len(document.segments), lacks_existing=is_lacking, may_be_mended=has_model
        )
    alignment = text.align(document, existing, is_loose=True)
    units = [
        (
            Candidate(
                EXISTING,
                unit.source,
                unit.translation,
                quality.muted(quality.review_unit(unit, options), settings.ignore_checks),
            )._replace(**({} if unit.segments else _NO_WORDS)),
        )
        for unit in alignment.units
    ]
    return Text(source, document, (*[()] * len(document.segments), *units), alignment, may_be_mended=has_model)


def _arguments(row: SourceRow) -> list[str]:
    """Those of the row's tool calls that are language. A value that a schema lists must stay."""
    values = [cell.value for cell in row.cells.values()]
    found = [argument for key, argument in calls.arguments(values) if calls.is_words(key, argument)]
    listed = set(calls.schema_words([values, list(row.code)])) if found else set()
    return list(dict.fromkeys(one for one in found if one not in listed and one == one.strip()))


def _quoting(source: SourceText, arguments: Iterable[str], options: text.SegmentOptions) -> text.SegmentOptions:
    if not arguments or source.role == "system" or source.keys[-1] == "description":
        return options
    lowered = source.value.lower()
    return replace(options, arguments=tuple(one for one in arguments if one.lower() in lowered))
