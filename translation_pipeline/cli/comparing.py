"""`compare`."""

from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated

import typer
from rich import box
from rich.table import Column, Table

from translation_pipeline.cli.evaluating import ColumnOption, ReferenceColumnOption, ReferenceFileOption, references
from translation_pipeline.cli.terminal import JsonOption, flag, out, print_json

if TYPE_CHECKING:
    from translation_pipeline.inspection.compare.comparison import Comparison


def compare(
    a: Annotated[Path, typer.Argument(metavar="A.yaml", help="One settings file.")],
    b: Annotated[Path, typer.Argument(metavar="B.yaml", help="The other, with the same input.")],
    sample: Annotated[int, typer.Option(min=1, metavar="N", help="How many random rows to try.")] = 200,
    seed: Annotated[int, typer.Option(min=0, metavar="S", help="Chooses the sample.")] = 0,
    reference_column: ReferenceColumnOption = None,
    reference_file: ReferenceFileOption = None,
    column: ColumnOption = None,
    fresh: Annotated[
        bool, flag("--fresh", "Use neither the output nor the memory, so that the costs are complete.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Try two settings on one random sample, and say which is better and how sure that is.

    It compares the statuses and, where there are any, the score, the judge and references. No shard is written.
    A page shows the rows that differ most.
    """
    from translation_pipeline.cli.progress_bar import progress_bar
    from translation_pipeline.corpus.folder import Folder
    from translation_pipeline.inspection.compare import comparison
    from translation_pipeline.inspection.compare.view import render_page
    from translation_pipeline.report.model import report_name
    from translation_pipeline.settings import load_settings

    given = references(reference_column, reference_file) if reference_column or reference_file else None
    with ExitStack() as stack, progress_bar():
        first, second = (
            comparison.Contender(
                str(file), load_settings(file, {"memory": stack.enter_context(TemporaryDirectory())} if fresh else {})
            )
            for file in (a, b)
        )
        result = comparison.compare(first, second, sample, seed, given, column, fresh)
    name = report_name(f"{result.a.run_id}-compared", "html")
    Folder(first.settings.output).write(name, render_page(result))
    result.page = f"{first.settings.output}/{name}"
    (print_json if as_json else _show)(result)


def _show(result: "Comparison") -> None:
    from translation_pipeline.inspection.compare.view import conclusion, tables

    for title, (heading, *rows) in tables(result).items():
        columns = (Column(cell, overflow="fold") for cell in heading)
        table = Table(*columns, title=title, title_justify="left", box=box.SIMPLE_HEAD, collapse_padding=True)
        for row in rows:
            table.add_row(*row)
        out.print(table, soft_wrap=False)
    for caveat in result.caveats:
        out.print(caveat, style="yellow")
    if any(cost.memory_hits for side in (result.a, result.b) for cost in side.stages.values()):
        out.print("--fresh measures the cost with an empty memory.", style="yellow")
    out.print(conclusion(result), style="bold")
    out.print(f"Rows that differ: {result.rows_differing:,}. Page: {result.page}")
