"""The rows of a trial, beside their translations."""

from collections import Counter
from typing import TYPE_CHECKING

from rich import box
from rich.table import Column, Table

from translation_pipeline.cli.terminal import out
from translation_pipeline.units import counted, shortened

if TYPE_CHECKING:
    from translation_pipeline.pipeline.publish.samples import Sample
    from translation_pipeline.report.model import Report

_ROWS, _CHARS = 20, 500
_STYLES = {"flagged": "yellow", "failed": "red"}


def show_trial(report: "Report") -> None:
    if not report.samples:
        out.print("No row is left to try." if report.shards.left else "No shard needs translating, so none was tried.")
        return
    statuses = {(one.shard, one.row): one.status for one in report.samples}
    chosen = set(sorted(statuses, key=lambda row: statuses[row] == "ok")[:_ROWS])
    shown = [one for one in report.samples if (one.shard, one.row) in chosen]
    out.print(_table(shown, any(one.draft is not None for one in shown)), soft_wrap=False)
    counts = Counter(statuses.values())
    out.print(
        f"{counted(len(statuses), 'row')} tried: {counts['ok']:,} ok, {counts['flagged']:,} flagged, "
        f"{counts['failed']:,} failed." + (" The report shows them all." if len(statuses) > _ROWS else ""),
        style="bold",
    )
    out.print("No shard was written. The memory keeps these translations for the full run.")


def _table(samples: list["Sample"], has_drafts: bool) -> Table:
    titles = ["source", "draft", "final"] if has_drafts else ["source", "translation"]
    texts = [Column(title, ratio=3, overflow="fold") for title in titles]
    table = Table(Column("row", ratio=2, overflow="fold"), *texts, box=box.SQUARE, show_lines=True, expand=True)

    def add(label: list[str], status: str, source: str | None, draft: str | None, final: str | None) -> None:
        cells = [source, draft, final] if has_drafts else [source, final]
        table.add_row("\n".join(label), *(shortened(cell or "", _CHARS) for cell in cells), style=_STYLES.get(status))

    for one in samples:
        add(
            [f"{one.shard}:{one.row} {one.column}", one.status, *one.notes],
            one.status,
            one.source,
            one.draft,
            one.final,
        )
        for doubt in one.doubts:
            if doubt.source != one.source:  # it is a part of a longer text
                add(["its segment", *doubt.reasons], one.status, doubt.source, None, doubt.translation)
    return table
