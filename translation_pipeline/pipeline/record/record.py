"""Opens a row with what the output holds for it, wherever that was written."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import chain

from translation_pipeline.corpus.corrections import CHECK, Correction, TextPlace, source_digest
from translation_pipeline.corpus.fields.calls import with_arguments
from translation_pipeline.corpus.fields.selection import SourceRow
from translation_pipeline.corpus.output import notes
from translation_pipeline.corpus.output.shards import NOTES_COLUMN, STATUS_COLUMN, Footer, OutputShard, added_columns
from translation_pipeline.corpus.output.written_rows import WrittenRow
from translation_pipeline.memory import PIECEWISE, Memory
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.record.candidates import Donor, Review, with_failure, with_segments, with_whole
from translation_pipeline.pipeline.record.migrations import migrated
from translation_pipeline.pipeline.record.redo import Redo
from translation_pipeline.pipeline.record.standing import RecordedRow, Standing
from translation_pipeline.pipeline.record.store import RowStore, shared_lines
from translation_pipeline.pipeline.rows.row import Row, Text, Written
from translation_pipeline.pipeline.rows.texts import translated
from translation_pipeline.quality import Finding, Severity

Corrected = Mapping[TextPlace, Correction]
Found = tuple[Standing, RecordedRow]

# Notes on how a text was made, which no check can see in it.
_IGNORED = " (cleared by ignore_checks)"  # it may count again
_OF_THE_TEXT, _OF_THE_CHOICE = (PIECEWISE, "repeat", "mended"), ("reverted", "pair: only")
_NOT_MENDED = "reverted: the existing"


class Record:
    def __init__(self, pipeline: Pipeline, memory: Memory, redo: Redo | None = None, copies: bool = True) -> None:
        """Without `copies`, every row is opened, even one that stands as it is."""
        self._copies = copies
        self.pipeline, self.memory, self.redo = pipeline, memory, redo or Redo()
        self.store = RowStore(memory)
        self._standings: dict[bytes, Standing] = {}
        self._last: tuple[OutputShard, Standing] | None = None

    def standing(self, shard: OutputShard) -> Standing:
        if not self._last or self._last[0] is not shard:
            self._last = shard, self._standing(migrated(shard.footer, self.pipeline, shard.name))
        return self._last[1]

    def moved(self, source: SourceRow) -> Found | None:
        """An equal row from the store: the one of which most stands, and of those the newest."""
        found = self._found(self.store.equal_rows(source)) if self.store.has_rows else ()
        return max(found, key=lambda one: (len(one[0].stages), one[0].footer.written_at), default=None)

    def copy(self, source: SourceRow, found: Found, corrections: Corrected) -> WrittenRow | None:
        """The row as it was written in its other place, if that holds."""
        standing, (texts, arguments, values), settings = *found, self.pipeline.settings
        if not (
            self._copies
            and standing.may_copy(values, bool(corrections), False)
            and standing.is_current
            and standing.has_same_terms_in(source)
        ):
            return None
        written = dict(values)
        for column, cell in source.cells.items():
            own = [one for one in texts if one.column == column]
            if cell.misfit or cell.error:
                return None
            sides = [one.final for one in own], [one.draft for one in own]
            for name, side in zip(added_columns(column, settings), sides, strict=False):
                value = (
                    cell.replace(whole) if len(whole := [one for one in side if one is not None]) == len(own) else None
                )
                written[name] = with_arguments(value, arguments) if arguments else value
        return written

    def row(self, source: SourceRow, corrections: Corrected, own: Found | None = None) -> Row:
        """`own` is what was written for this very row."""
        plain, is_redone = self.pipeline.row(source, corrections), own and own[0].is_redone(own[1].values)
        if is_redone or self.redo.rows == "all":
            plain = plain._replace(since=self.redo.since)
        if is_redone or (own and _is_half_mended(*own)) or not (plain.texts and (own or self.store.has_rows)):
            return plain
        recorded = (
            {column: iter([one for one in own[1].texts if one.column == column]) for column in source.cells}
            if own
            else {}
        )
        donors = [own and Donor(*own, next(recorded[one.source.column]), True) for one in plain.texts]
        texts = [self._with_whole(plain, index, donor) for index, donor in enumerate(donors)]
        arguments = {key: value for one in texts if one.written for key, value in one.written.arguments}
        for index, (text, donor) in enumerate(zip(texts, donors, strict=True)):
            if text.document.segments and self.pipeline.translators and not (text.is_written or text.existing):
                others = (one for one in self._donors(text, donor) if one.text.existing is None)
                first = self.pipeline.translators[0].name
                texts[index] = with_segments(text, others, arguments, first, _review(plain, index))
        row = plain._replace(texts=tuple(texts))
        return self._with_history(row, plain, *own) if own else row

    def written_row(self, standing: Standing, source: SourceRow, corrections: Corrected, written: WrittenRow) -> Row:
        return self.row(source, corrections, (standing, standing.recorded(source, written)))

    def _with_whole(self, row: Row, index: int, own: Donor | None) -> Text:
        text, translators = row.texts[index], self.pipeline.translators
        existing = text.existing.translation if text.existing else None
        if own and existing is not None and own.text.final == own.text.existing == existing:
            if not (own.is_settled and own.standing.has_same_input and own.standing.has_same_terms(own.text.source)):
                return text
            return text._replace(may_be_mended=False, written=Written(existing, existing, is_settled=True))
        if own and own.text.has_failed and existing is None and own.standing.translators == translators:
            may_change = own.standing.retries or any(one.correction for one in row.texts)
            return (not may_change and with_failure(text, own, row.source.cells)) or text
        for donor in self._donors(text, own) if text.document.segments else ():
            if donor.text.existing == existing and (donor.is_own or existing is None):
                if whole := with_whole(text, donor, translators, _review(row, index)):
                    return whole
                if donor.is_own:
                    break  # a term or a setting has changed, for any other copy too
        return text

    def _donors(self, text: Text, own: Donor | None) -> Iterator[Donor]:
        donors = chain([own] if own else [], self._similar(text) if self.store.has_rows else ())
        return (one for one in donors if one.standing.translators and one.text.first is not None)

    def _similar(self, text: Text) -> Iterator[Donor]:
        source = text.source
        has_styles = any(stage.styles for stage in self.pipeline.translators)
        for standing, row in self._found(self.store.similar_rows(source.value)):
            if standing.is_redone(row.values) or PIECEWISE in notes.checks_of(row.values[NOTES_COLUMN]):
                continue
            alike = [
                one for one in row.texts if not has_styles or (one.column, one.role) == (source.column, source.role)
            ]
            equal = [one for one in alike if one.source == source.value]
            if best := max(
                equal or alike, key=lambda one: bool(equal) or shared_lines(one.source, source.value), default=None
            ):
                yield Donor(standing, row, best, False)

    def _with_history(self, row: Row, plain: Row, standing: Standing, recorded: RecordedRow) -> Row:
        """Adds what only the row's notes and scores tell."""
        values, written = recorded.values, recorded.values[NOTES_COLUMN]
        columns = {one.source.column for one in row.texts if one.is_written and not one.correction}
        beginnings = (*_OF_THE_TEXT, *(_OF_THE_CHOICE if standing.is_settled else ()))
        beginnings += ("changed",) * any(note.startswith(_NOT_MENDED) for note in written)
        history = [notes.parts(note, row.source.cells) for note in written if note.startswith(beginnings)]
        history = [one for one in history if columns and one[2] in ("", *columns)] if standing.translators else []
        stands = all(one.written or one.correction or _is_textless(one) for one in row.texts)
        # The memory knows more: the segment that each note is about, and the drafts of a cell that has none.
        lacks_draft = any(one.written and one.written.draft is None for one in row.texts)
        if (history or lacks_draft) and stands and self._memory_agrees(plain, row):
            texts = (
                one._replace(written=own.written and Written(*own.written[:2]))
                for one, own in zip(plain.texts, row.texts, strict=True)
            )
            row, history = plain._replace(texts=tuple(texts)), []
        flags = notes.flags_of(written) if values[STATUS_COLUMN] == "flagged" else set()
        findings = [
            (column, Finding(check, detail.removesuffix(_IGNORED)))
            if check in flags or (detail.endswith(_IGNORED) and check in (PIECEWISE, "repeat"))
            else (column, Finding(check, detail, Severity.NOTE))
            for check, detail, column in history
        ]
        row = row._replace(findings=(*row.findings, *findings), written=values)
        if not stands or (standing.retries and notes.is_unanswered(written)):
            return row
        footer, was_corrected = standing.footer, CHECK in notes.checks_of(written)
        is_same = all(bool(one.correction) == (was_corrected and _was_corrected(one, footer)) for one in row.texts)
        stages = {
            stage.name: is_same and _but_limit(footer.settings.get(stage.key, {})) == _but_limit(stage.shaping)
            for stage in standing.stages
            if standing.is_settled or not stage.selects
        }
        return row._replace(standing=stages)

    def _memory_agrees(self, plain: Row, row: Row) -> bool:
        plain = self.pipeline.answered(plain, self.memory, [one for one in self.pipeline.stages if one.selects])
        return not any(self.memory.must_ask(one.outcome) for one in plain.answers if one.is_needed) and all(
            translated(one).final == other.written.final
            for one, other in zip(plain.texts, row.texts, strict=True)
            if other.written and not other.correction
        )

    def _found(self, stored: Iterable[tuple[bytes, RecordedRow]]) -> Iterator[Found]:
        for name, row in stored:
            if name not in self._standings and (footer := self.store.footer(name)):
                self._standings[name] = self._standing(footer)
            if name in self._standings:
                yield self._standings[name], row

    def _standing(self, footer: Footer) -> Standing:
        return Standing(footer, self.pipeline, self.redo)


def _review(row: Row, index: int) -> Review:
    return lambda stage, segment, translation: stage.review_written(row, index, segment, translation)


def _is_half_mended(standing: Standing, row: RecordedRow) -> bool:
    """Only the old texts beside the replies show why a row is distrusted, so mending must begin with those again."""
    written = row.values[NOTES_COLUMN]
    is_open = not (standing.is_settled and standing.has_same_input and standing.has_same_glossary)
    return any(note.startswith(_NOT_MENDED) for note in written) and (
        is_open or (standing.retries and notes.is_unanswered(written))
    )


def _is_textless(text: Text) -> bool:
    """It has no prose, or stays failed."""
    return all(own and own[0].is_written and own[0].text is None for own in text.slots)


def _was_corrected(text: Text, footer: Footer) -> bool:
    return footer.corrected is None or source_digest(text.source.value) in footer.corrected


def _but_limit(shaping: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in shaping.items() if key != "min_score"}
