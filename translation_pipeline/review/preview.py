"""What the next run will write for a row, by that run's own code. Nothing else of the page knows the pipeline."""

import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import partial
from typing import NamedTuple

from translation_pipeline.corpus.corrections import CHECK, Correction, TextPlace, text_places
from translation_pipeline.corpus.output.notes import checks_of
from translation_pipeline.corpus.output.shards import NOTES_COLUMN, STATUS_COLUMN, has_drafts
from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.record.record import Record
from translation_pipeline.pipeline.rows.corrections import loss, objection
from translation_pipeline.pipeline.rows.row import Row
from translation_pipeline.pipeline.rows.texts import TranslatedText, translated
from translation_pipeline.quality import Finding
from translation_pipeline.review.rows import ShownRow, StoredRow, shown_row
from translation_pipeline.settings import Settings

Corrected = Mapping[TextPlace, Correction]


class SegmentPair(NamedTuple):
    source: str  # with … for what the model did not see
    translation: str
    findings: Sequence[Finding]


class TextFindings(NamedTuple):
    segments: Sequence[SegmentPair] = ()
    whole: Sequence[Finding] = ()  # of no one segment


class Preview(NamedTuple):
    row: ShownRow
    findings: Sequence[TextFindings]  # for each text, those that flag or fail the row
    is_pending: bool = False  # the next run has something to ask, so this is what is known so far
    is_closed: bool = False  # a run does not read its texts, so no decision would reach it


class Previewer:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self._pipeline = Pipeline(settings, needs_weights=False, with_corrections=False)
        for stage in self._pipeline.stages:  # a sample that a run has chosen gets no further rows
            stage.fit_to_corpus(lambda: sys.maxsize)

    @contextmanager
    def opened(self) -> Iterator[Callable[[StoredRow, Corrected], Preview]]:
        with closing(Memory(self.settings)) as memory:
            yield partial(self._preview, record=Record(self._pipeline, memory))

    def warnings(self, lines: Iterable[Correction]) -> list[str]:
        """Those that the next run will give."""
        return [why for line in lines for why in (loss(line), objection(line, self._pipeline.options)) if why]

    def _row(self, stored: StoredRow, corrections: Corrected, record: Record) -> Row:
        row = record.written_row(record.standing(stored.shard.output), stored.source, corrections, stored.written)
        return self._pipeline.answered(row, record.memory)

    def _preview(self, stored: StoredRow, corrections: Corrected, record: Record) -> Preview:
        written, checks = shown_row(stored, stored.written), checks_of(stored.written[NOTES_COLUMN])
        unknown = [TextFindings()] * len(written.texts)
        is_skipped = stored.written[STATUS_COLUMN] == "skipped" and not checks & {CHECK, "language_bound"}
        if is_skipped or ("bad_input" in checks and not self._row(stored, {}, record).errors):
            return Preview(written, unknown, is_closed=True)
        row = self._row(stored, corrections, record)
        if not (row.is_complete or corrections or CHECK in checks):
            return Preview(written, unknown, is_pending=True)
        result = self._pipeline.translated(row)
        shown = shown_row(stored, result.as_written(self.settings))
        made = iter(map(translated, row.texts))
        texts = [
            next(made) if row.texts and column not in row.errors else None for column, _ in text_places(stored.source)
        ]
        for text, own, before in zip(shown.texts, texts, written.texts, strict=True):
            if own and text.translation is None:  # a chat is written whole or not at all
                text.translation, text.draft = own.final, own.draft if has_drafts(self.settings) else None
            if text.translation is None and not row.is_complete and CHECK not in checks:
                text.translation, text.draft = before.translation, before.draft
        if not row.is_complete:
            return Preview(shown.model_copy(update={"status": "pending", "notes": []}), unknown, is_pending=True)
        faults = {one for one in result.findings if one.severity}
        return Preview(shown, [_findings(own, faults) if own else TextFindings() for own in texts])


def _findings(text: TranslatedText, faults: set[Finding]) -> TextFindings:
    segments = [
        SegmentPair(
            one.source.readable(), one.source.readable(one.text or ""), [*filter(faults.__contains__, one.findings)]
        )
        for one in text.selected
    ]
    others = faults.intersection(text.findings).difference(*(one.findings for one in segments))
    return TextFindings(segments, [one for one in dict.fromkeys(text.findings) if one in others])
