"""What only a written row's notes and scores tell: how its texts were made, and what the stages said of them."""

from collections.abc import Mapping

from translation_pipeline.corpus.corrections import CHECK
from translation_pipeline.corpus.output import notes
from translation_pipeline.corpus.output.shards import STATUS_COLUMN
from translation_pipeline.memory import PIECEWISE, Memory
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.record.standing import RecordedRow, Standing
from translation_pipeline.pipeline.rows.row import Row, Text, Written
from translation_pipeline.pipeline.rows.texts import translated
from translation_pipeline.quality import Finding, Severity, reviewing

UNSEEN_FLAGS = {PIECEWISE, "repeat"}  # no check can see them in a text
FLAGS_OF_A_TEXT = {"broken_structure", "untranslated", *(module.CHECK.name for module in reviewing.CHECKS)}

_IGNORED = " (cleared by ignore_checks)"  # it may count again
_NOT_MENDED = "reverted: the existing"


def is_half_mended(standing: Standing, row: RecordedRow) -> bool:
    """Only the old texts beside the replies show why a row is distrusted, so mending must begin with those again."""
    is_open = not (standing.is_settled and standing.has_same_input and standing.has_same_glossary)
    return _is_not_mended(row) and (is_open or (standing.retries and notes.is_unanswered(row.notes)))


def with_history(
    row: Row, plain: Row, standing: Standing, recorded: RecordedRow, pipeline: Pipeline, memory: Memory
) -> Row:
    """`row` is `plain` with its written texts."""
    finals = {(one.source, one.final) for one in recorded.texts}
    stands = all(
        one.correction or ((one.source.value, one.written.final) in finals if one.written else _is_textless(one))
        for one in row.texts
    )
    was_corrected = CHECK in notes.checks_of(recorded.notes)
    has_same_corrections = all(
        bool(one.correction) == (was_corrected and standing.was_corrected(one.source.value)) for one in row.texts
    )
    # The checks read other segments than they did then, or read the assembled text in the place of the replies.
    is_recut = any(
        one.written and len(one.slots) != len(other.slots) for one, other in zip(row.texts, plain.texts, strict=True)
    )
    keeps_flags = is_recut or (stands and standing.has_same_checks and standing.has_same_input)
    findings = _findings(row, standing, recorded, keeps_flags and has_same_corrections)
    # The memory knows more: the segment that each note is about, and the drafts of a cell that has none.
    lacks_draft = any(one.written and one.written.draft is None for one in row.texts)
    if (findings or lacks_draft) and stands and _memory_agrees(plain, row, pipeline, memory):
        texts = (
            one._replace(written=own.written and Written(own.written.final, own.written.draft))
            for one, own in zip(plain.texts, row.texts, strict=True)
        )
        row, findings = plain._replace(texts=tuple(texts)), []
    row = row._replace(findings=(*row.findings, *findings), written=recorded.values)
    if not stands or (standing.retries and notes.is_unanswered(recorded.notes)):
        return row
    is_same, settings = has_same_corrections and standing.has_same_columns, standing.footer.settings
    stages = {
        stage.name: is_same and _but_limit(settings.get(stage.key, {})) == _but_limit(stage.shaping)
        for stage in standing.stages
        if standing.is_settled or not stage.selects
    }
    return row._replace(standing=stages)


def _findings(row: Row, standing: Standing, recorded: RecordedRow, keeps_flags: bool) -> list[tuple[str, Finding]]:
    """The notes that hold, though nothing will give them again. Each with its column."""
    columns = {one.source.column for one in row.texts if one.is_written and not one.correction}
    if not (recorded.notes and columns and standing.translators):
        return []
    beginnings = [*UNSEEN_FLAGS, "mended"]
    beginnings += ["reverted", "pair: only"] if standing.is_settled else []
    beginnings += ["changed"] if _is_not_mended(recorded) else []
    flags = notes.flags_of(recorded.notes) if recorded.values[STATUS_COLUMN] == "flagged" else set()
    ignored = notes.checks_of(note for note in recorded.notes if _IGNORED in note)
    flags |= ignored & {*UNSEEN_FLAGS, *FLAGS_OF_A_TEXT}
    if keeps_flags and (lost := flags & FLAGS_OF_A_TEXT):
        lost -= {one.check for text in row.texts for one in translated(text).findings}
        beginnings += [f"{check}:" for check in lost]
    noted = (notes.parts(note, row.source.cells) for note in recorded.notes if note.startswith(tuple(beginnings)))
    return [
        (column, Finding(check, detail.removesuffix(_IGNORED), Severity.FLAG if check in flags else Severity.NOTE))
        for check, detail, column in noted
        if column in ("", *columns)
    ]


def _memory_agrees(plain: Row, row: Row, pipeline: Pipeline, memory: Memory) -> bool:
    plain = pipeline.answered(plain, memory, [one for one in pipeline.stages if one.selects])
    return not any(memory.must_ask(one.outcome) for one in plain.answers if one.is_needed) and all(
        translated(one).final == other.written.final
        for one, other in zip(plain.texts, row.texts, strict=True)
        if other.written and not other.correction
    )


def _is_not_mended(row: RecordedRow) -> bool:
    return any(note.startswith(_NOT_MENDED) for note in row.notes)


def _is_textless(text: Text) -> bool:
    """It has no prose, or stays failed."""
    return all(own and own[0].is_written and own[0].text is None for own in text.slots)


def _but_limit(shaping: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in shaping.items() if key != "min_score"}
