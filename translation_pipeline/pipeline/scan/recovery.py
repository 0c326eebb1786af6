"""Refills a lost memory from the output: each written text is aligned with its source, and its segments are stored."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import groupby
from typing import Any

from translation_pipeline import quality, text
from translation_pipeline.corpus.corrections import CHECK, source_digest
from translation_pipeline.corpus.fields.paths import cells
from translation_pipeline.corpus.fields.selection import Selection, SourceCell
from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.output.notes import checks_of
from translation_pipeline.corpus.output.shards import NOTES_COLUMN, STATUS_COLUMN, Footer, OutputShard
from translation_pipeline.corpus.output.written_rows import WrittenRow
from translation_pipeline.errors import ShardError, TextError
from translation_pipeline.log import get_logger
from translation_pipeline.memory import PIECEWISE, RECOVERED, Memory, Outcome
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.progress import Ticker
from translation_pipeline.pipeline.rows.row import Answer, Row, Text
from translation_pipeline.pipeline.stages import TranslationStage

log = get_logger(__name__)
_WITHDRAWN = Outcome("withdrawn", None, tries=0)


def lost_memories(footer: Footer, memory: Memory) -> list[str]:
    """A release that named no memory may have lost it too."""
    return [name for name in footer.memories or ["unnamed"] if not memory.has(name)]


def recover(pipeline: Pipeline, memory: Memory, outputs: Iterable[str], same_corrections: Iterable[str]) -> None:
    """Takes the names of written shards. Each is read once for a memory."""
    folder, ticker, names = Folder(pipeline.settings.output), Ticker(), list(outputs)
    for number, name in enumerate(names):
        ticker.count("recovering the memory", number, len(names), "shards")
        with suppress(ShardError):  # what it holds is then asked for again
            if not (file := folder.find(name)):
                continue
            shard = OutputShard(folder, file)
            stages = pipeline.translators_of(shard.footer)
            mark = f"recovered {name} {[stage.name for stage in stages]} {lost_memories(shard.footer, memory)}"
            if stages and lost_memories(shard.footer, memory) and not memory.has(mark):
                _Recovery(shard, stages, pipeline, memory, name in same_corrections).run()
                memory.note(mark)
    memory.commit()


class _Recovery:
    def __init__(
        self,
        shard: OutputShard,
        stages: Sequence[TranslationStage],
        pipeline: Pipeline,
        memory: Memory,
        has_same_corrections: bool,
    ) -> None:
        self._shard, self._stages, self._pipeline, self._memory = shard, stages, pipeline, memory
        self._footer = footer = shard.footer
        self._corrected = None if footer.corrected is None else set(footer.corrected)
        if self._corrected is None and has_same_corrections:
            self._corrected = set(map(source_digest, pipeline.corrections.sources))

    def run(self) -> None:
        selection = Selection(self._shard, self._pipeline.settings, strict=False)
        added = [*self._footer.added_columns, STATUS_COLUMN, NOTES_COLUMN]
        for batch in self._shard.batches(list(dict.fromkeys([*selection.columns, *added]))):
            columns = {name: cells(batch.rows.column(name)) for name in added}
            for index, source in enumerate(selection.rows_of(batch)):
                written = {name: values[index] for name, values in columns.items()}
                # No check sees in its text that a sentence was translated in pieces.
                if written[STATUS_COLUMN] != "skipped" and PIECEWISE not in checks_of(written[NOTES_COLUMN]):
                    self._of_row(self._pipeline.row(source, {}), written)

    def _of_row(self, row: Row, written: WrittenRow) -> None:
        for stage in self._pipeline.up_to(self._stages[-1]):
            answers = stage.answers(row, self._memory)
            if isinstance(stage, TranslationStage) and (new := [at for at, one in answers.items() if one.is_new]):
                for index, places in groupby(new, lambda place: place[0]):
                    self._of_text(row, index, stage, {at[1]: answers[at] for at in places}, written)
                answers = stage.answers(row, self._memory)
            row = stage.apply(row, answers)

    def _of_text(
        self, row: Row, index: int, stage: TranslationStage, answers: dict[int, Answer], written: WrittenRow
    ) -> None:
        own, noted = row.texts[index], checks_of(written[NOTES_COLUMN])
        cell, name = row.source.cells[own.source.column], self._footer.columns.get(own.source.column, "")
        place = sum(other.source.column == own.source.column for other in row.texts[:index])
        final, draft = (_text_at(cell, written.get(one), place) for one in (name, f"{name}_draft"))
        if CHECK in noted and (self._corrected is None or source_digest(own.source.value) in self._corrected):
            final = None
        is_draft = "refine" in self._footer.models and not stage.refines
        whole = draft if is_draft else final
        if whole is None or (stage.refines and "reverted" in noted and final == draft):
            return  # no text tells why a refinement was reverted
        translations = _aligned(own, whole)
        for segment, answer in answers.items():
            translation = translations[segment]
            findings = () if translation is None else stage.review_stored(answer.question, translation)
            status = stage.status(answer.question, findings)
            is_wrong = (
                translation is None
                or status == "failed"
                or (whole == final and any(one.check not in noted for one in findings))
            )
            # A text that is still its source may be in a field that an earlier release did not choose.
            if (is_wrong and whole == final and self._objects(own, whole, noted)) or (
                whole == own.source.value and self._footer.untranslated is None and not noted
            ):
                self._memory.put(answer.key, stage.name, "", _WITHDRAWN)
            elif not is_wrong:
                outcome = Outcome(
                    status, None if status == "reverted" else translation, findings, 1, quality.VERSION, RECOVERED
                )
                self._memory.put(answer.key, stage.name, answer.question.segment.text, outcome)

    def _objects(self, own: Text, whole: str, noted: set[str]) -> bool:
        """Whether today's checks find something new in a whole text. One segment of it may only be misaligned."""
        with suppress(TextError):
            findings = (
                ()
                if self._pipeline.is_of_today(self._footer)
                else quality.review_whole(own.source.value, whole, own.document.options)
            )
            is_name_lost = bool(quality.lost_names(sorted(own.names), whole)) and "names" not in noted
            return is_name_lost or any(one.check not in noted and not one.is_doubt for one in findings)
        return False


def _text_at(cell: SourceCell, value: Any, place: int) -> str | None:
    with suppress(TextError):
        if len(texts := cell.selector.texts(value)) == len(cell.texts):
            return texts[place].value
    return None


def _aligned(own: Text, whole: str) -> Sequence[str | None]:
    """Only if they give the same text again."""
    with suppress(TextError, ValueError):
        found = text.align(own.document, whole).segment_translations()
        known = [one for one in found if one is not None]
        if own.existing or (len(known) == len(found) and own.document.assemble(known).text.split() == whole.split()):
            return found
    return [None] * len(own.document.segments)
