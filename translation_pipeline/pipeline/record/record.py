"""Opens a row with what the output holds for it, wherever that was written."""

from collections.abc import Mapping
from operator import attrgetter

from translation_pipeline.corpus.corrections import Correction, TextPlace
from translation_pipeline.corpus.fields.selection import SourceRow
from translation_pipeline.corpus.output.shards import Footer, OutputShard, added_columns, has_drafts
from translation_pipeline.corpus.output.written_rows import WrittenRow
from translation_pipeline.memory import Memory
from translation_pipeline.memory.eviction import Eviction
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.record.candidates import Review, with_failure, with_segments, with_whole
from translation_pipeline.pipeline.record.changes import GlossaryChange
from translation_pipeline.pipeline.record.donors import Donors
from translation_pipeline.pipeline.record.history import is_half_mended, with_history
from translation_pipeline.pipeline.record.migrations import migrated
from translation_pipeline.pipeline.record.redo import Redo
from translation_pipeline.pipeline.record.standing import Found, RecordedText, Standing
from translation_pipeline.pipeline.record.store import RowStore
from translation_pipeline.pipeline.rows.row import Row, Text, Written

Corrected = Mapping[TextPlace, Correction]


class Record:
    def __init__(self, pipeline: Pipeline, memory: Memory, redo: Redo | None = None, copies: bool = True) -> None:
        """Without `copies`, every row is opened, even one that stands as it is."""
        self._copies = copies
        self.pipeline, self.memory, self.redo = pipeline, memory, redo or Redo()
        self.store, self.eviction = RowStore(memory, self._standing), Eviction(memory, pipeline.settings)
        self._glossaries: dict[str, GlossaryChange] = {}
        self._last: tuple[OutputShard, Standing] | None = None

    def standing(self, shard: OutputShard) -> Standing:
        if not self._last or self._last[0] is not shard:
            self._last = shard, self._standing(migrated(shard.footer, self.pipeline, shard.name))
        return self._last[1]

    def moved(self, source: SourceRow) -> Found | None:
        """An equal row from the store: the one of which most stands, and of those the newest."""
        found = self.store.equal_rows(source) if self.store.has_rows and not source.skipped else ()
        return max(found, key=lambda one: (len(one[0].stages), one[0].written_at), default=None)

    def copy(self, source: SourceRow, found: Found, corrections: Corrected) -> WrittenRow | None:
        """The row as it was written in its other place, if that holds."""
        standing, (texts, _, values) = found
        if not (self._copies and standing.may_copy(values, bool(corrections)) and standing.has_same_terms_in(source)):
            return None
        if any(cell.misfit or cell.error for cell in source.cells.values()):
            return None
        written = dict(values)
        for at, side in enumerate(map(attrgetter, ("final", "draft")[: 1 + has_drafts(self.pipeline.settings)])):
            own = {column: [one for one in texts if one.column == column] for column in source.cells}
            wholes = {column: list(map(side, own[column])) for column in own}
            cells = {name: None if None in one else source.cells[name].replace(one) for name, one in wholes.items()}
            pairs = [(one.source, side(one)) for column in own for one in own[column]]
            called = {one.source: side(one) or one.final or one.source for one in texts if not one.column}
            linked, _ = source.linked(cells, pairs, called)
            written |= {added_columns(name, self.pipeline.settings)[at]: linked[name] for name in cells}
        return written

    def row(self, source: SourceRow, corrections: Corrected, own: Found | None = None) -> Row:
        """`own` is what was written for this very row."""
        plain, translators = self.bare_row(source, corrections, own), self.pipeline.translators
        if self.redo.rows == "all":
            plain = plain._replace(since=self.redo.since)
        if own and own[0].is_redone(own[1].values):
            return plain._replace(since=self.redo.since)
        if not (plain.texts and (own or self.store.has_rows)) or (own and is_half_mended(*own)):
            return plain
        if own and plain.links.each:  # the record has no translation of a corrected text, which a link may be
            persons = [(one.source.value, one.correction.text) for one in plain.texts if one.correction]
            more = [RecordedText("", None, source, None, final, final, False) for source, final in persons]
            own = own[0], own[1]._replace(texts=[*own[1].texts, *more])
        donors = Donors(plain, own, self.store, any(stage.styles for stage in translators))
        texts = [self._with_whole(plain, index, donors) for index in range(len(plain.texts))]
        arguments = {key: value for one in texts if one.written for key, value in one.written.arguments}
        for index, text in enumerate(texts):
            if text.document.segments and translators and not (text.is_written or text.existing):
                others = (one for one in donors.of(index) if one.text.existing is None)
                texts[index] = with_segments(text, others, arguments, translators[0].name, _review(plain, index))
        row = plain._replace(texts=tuple(texts))
        return with_history(row, plain, *own, self.pipeline, self.memory) if own else row

    def bare_row(self, source: SourceRow, corrections: Corrected, own: Found | None) -> Row:
        """With the texts that `row` has, and none of their written translations."""
        stands = own and source.tool_values and not own[0].is_redone(own[1].values)
        return self.pipeline.row(source, corrections, own[0].earlier(own[1]) if own and stands else None)

    def written_row(self, standing: Standing, source: SourceRow, corrections: Corrected, written: WrittenRow) -> Row:
        return self.row(source, corrections, (standing, standing.recorded(source, written)))

    def _with_whole(self, row: Row, index: int, donors: Donors) -> Text:
        text, own, translators = row.texts[index], donors.own[index], self.pipeline.translators
        existing = text.existing.translation if text.existing else None
        if own and existing is not None and own.text.final == own.text.existing == existing:
            if not (own.is_settled and own.standing.has_same_input and own.standing.has_same_terms(own.text.source)):
                return text
            return text._replace(may_be_mended=False, written=Written(existing, existing, is_settled=True))
        if own and own.text.has_failed and existing is None and own.standing.translators == translators:
            may_change = own.standing.retries or any(one.correction for one in row.texts)
            return (not may_change and with_failure(text, own, row.source.cells)) or text
        for donor in donors.of(index) if text.document.segments else ():
            if donor.text.existing == existing and (donor.is_own or existing is None):
                if whole := with_whole(text, donor, translators, _review(row, index)):
                    return whole
                if donor.is_own:
                    break  # a term or a setting has changed, for any other copy too
        return text

    def _standing(self, footer: Footer) -> Standing:
        """Each footer has the whole glossary, of which one copy is held."""
        if footer.glossary_digest not in self._glossaries:
            self._glossaries[footer.glossary_digest] = GlossaryChange(footer.glossary, self.pipeline)
        glossary = self._glossaries[footer.glossary_digest]
        return Standing(footer.model_copy(update={"glossary": glossary.pairs}), glossary, self.pipeline, self.redo)


def _review(row: Row, index: int) -> Review:
    return lambda stage, segment, translation: stage.review_written(row, index, segment, translation)
