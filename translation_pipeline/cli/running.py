"""`run`."""

import atexit
import gc
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from translation_pipeline.cli.side_by_side import show_trial
from translation_pipeline.cli.terminal import (
    DEFAULT_CONFIG,
    EXIT_FAILED,
    ConfigOption,
    JsonOption,
    RedoOption,
    flag,
    out,
    print_json,
)
from translation_pipeline.errors import SettingsError
from translation_pipeline.units import counted, duration

if TYPE_CHECKING:
    from translation_pipeline.report.model import Report


def run(
    config: ConfigOption = DEFAULT_CONFIG,
    limit: Annotated[
        int | None,
        typer.Option(min=1, metavar="N", help="Try only N rows and show them side by side. No shard is written."),
    ] = None,
    sample: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="The same with N random rows from the whole corpus.")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, metavar="S", help="Chooses that sample.")] = 0,
    part: Annotated[
        str | None, typer.Option(metavar="I/N", help="Take only part I of N, from 0. The parts can run at once.")
    ] = None,
    retry_failed: Annotated[
        bool, flag("--retry-failed", "Ask again even for rows that have failed in three runs.")
    ] = False,
    redo: RedoOption = None,
    as_json: JsonOption = False,
) -> None:
    """Translate what is missing or out of date.

    The server starts at the first text that the output and the memory lack, and ends when the stage does.
    A run that is interrupted goes on where it stopped. With new settings, look at `run --sample 5` first.
    """
    # Read when Arrow is imported. Its own allocator holds up to 60 MB more, and more in a longer run.
    os.environ.setdefault("ARROW_DEFAULT_MEMORY_POOL", "system")
    from translation_pipeline.cli.progress_bar import progress_bar

    if sum(option is not None for option in (limit, sample, part)) > 1:
        raise SettingsError("Give only one of --limit, --sample and --part.")
    if redo and (limit or sample):
        raise SettingsError("A trial writes no shard, so it takes no --redo.")
    rows, overrides = (
        limit or sample,
        {key: value for key, value in {"retry_failed": retry_failed, "redo": redo}.items() if value},
    )
    with progress_bar(), _rare_collections():
        report = _translate(config, overrides, rows, seed if sample else None, part)
    if as_json:
        print_json(report)
    else:
        (show_trial if rows else _show_rows)(report)
        _show_cost(report)
        if report.error:
            out.print(f"The run failed: {report.error.splitlines()[0].removesuffix(':')}", style="bold red")
    if report.status == "failed":
        raise typer.Exit(EXIT_FAILED)


@contextmanager
def _rare_collections() -> Iterator[None]:
    """By default Python walks the waiting requests again and again. Only here is the process ours to tune."""
    usual = gc.get_threshold()
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # or it walks all that was imported once more, at the exit
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _translate(
    config: Path, overrides: Mapping[str, object], rows: int | None, seed: int | None, typed: str | None
) -> "Report":
    from translation_pipeline.settings import load_settings
    from translation_pipeline.settings.part import Part

    settings = load_settings(config, overrides)  # a mistake shows before Dagster's slow import
    part = None if typed is None else Part.parse(typed)
    if rows:
        from translation_pipeline.inspection.trial import try_rows

        return try_rows(settings, rows, seed).report
    from translation_pipeline.orchestration.in_process import materialize

    return materialize(config, overrides, part)


def _show_rows(report: "Report") -> None:
    rows, shards = report.rows, report.shards
    out.print(
        f"{f'Part {report.part}: ' * bool(report.part)}{counted(rows.total, 'row')}: {rows}. "
        f"Wrote {counted(shards.written, 'shard')} in {duration(report.seconds)}"
        + (f"; {shards.left:,} left for the next run." if shards.left else "."),
        style="bold",
    )
    if report.meaning:
        out.print(report.meaning.summary)
    if report.existing:
        out.print(str(report.existing))
    if report.reasons:
        out.print(f"Notes: {', '.join(f'{reason} {count:,}' for reason, count in report.reasons.items())}.")
    if rows.flagged or rows.failed:
        out.print("`review` opens the flagged and failed rows on a page, and `rows` lists them.")
    out.print(f"Output: {report.output}")


def _show_cost(report: "Report") -> None:
    out.print(f"Report: {report.file('html')}")
    for name, stage in report.enabled_stages.items():
        if stage.requests:
            out.print(
                f"{name}: {counted(stage.requests, 'request')} in {duration(stage.translating_seconds)}, "
                f"{stage.generation_tokens_per_second or stage.prompt_tokens_per_second:,.0f} tokens/s, "
                f"after {duration(stage.startup_seconds)} of start-up."
            )
        for advice in stage.advice:
            out.print(f"{name}: {advice}")
