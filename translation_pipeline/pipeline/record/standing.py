"""What stands, under today's settings, of the rows that were written with one footer."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple, cast

from translation_pipeline import quality, text
from translation_pipeline.corpus.corrections import CHECK, source_digest
from translation_pipeline.corpus.fields import calls
from translation_pipeline.corpus.fields.answers import bare
from translation_pipeline.corpus.fields.paths import FieldSelector, SourceText
from translation_pipeline.corpus.fields.selection import SourceCell, SourceRow
from translation_pipeline.corpus.output.notes import checks_of, is_unanswered
from translation_pipeline.corpus.output.shards import DRAFT_SUFFIX, NOTES_COLUMN, STATUS_COLUMN, Footer
from translation_pipeline.corpus.output.written_rows import WrittenRow
from translation_pipeline.errors import TextError
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.record.changes import GlossaryChange, changed_values, standing_stages
from translation_pipeline.pipeline.record.redo import Redo
from translation_pipeline.pipeline.rows.links import Earlier
from translation_pipeline.pipeline.stages import STAGES, TranslationStage
from translation_pipeline.quality import Severity
from translation_pipeline.quality.rows.links import TOOL_CALL
from translation_pipeline.settings.source import KeepSettings

_OF_THE_INPUT = {"bad_input", "missing"}  # failures that no model has caused
_OF_WHOLE_ROWS = {"skip", "sample", "verifier"}  # settings that change nothing within a row


class RecordedText(NamedTuple):
    column: str  # empty for a value of a call or a result
    role: str | None
    source: str
    existing: str | None
    draft: str | None  # the first translator's, like the next None where no model wrote one
    final: str | None
    has_failed: bool  # it, or another text of its cell


class RecordedRow(NamedTuple):
    """A written row, text by text."""

    texts: Sequence[RecordedText]
    columns: Sequence[str]  # those that have a translation
    values: WrittenRow  # its status, notes and scores

    @property
    def notes(self) -> Sequence[str]:
        return cast(Sequence[str], self.values[NOTES_COLUMN])

    def links(self, values: Iterable[str]) -> dict[str, str]:
        """The translation of each of these that is one of its texts, also within a box."""
        if not (wanted := set(values)):
            return {}
        pairs = [(one.source, one.final) for one in reversed(self.texts) if one.final is not None]
        found = {bare(source): bare(final) for source, final in pairs} | dict(pairs)
        return {value: found[value] for value in wanted if value in found}


class Standing:
    written_at = 0.0  # its shard's date, where several may hold a row

    def __init__(self, footer: Footer, glossary: GlossaryChange, pipeline: Pipeline, redo: Redo) -> None:
        self.footer, self._glossary, self._pipeline, self._redo = footer, glossary, pipeline, redo
        settings, before = pipeline.settings, footer.settings
        self._is_due = redo.is_due(footer)
        self._has_same_existing = before.get("existing") == pipeline.shaping.get("existing")
        is_void = (self._is_due and redo.rows == "all") or ("existing" in before and not self._has_same_existing)
        self.stages = [] if is_void else standing_stages(footer, pipeline)
        self.translators = [one for one in self.stages if isinstance(one, TranslationStage)]
        had = {kind.name for kind in STAGES if kind.translates and kind.name in footer.models}
        self.has_lost_translator = had != {one.name for one in self.translators}
        # The choice among each text's candidates is made, and no stage has anything to add to it.
        self.is_settled = (
            not (is_void or self.has_lost_translator)
            and all(one in self.stages for one in pipeline.stages if one.selects)
            and all(before.get(one.key, {}) == one.shaping for one in self.translators)
        )
        self.rejected = redo.rejected[footer.rejected :]
        self.has_same_checks = footer.checks_version == quality.VERSION
        self.is_current = not (is_void or self.rejected or changed_values(footer, pipeline)) and self.has_same_checks
        keys = {**before, **pipeline.shaping}.keys() - {kind.key for kind in STAGES} - _OF_WHOLE_ROWS
        self.has_same_input = (
            not is_void
            and self.translators == pipeline.translators
            and all(before.get(key) == pipeline.shaping.get(key) for key in keys)
        )
        self.has_same_glossary = footer.glossary_digest == pipeline.glossary_digest
        self.retries = bool(footer.rows_to_retry) or settings.retry_failed
        self._keep = KeepSettings.model_validate(before.get("keep", {}))
        self.has_same_columns = before.get("columns") == pipeline.shaping["columns"]
        self._corrected = None if footer.corrected is None else set(footer.corrected)

    @cached_property
    def options(self) -> text.SegmentOptions:
        """Today's, with the values that made a text's segments then."""
        before = self.footer.settings
        return replace(
            self._pipeline.options,
            format=before.get("format", "markdown"),
            glossary=self._glossary.before,
            patterns=tuple(self._keep.patterns),
            keeps_reasoning=self._keep.reasoning,
            translates_comments="code_comments" in before,
        )

    def is_redone(self, values: WrittenRow) -> bool:
        return self._is_due and (self._redo.rows == "all" or values[STATUS_COLUMN] in ("flagged", "failed"))

    def may_copy(self, values: WrittenRow, is_corrected: bool, has_same_corrections: bool = False) -> bool:
        """Whether the row, if no term of it has changed, would be written as it is."""
        status, notes = values[STATUS_COLUMN], values[NOTES_COLUMN]
        checks = checks_of(notes) if notes else set()
        if (CHECK in checks) != is_corrected or (is_corrected and not has_same_corrections) or self.is_redone(values):
            return False
        is_open = status == "failed" or (notes and is_unanswered(notes))
        return self.is_current and status != "skipped" and not (is_open and (self.retries or checks & _OF_THE_INPUT))

    def has_same_terms(self, source: str) -> bool:
        return self.has_same_glossary or not self._glossary.touches(source)

    def was_corrected(self, source: str) -> bool:
        """Of a text in a row that had a correction."""
        return self._corrected is None or source_digest(source) in self._corrected

    def has_same_terms_in(self, row: SourceRow) -> bool:
        texts = (one.value for cell in row.cells.values() for one in cell.texts)
        return all(map(self.has_same_terms, chain(texts, (one.text for one in row.tool_values))))

    def earlier(self, row: RecordedRow) -> Earlier | None:
        """A value that was left stays so, until the user asks for it. A default or a better guess does not."""
        before, settings = self.footer.settings, self._pipeline.settings
        then, now = before.get("tool_arguments"), settings.tool_arguments
        is_asked_for, kept = now != then and (now == "translate" or then == "keep"), FieldSelector("", keep=self._keep)

        def is_left(value: calls.ToolValue) -> bool:
            is_named = value.is_named_by(settings.columns) and not value.is_named_by(before.get("columns", ()))
            was_kept = self._keep != settings.keep and value.is_kept_by(kept, self._keep.roles)
            return value.keys[0] in row.columns and not (is_asked_for or is_named or was_kept)

        translations = {one.source: one.final for one in row.texts if not one.column and one.final is not None}
        was_noted = any(note.startswith(f"{TOOL_CALL.name}: the argument") for note in row.notes)
        severity = Severity.FLAG if then == "translate" and row.values[STATUS_COLUMN] != "ok" else Severity.NOTE
        return Earlier(translations, is_left, severity if was_noted else None) if self.translators else None

    def recorded(self, source: SourceRow, written: WrittenRow) -> RecordedRow:
        """`source` is the row that was written, as today's settings read it."""
        texts, values, columns = list[RecordedText](), dict[str, RecordedText](), []
        checks = checks_of(written[NOTES_COLUMN])
        for column, cell in source.cells.items():
            name = self.footer.columns.get(column, "")
            final = written.get(name) if "mended" in checks or not cell.misfit else None
            finals, drafts = _texts(cell, final), _texts(cell, written.get(name + DRAFT_SUFFIX, final))
            has_failed = (
                written[STATUS_COLUMN] == "failed" and written.get(name, "") is None and not checks & _OF_THE_INPUT
            )
            was_chosen = self._chosen(column, cell)
            existing = cell.existing if self._has_same_existing and cell.existing else [None] * len(cell.texts)
            for one, old, draft, whole in zip(cell.texts, existing, drafts, finals, strict=True):
                is_new = was_chosen is not None and one not in was_chosen
                if is_new:
                    draft = whole = None
                elif CHECK in checks and self.was_corrected(one.value):
                    draft, whole = draft if name + DRAFT_SUFFIX in written else None, None
                texts.append(RecordedText(column, one.role, one.value, old, draft, whole, has_failed and not is_new))
            columns += [column] * (final is not None)
            if source.tool_values:
                drafted = dict(calls.paired_values(column, cell.value, written.get(name + DRAFT_SUFFIX, final)))
                for value, last in calls.paired_values(column, cell.value, final):
                    if last != value.text:
                        values[value.text] = RecordedText("", None, value.text, None, drafted.get(value), last, False)
        return RecordedRow(
            [*texts, *values.values()], columns, {name: written[name] for name in self.footer.row_columns}
        )

    def _chosen(self, column: str, cell: SourceCell) -> set[SourceText] | None:
        """The cell's texts that were translated then. None for all."""
        if self.has_same_columns and self._keep == self._pipeline.settings.keep:
            return None
        with suppress(TextError):
            own = [path for path in self.footer.settings.get("columns", []) if f"{path}.".startswith(f"{column}.")]
            return set(FieldSelector(column, own, self._keep).texts(cell.value))
        return set()


Found = tuple[Standing, RecordedRow]


def _texts(cell: SourceCell, value: Any) -> Sequence[str | None]:
    with suppress(TextError):
        if len(found := cell.selector.texts(value)) == len(cell.texts):
            return [one.value for one in found]
    return [None] * len(cell.texts)
