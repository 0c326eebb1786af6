"""`review` and `rows`."""

import json
import webbrowser
from collections.abc import Iterator
from enum import StrEnum
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from translation_pipeline.cli.terminal import DEFAULT_CONFIG, ConfigOption, JsonOption, flag, out
from translation_pipeline.units import counted

if TYPE_CHECKING:
    from translation_pipeline.review.rows import ShownRow
    from translation_pipeline.settings import Settings


class RowStatusChoice(StrEnum):
    ok = "ok"
    flagged = "flagged"
    failed = "failed"
    skipped = "skipped"


def review(
    config: ConfigOption = DEFAULT_CONFIG,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", show_default="a free one", help="Its port.")] = 0,
    seed: Annotated[int, typer.Option(min=0, metavar="S", help="Chooses the random sample of ok rows.")] = 0,
    open_browser: Annotated[bool, flag("--open", "Also open it in this machine's browser.")] = False,
) -> None:
    """Serve a local page on which to approve, edit or drop rows.

    Each decision goes into the file of corrections at once, and the next `run` applies it. It can be used during a run.
    """
    from translation_pipeline.review.desk import Desk
    from translation_pipeline.review.server import serve
    from translation_pipeline.settings import load_settings

    def announce(address: str) -> None:
        out.print(f"Open {address}", style="bold")
        out.print("Ctrl-C ends it. Then `run` applies the decisions.")
        if open_browser:
            webbrowser.open(address)

    serve(Desk(lambda: load_settings(config), seed), port, announce)


def rows(
    config: ConfigOption = DEFAULT_CONFIG,
    status: Annotated[
        list[RowStatusChoice] | None,
        typer.Option(case_sensitive=False, show_default="flagged and failed", help="May be given several times."),
    ] = None,
    reason: Annotated[str | None, typer.Option(metavar="R", help="Only rows with this note, such as meaning.")] = None,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the first N rows.")] = None,
    report: Annotated[
        str | None, typer.Option(metavar="FILE", help="A run's JSON report, whose settings replace --config.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """List the output's rows that have a status, each with its shard and its number from 0."""
    from translation_pipeline.report.store import settings_of_report
    from translation_pipeline.review.index import Index, statuses_for
    from translation_pipeline.review.rows import shown_rows
    from translation_pipeline.settings import load_settings

    settings = settings_of_report(report) if report else load_settings(config)
    statuses = [one.value for one in status or ()] or statuses_for(reason)
    found = (
        row
        for shard in Index(settings).shards.values()
        for row in shown_rows(shard, shard.rows(statuses, reason)["row"].to_pylist(), settings)
    )
    if as_json:
        _print_json(islice(found, limit))
    else:
        _show(islice(found, limit), settings)


def _print_json(found: Iterator["ShownRow"]) -> None:
    """One array, with a row on each line."""
    typer.echo("[", nl=False)
    for number, row in enumerate(found):
        typer.echo(f"{',' * bool(number)}\n{json.dumps(row.model_dump())}", nl=False)
    typer.echo("\n]")


def _show(found: Iterator["ShownRow"], settings: "Settings") -> None:
    from translation_pipeline.report.passages import Passage, PassageFinder

    count, finder = 0, PassageFinder(settings)
    for row in found:
        count += 1
        score = "" if row.score is None else f", score {row.score:.2f}"
        out.print(f"{row.shard}, row {row.row}: {row.status}{score}", style="bold")
        texts = finder.of([Passage(one.field, one.role, one.source, one.translation) for one in row.texts], row.notes)
        for line in (*row.notes, *(side for text in texts for side in (text.source, text.translation) if side)):
            out.print(f"  {' '.join(line.split())}")
    out.print(f"{counted(count, 'row')}." + " `review` shows them in full." * bool(count))
