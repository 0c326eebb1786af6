"""Summarizes the rows' scores as a shard is written, so that no report has to read the rows again."""

from translation_pipeline.corpus.scores import SCORE_COLUMNS, LowRow, ScoreSummary
from translation_pipeline.pipeline.assembly import TranslatedRow
from translation_pipeline.pipeline.samples import shown_cell
from translation_pipeline.units import shortened

_CHARS, _NOTES = 300, 2


def summarize(summaries: dict[str, ScoreSummary], shard: str, first: int, rows: list[TranslatedRow]) -> None:
    """`first` is the number of the first of these rows."""
    for section, summary in summaries.items():
        column = SCORE_COLUMNS[section]
        for number, row in enumerate(rows, first):
            score = row.values.get(column.name)
            summary.count(score, column.top, row.status == "flagged" and column.check in row.checks)
            if score is not None and summary.is_among_lowest(score):
                summary.keep_lowest(_low_row(score, shard, number, row, column.check))


def _low_row(score: float, shard: str, number: int, row: TranslatedRow, check: str) -> LowRow:
    cells = row.cells.values()
    source = "\n\n".join(shown_cell(cell.source, cell.selector) or "" for cell in cells)
    translation = "\n\n".join(shown_cell(cell.final, cell.selector) or "" for cell in cells)
    return LowRow(
        score=score,
        shard=shard,
        row=number,
        notes=[note for note in row.notes if note.startswith(check)][:_NOTES],
        source=shortened(source, _CHARS),
        translation=shortened(translation, _CHARS),
    )
