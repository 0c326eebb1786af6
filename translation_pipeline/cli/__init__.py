"""The command line's front door. Each command imports its heavy libraries itself, so that `--help` is quick."""

from collections.abc import Callable
from typing import Annotated

import typer

from translation_pipeline.cli import (
    comparing,
    evaluating,
    exporting,
    memory,
    planning,
    reviewing,
    running,
    starting,
    status,
    tuning,
)
from translation_pipeline.cli.terminal import flag, out, tidy_errors

app = typer.Typer(
    help="""Translate a folder of shards in batches on a borrowed GPU.

    In an empty folder, `init` and then `run` translate a sample on the CPU. For your own corpus, edit
    translation.yaml, see the cost with `plan` and try `run --limit 5`. `COMMAND --help` says more.
    """,
    epilog="Exit codes: 0 done, 1 failed, 2 bad settings or options, 130 interrupted.",
    context_settings={"help_option_names": ["--help", "-h"]},
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        out.print(f"translation-pipeline {version('translation-pipeline')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, flag("--version", "Show the version and exit.", callback=_show_version)] = False,
) -> None:
    pass


_COMMANDS: tuple[Callable[..., None], ...] = (
    starting.init,
    starting.profiles,
    starting.settings,
    planning.plan,
    running.run,
    status.status,
    reviewing.rows,
    reviewing.review,
    tuning.tune,
    evaluating.evaluate,
    comparing.compare,
    exporting.export,
)
for command in _COMMANDS:
    app.command()(tidy_errors(command))
app.add_typer(memory.app, name="memory")
