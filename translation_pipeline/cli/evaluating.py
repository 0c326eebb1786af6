"""`evaluate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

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
from translation_pipeline.errors import SettingsError
from translation_pipeline.units import counted

if TYPE_CHECKING:
    from translation_pipeline.inspection.evaluation import Evaluation


ReferenceColumnOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The source's column that holds the references.")
]
ReferenceFileOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Or a text file with a line for each row, shards in name order.")
]
ColumnOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="The source column to score.", show_default="the first")
]


def references(column: str | None, file: Path | None) -> str | Path:
    if not (given := column or file) or (column and file):
        raise SettingsError("Say where the references are, with either --reference-column or --reference-file.")
    return given


def evaluate(
    config: ConfigOption = DEFAULT_CONFIG,
    reference_column: ReferenceColumnOption = None,
    reference_file: ReferenceFileOption = None,
    column: ColumnOption = None,
    trial: Annotated[bool, flag("--trial", "Score the last `run --sample` or `run --limit`, not the output.")] = False,
    skip_failed: Annotated[
        bool, flag("--skip-failed", "Leave failed rows out. Otherwise they count as empty translations.")
    ] = False,
    max_rows: Annotated[int, typer.Option(min=1, metavar="N", help="Stop after scoring N rows.")] = 10_000,
    partial: PartialOption = False,
    as_json: JsonOption = False,
) -> None:
    """Score the translations against references, with chrF and BLEU.

    With a `refine` stage, the draft is scored beside the refinement, and a paired bootstrap tests the difference.
    For example: `translation-pipeline evaluate --reference-column german`.
    """
    from translation_pipeline.inspection import evaluation
    from translation_pipeline.settings import load_settings

    exam = evaluation.Exam(references(reference_column, reference_file), column, skip_failed, max_rows, partial, trial)
    (print_json if as_json else _show)(evaluation.evaluate(load_settings(config), exam))


def _show(result: "Evaluation") -> None:
    out.print(f"{result.column}: {result.rows_scored:,} of {counted(result.rows, 'row')} scored.", style="bold")
    if result.trial:
        out.print(f"They are the rows of the trial {result.trial}.")
    treatment = "counted as empty translations" if result.failed_rows_count_as == "empty" else "left out"
    out.print(f"Failed rows: {result.rows_failed:,}, {treatment}.")
    if result.rows_without_text:
        out.print(f"Rows with a blank source or reference: {result.rows_without_text:,}, left out.")
    if result.rows_corrected:
        out.print(f"Corrected rows whose model's translation is not known: {result.rows_corrected:,}, left out.")
    if result.rows_read < result.rows:
        out.print(f"Only the first {result.rows_read:,} rows were read; --max-rows reads more.")
    if result.shards_left_out:
        out.print(f"Shards that are not up to date: {len(result.shards_left_out):,}, left out.")
    out.print()
    for metric, signature in {one.metric: one.signature for one in result.scores}.items():
        first, *others = (one for one in result.scores if one.metric == metric)
        line = f"{metric}  {first.system} {first.value:.2f}"
        for one in others:
            line += f"   {one.system} {one.value:.2f}   {one.value - first.value:+.2f}, p = {one.p_value:.3f}"
        out.print(line, style="bold")
        out.print(f"      {signature}", style="dim")
    if any(one.p_value is not None for one in result.scores):
        out.print("\np is from a paired bootstrap. Above 0.05, the difference may well be chance.")
