"""`export`."""

from pathlib import Path
from typing import Annotated

import typer

from translation_pipeline.cli.terminal import (
    DEFAULT_CONFIG,
    ConfigOption,
    JsonOption,
    PartialOption,
    flag,
    out,
    print_json,
)
from translation_pipeline.units import counted


def export(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    config: ConfigOption = DEFAULT_CONFIG,
    include_flagged: Annotated[bool, flag("--include-flagged", "Also keep the rows that a check doubts.")] = False,
    licence: Annotated[
        str | None,
        typer.Option("--licence", "--license", metavar="ID", help="The source's licence, if its own card names none."),
    ] = None,
    partial: PartialOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a folder that is ready to train on.

    It holds the `ok` rows, with the translations under the source columns' names, the source's splits
    and a dataset card. `datasets.load_dataset(FOLDER)` reads it.
    """
    from translation_pipeline.export import dataset
    from translation_pipeline.settings import load_settings

    summary = dataset.export(load_settings(config), folder, include_flagged, partial, licence)
    if as_json:
        print_json(summary)
        return
    splits = ", ".join(f"{split} {rows:,}" for split, rows in summary.splits.items())
    out.print(f"Wrote {counted(summary.splits.total(), 'row')} to {summary.folder}: {splits}.", style="bold")
    out.print(f"Dropped {summary.dropped['failed']:,} failed and {summary.dropped['flagged']:,} flagged.")
    if summary.shards_left_out:
        out.print(f"Left out, as not up to date: {counted(len(summary.shards_left_out), 'shard')}.", style="yellow")
    if summary.rows_without_text:
        blank = counted(summary.rows_without_text, "row")
        out.print(f"Kept, though a translated column is null or empty in the source: {blank}.", style="yellow")
    if summary.untranslated_columns:
        left = ", ".join(summary.untranslated_columns)
        out.print(f"Not translated, though trainers read them: {left}. Add them to columns.", style="yellow")
    if not (summary.licence or summary.licence_files):
        out.print("The card says that the source's licence is not known. --licence names it.", style="yellow")
