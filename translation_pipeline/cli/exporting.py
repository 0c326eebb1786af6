"""`export`."""

from enum import StrEnum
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
from translation_pipeline.units import counted, some


class FileFormat(StrEnum):
    PARQUET = "parquet"
    JSONL = "jsonl"


class ChatFormat(StrEnum):
    SOURCE = "source"
    OPENAI = "openai"


class PairKind(StrEnum):
    SFT = "sft"
    DPO = "dpo"


def export(
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    config: ConfigOption = DEFAULT_CONFIG,
    include_flagged: Annotated[bool, flag("--include-flagged", "Also keep the rows that a check doubts.")] = False,
    min_score: Annotated[
        float | None, typer.Option(min=0, max=1, metavar="S", help="Drop rows whose translation_score is below this.")
    ] = None,
    licence: Annotated[
        str | None,
        typer.Option("--licence", "--license", metavar="ID", help="The source's licence, if its own card names none."),
    ] = None,
    file_format: Annotated[
        FileFormat, typer.Option("--format", case_sensitive=False, help="The format of the data files.")
    ] = FileFormat.PARQUET,
    keep_source: Annotated[
        bool, flag("--keep-source", "Also keep each source text, in a column such as text_en.")
    ] = False,
    chat_format: Annotated[
        ChatFormat,
        typer.Option(case_sensitive=False, help="`openai` gives every chat OpenAI's roles and keys, for TRL."),
    ] = ChatFormat.SOURCE,
    pairs: Annotated[
        PairKind | None, typer.Option(case_sensitive=False, help="Write training data for a translator instead.")
    ] = None,
    allow_unfit: Annotated[
        bool, flag("--allow-unfit", "Export even if a sample shows that too many ok rows are bad. The card says so.")
    ] = False,
    partial: PartialOption = False,
    as_json: JsonOption = False,
) -> None:
    """Write a folder that is ready to train on.

    It holds the `ok` rows, with the translations under the source columns' names, the source's splits
    and a dataset card. `datasets.load_dataset(FOLDER)` reads it.
    """
    from translation_pipeline.export import dataset
    from translation_pipeline.export.rows import Form
    from translation_pipeline.export.summary import Wanted
    from translation_pipeline.settings import load_settings

    settings = load_settings(config)
    wanted = Wanted(("ok", "flagged") if include_flagged else ("ok",), min_score, allow_unfit)
    is_openai = chat_format is ChatFormat.OPENAI
    form = Form(file_format is FileFormat.JSONL, keep_source, is_openai, pairs.value if pairs else None)
    summary = dataset.export(settings, folder, wanted, form, partial, licence)
    if as_json:
        print_json(summary)
        return
    splits = ", ".join(f"{split} {rows:,}" for split, rows in summary.splits.items())
    out.print(f"Wrote {counted(summary.splits.total(), 'row')} to {summary.folder}: {splits}.", style="bold")
    if summary.configs:
        default = summary.default_config if summary.default_config in summary.configs else "all of them merged"
        out.print(f"Its configs are {some(list(summary.configs))}. The default is {default}.")
    if summary.llama_factory_obstacle:
        out.print(f"No dataset_info.json was written for LLaMA-Factory: {summary.llama_factory_obstacle}.")
    dropped = summary.dropped
    skipped = f", besides {dropped['skipped']:,} skipped" if dropped["skipped"] else ""
    out.print(f"Dropped {dropped['failed']:,} failed and {dropped['flagged']:,} flagged{skipped}.")
    if min_score is not None:
        out.print(f"Dropped {summary.below_min_score:,} more with no score of {min_score:g} or higher.")
    out.print(summary.meaning.summary, style="yellow" if summary.meaning.is_unfit else None)
    if summary.existing:
        out.print(str(summary.existing))
    if len(summary.by_length) > 1:
        out.print(
            f"Kept, by source characters: {'; '.join(f'{one.label}: {one.share:.0%}' for one in summary.by_length)}."
        )
    if summary.length_warning:
        out.print(summary.length_warning, style="yellow")
    if summary.texts_without_pair:
        out.print(
            f"No pair was made of {counted(summary.texts_without_pair, 'text')} whose blocks differ from the source's.",
            style="yellow",
        )
    if summary.disagreeing_calls:
        calls = counted(summary.disagreeing_calls, "row")
        out.print(
            f"In {calls}, a tool call quotes the untranslated chat. Set tool_arguments: translate.", style="yellow"
        )
    for name, why in summary.files_left_out.items():
        out.print(f"Left out: {name} ({why}).", style="yellow")
    if summary.rows_without_text:
        blank = counted(summary.rows_without_text, "row")
        out.print(f"Kept, though a translated column is null or empty in the source: {blank}.", style="yellow")
    if not (summary.licence or summary.licence_files):
        out.print("The card says that the source's licence is not known. --licence names it.", style="yellow")
