"""`run`."""

from typing import TYPE_CHECKING, Annotated

import typer

from translation_pipeline.cli.terminal import DEFAULT_CONFIG, EXIT_FAILED, ConfigOption, out

if TYPE_CHECKING:
    from translation_pipeline.report.model import Report


def run(
    config: ConfigOption = DEFAULT_CONFIG,
    retry_failed: Annotated[
        bool, typer.Option("--retry-failed", help="Ask again even for rows that have failed in three runs.")
    ] = False,
) -> None:
    """Translate what is missing or out of date. A run that is interrupted goes on where it stopped."""
    from translation_pipeline.orchestration.in_process import materialize

    report = materialize(config, {"retry_failed": True} if retry_failed else {})
    _summarise(report)
    if report.status == "failed":
        raise typer.Exit(EXIT_FAILED)


def _summarise(report: "Report") -> None:
    rows = report.rows
    out.print(f"{rows.total:,} rows: {rows.ok:,} ok, {rows.flagged:,} flagged, {rows.failed:,} failed.", style="bold")
    for name, stage in report.stages.items():
        if stage.requests:
            out.print(
                f"{name}: {stage.requests:,} requests in {stage.translating_seconds:.1f} s, "
                f"{stage.generation_tokens_per_second:,.0f} tokens/s, after {stage.startup_seconds:.1f} s of start-up."
            )
    out.print(f"Output: {report.output}")
    out.print(f"Report: {report.output}/_runs/{report.run_id}.html")
