"""Puts a row's translated texts back into its cells, and gives the row its status."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from translation_pipeline.corpus.fields.paths import FieldSelector
from translation_pipeline.corpus.fields.selection import SourceCell, SourceRow
from translation_pipeline.corpus.output.shards import NOTES_COLUMN, STATUS_COLUMN, RowStatus, added_columns, has_drafts
from translation_pipeline.corpus.output.written_rows import WrittenRow
from translation_pipeline.memory import Candidate
from translation_pipeline.pipeline.rows.agreement import agreed
from translation_pipeline.pipeline.rows.checks import row_findings
from translation_pipeline.pipeline.rows.row import Row
from translation_pipeline.pipeline.rows.texts import TranslatedText, translated
from translation_pipeline.quality import Finding, Severity, weighed
from translation_pipeline.quality.rows.links import LINK
from translation_pipeline.settings import Settings

_MOST_NOTES = 20
_STATUSES: dict[Severity, RowStatus] = {Severity.NOTE: "ok", Severity.FAIL: "failed"}


class Cell(NamedTuple):
    selector: FieldSelector
    source: Any = None
    final: Any = None
    draft: Any = None  # the first stage's, where there are several
    selected: Sequence[Candidate] = ()  # of which it is made


class TranslatedRow(NamedTuple):
    cells: dict[str, Cell]
    status: RowStatus
    notes: list[str]  # each begins with its check's name; with several columns it ends with the column's
    values: dict[str, Any]  # of the stages' own columns
    findings: Sequence[Finding] = ()  # before they are weighed; a row that is read from the output has only its notes

    @classmethod
    def of_output(cls, source: SourceRow, written: WrittenRow, settings: Settings) -> "TranslatedRow":
        cells = {}
        for column, cell in source.cells.items():
            final, draft, *_ = *map(written.get, added_columns(column, settings)), None
            cells[column] = Cell(cell.selector, cell.value, final, draft)
        return cls(cells, written[STATUS_COLUMN], written[NOTES_COLUMN], written)

    def as_written(self, settings: Settings) -> WrittenRow:
        written = self.values | {STATUS_COLUMN: self.status, NOTES_COLUMN: self.notes}
        for column, cell in self.cells.items():
            written.update(zip(added_columns(column, settings), (cell.final, cell.draft), strict=False))
        return written


def assemble(row: Row, settings: Settings) -> TranslatedRow:
    """Without the stages' columns."""
    texts, values, disagreements = agreed(row, [translated(text) for text in row.texts])
    cells, findings = {}, list[tuple[str, Finding]]()
    for column, source in row.source.cells.items():
        own = [at for at, text in enumerate(row.texts) if text.source.column == column]
        is_corrected = bool(own) and all(row.texts[at].correction or row.texts[at].source.is_value for at in own)
        if row.skipped or "" in row.errors or column in row.errors:
            cells[column] = Cell(source.selector)
            findings += (
                [(column, Finding("bad_input", row.errors[column], Severity.FAIL))] if column in row.errors else []
            )
        elif source.misfit and not (is_corrected or row.texts[own[0]].may_be_mended):
            cells[column] = Cell(source.selector, source.value, source.unpaired)
            findings.append(
                (column, Finding("changed", source.misfit, Severity.FLAG if source.unpaired else Severity.FAIL))
            )
        else:
            cells[column] = _cell(source, [texts[at] for at in own], settings)
            findings += [(column, one) for at in own for one in _of_text(row, at, texts[at])]
    if values or row.links.has_offsets:
        cells, lost = _with_links(row, texts, cells, values)
        disagreements += lost
    findings += [*row.findings, *row_findings(row, texts, settings), *disagreements]
    findings += [("", Finding("bad_input", row.errors[""], Severity.FAIL))] if "" in row.errors else []
    found = [_standing(one, row, settings) for _, one in findings]
    final = weighed(found, _segments(row, texts))
    worst = max((one.severity for one in final), default=Severity.NOTE)
    status = "skipped" if row.skipped else _STATUSES.get(worst, "flagged")
    noted = [(column, one) for (column, _), one in zip(findings, final, strict=True)]
    skipped = [row.skipped] if row.skipped else []
    notes = _notes([*noted, *(("", one) for one in skipped)], len(cells) > 1)
    before = row.written.get(NOTES_COLUMN, ())
    return TranslatedRow(cells, status, list(before) if set(before) == set(notes) else notes, {}, [*found, *skipped])


def _standing(finding: Finding, row: Row, settings: Settings) -> Finding:
    if finding.check in settings.ignore_checks and not finding.unusable:
        return finding.cleared("ignore_checks")
    return finding.cleared(row.cleared_by) if row.cleared_by and finding.kind == "doubt" else finding


def _segments(row: Row, texts: list[TranslatedText]) -> Iterator[tuple[str, Sequence[Finding]]]:
    """A prompt that the model has answered spoils all of its row, however long the rest is."""
    for index, text in enumerate(texts):
        for one in text.selected:
            is_answered = any(each.check == "answer" for each in one.findings) and row.shape.prompts(index)
            yield one.source.text, () if is_answered and len(texts) > 1 else one.findings


def _cell(source: SourceCell, texts: list[TranslatedText], settings: Settings) -> Cell:
    def value(sides: list[str | None]) -> Any:
        if len(whole := [one for one in sides if one is not None]) < len(sides):
            return None  # a chat with a turn missing would be worse than none
        return source.replace(whole)  # the values of its calls come last, and are left over

    final = value([one.final for one in texts])
    draft = value([one.draft for one in texts]) if has_drafts(settings) and final is not None else None
    return Cell(source.selector, source.value, final, draft, [one for text in texts for one in text.selected])


def _with_links(
    row: Row, texts: list[TranslatedText], cells: dict[str, Cell], values: dict[str, str]
) -> tuple[dict[str, Cell], list[tuple[str, Finding]]]:
    """With the calls, results and offsets that follow from the texts."""
    pairs = [(text.source, one) for text, one in zip(row.texts, texts, strict=True)]
    chosen = [(source.value, one) for source, one in pairs if not source.is_value]
    drafted = values | {source.value: one.draft for source, one in pairs if source.is_value and one.draft}
    finals, lost = row.source.linked(
        {name: cell.final for name, cell in cells.items()}, [(source, one.final) for source, one in chosen], values
    )
    drafts, _ = row.source.linked(
        {name: cell.draft for name, cell in cells.items()}, [(source, one.draft) for source, one in chosen], drafted
    )
    findings = [("", LINK.finding(f"the offsets in {path} do not fit the translation")) for path in lost]
    return {name: cell._replace(final=finals[name], draft=drafts[name]) for name, cell in cells.items()}, findings


def _of_text(row: Row, index: int, text: TranslatedText) -> Iterator[Finding]:
    """A row may have dozens of tools, and their descriptions are too terse for the checks that only doubt."""
    source, misfit = row.texts[index], row.source.cells[row.texts[index].source.column].misfit
    for finding in text.findings:
        yield (
            finding.cleared("being a tool's description")
            if finding.kind == "doubt" and row.shape.is_tool(index) and not source.source.is_value
            else finding
        )
    if source.lacks_existing and text.final is not None:
        yield Finding("mended", "changed" if misfit else "missing", Severity.NOTE)


def _notes(findings: list[tuple[str, Finding]], names_column: bool) -> list[str]:
    """Of too many, one of each check is kept."""
    notes = {f"{one} [{column}]" if names_column and column else str(one): one.check for column, one in findings}
    if len(notes) <= _MOST_NOTES:
        return list(notes)
    firsts = set({check: note for note, check in reversed(notes.items())}.values())
    kept = set(sorted(notes, key=lambda note: note not in firsts)[:_MOST_NOTES])
    return [*(note for note in notes if note in kept), f"more: {len(notes) - _MOST_NOTES} further notes"]
