"""The command line's front door. Each command imports its heavy libraries itself, so that `--help` is quick."""

import typer

from translation_pipeline.cli import memory, running, starting
from translation_pipeline.cli.terminal import tidy_errors

app = typer.Typer(
    help="Translate a folder of shards in batches on a borrowed GPU. Begin with `init`, then `run`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="markdown",
)
for command in (starting.init, starting.profiles, running.run):
    app.command()(tidy_errors(command))
app.add_typer(memory.app, name="memory")
