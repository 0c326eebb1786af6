"""What the commands share: options, output and exit codes."""

import functools
import json
import logging
import os
import signal
from collections.abc import Callable, Sequence
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, ParamSpec

import typer
from rich.console import Console
from rich.text import Text

from translation_pipeline.errors import PipelineError, SettingsError
from translation_pipeline.log import listening
from translation_pipeline.report.plain_text import printable

if TYPE_CHECKING:
    from pydantic import BaseModel

EXIT_FAILED, EXIT_BAD_SETTINGS, EXIT_INTERRUPTED = 1, 2, 130
DEFAULT_CONFIG = Path("translation.yaml")
_LINES_SHOWN = 20
_LOG_STYLES = {logging.WARNING: "yellow", logging.ERROR: "red"}
P = ParamSpec("P")


def _one_file(path: Path) -> Path:
    if os.pathsep in str(path) and not path.exists():
        raise typer.BadParameter(f"{path} lists several files, and a command takes one. Choose it with --config.")
    return path


def flag(name: str, meaning: str, **options: Any) -> Any:
    """An option without a value. Typer would show `<bool>` beside it, as if it took one."""
    return typer.Option(name, help=meaning, metavar="", **options)


ConfigOption = Annotated[
    Path,
    typer.Option(
        "--config", "-c", envvar="TRANSLATION_CONFIG", help="The settings file.", metavar="FILE", callback=_one_file
    ),
]


class RedoChoice(StrEnum):
    flagged = "flagged"
    all = "all"


RedoOption = Annotated[
    RedoChoice | None, typer.Option(help="Request written rows again: the flagged and failed ones, or all.")
]
JsonOption = Annotated[bool, flag("--json", "Print JSON, for scripts.")]
PartialOption = Annotated[bool, flag("--partial", "Go on without the shards that are not translated or out of date.")]


class _PlainConsole(Console):
    """File names and the corpus's text are shown as they are: neither rich nor the terminal acts on them."""

    shows_bar = False

    def __init__(self, stderr: bool) -> None:
        super().__init__(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=stderr)

    def render_str(self, text: str, **options: Any) -> Text:
        return super().render_str(printable(text), **options)

    def on_broken_pipe(self) -> None:
        if not self.stderr:
            super().on_broken_pipe()
        self.quiet = True


out, err = _PlainConsole(stderr=False), _PlainConsole(stderr=True)


def print_json(result: "BaseModel") -> None:
    typer.echo(json.dumps(result.model_dump(mode="json"), indent=2))


def print_some(lines: Sequence[str]) -> None:
    for line in lines[:_LINES_SHOWN]:
        out.print("  " + line.replace("\n", r"\n"))
    if len(lines) > _LINES_SHOWN:
        out.print(f"  and {len(lines) - _LINES_SHOWN:,} more; --json lists all", style="dim")


def _print_record(record: logging.LogRecord) -> None:
    if record.levelno < logging.INFO or (err.shows_bar and hasattr(record, "progress")):
        return
    try:
        err.print(record.getMessage(), style=_LOG_STYLES.get(record.levelno, "dim"))
    except OSError:  # the terminal has closed, which is no reason to fail a run
        err.quiet = True


def tidy_errors(command: Callable[P, None]) -> Callable[P, None]:
    """Shows the log and errors as plain lines, and ends on SIGTERM as on Ctrl-C."""

    @functools.wraps(command)
    def tidy(*args: P.args, **kwargs: P.kwargs) -> None:
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            with listening(_print_record):
                command(*args, **kwargs)
        except PipelineError as error:
            err.print(str(error), style="red")
            raise typer.Exit(EXIT_BAD_SETTINGS if isinstance(error, SettingsError) else EXIT_FAILED) from None
        except KeyboardInterrupt:
            err.print("Interrupted. What was translated is kept.", style="yellow")
            raise typer.Exit(EXIT_INTERRUPTED) from None
        except (typer.Exit, typer.Abort, typer.BadParameter, BrokenPipeError):
            raise
        except Exception as error:
            if os.environ.get("TRANSLATION_DEBUG"):
                raise
            err.print(f"Unexpected {type(error).__name__}: {error}\nTRANSLATION_DEBUG=1 shows where.", style="red")
            raise typer.Exit(EXIT_FAILED) from None
        finally:
            signal.signal(signal.SIGTERM, before)

    return tidy
