"""Keeps a written row's translations when the memory that made them is gone, so that only the rest is asked for."""

from contextlib import suppress

from translation_pipeline.corpus.corrections import CHECK
from translation_pipeline.corpus.output.shards import NOTES_COLUMN, STATUS_COLUMN, added_columns
from translation_pipeline.corpus.output.written_rows import WrittenRow
from translation_pipeline.errors import TextError
from translation_pipeline.pipeline.rows.row import CarriedText, Row
from translation_pipeline.quality import Finding, Severity
from translation_pipeline.settings import Settings


def written_findings(written: WrittenRow) -> list[Finding]:
    """Notes do not keep their severity, so each gets its row's."""
    severity = Severity.FLAG if written[STATUS_COLUMN] == "flagged" else Severity.NOTE
    return [Finding.from_note(note, severity) for note in written[NOTES_COLUMN]]


def carry(row: Row, written: WrittenRow, settings: Settings, is_corrected: bool) -> None:
    findings, written = written_findings(written), dict(written)
    status, _ = written.pop(STATUS_COLUMN), written.pop(NOTES_COLUMN)
    if status not in ("ok", "flagged") or (not is_corrected and any(one.check == CHECK for one in findings)):
        return
    for column, texts in row.texts.items():
        selector = row.cells[column].selector
        with suppress(TextError, ValueError):  # its shape is not the source's
            finals, *drafts = (selector.texts(written.pop(name)) for name in added_columns(column, settings))
            for text, final, draft in list(zip(texts, finals, (drafts and drafts[0]) or finals, strict=True)):
                # A text that is still its source has never been translated, as in a field that is new to us.
                if final.value != text.source or status == "flagged":
                    text.carried = CarriedText(final.value, draft.value)
    row.findings += [("", finding) for finding in findings if finding.check != CHECK]
    row.values, row.is_carried = written, True
