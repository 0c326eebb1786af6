"""What the commands share: options, output and exit codes."""

import functools
import logging
import signal
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, ParamSpec

import typer
from rich.console import Console

from translation_pipeline.errors import PipelineError, SettingsError

EXIT_FAILED, EXIT_BAD_SETTINGS, EXIT_INTERRUPTED = 1, 2, 130

ConfigOption = Annotated[
    Path, typer.Option("--config", "-c", envvar="TRANSLATION_CONFIG", help="The settings file.", metavar="FILE")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")]
DEFAULT_CONFIG = Path("translation.yaml")

# No markup: file names and the corpus's text are printed as they are.
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)
P = ParamSpec("P")


class _ToTerminal(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        err.print(record.getMessage(), style="yellow" if record.levelno >= logging.WARNING else "dim")


def tidy_errors(command: Callable[P, None]) -> Callable[P, None]:
    """Shows the log and errors as plain lines, and ends on SIGTERM as on Ctrl-C."""

    @functools.wraps(command)
    def tidy(*args: P.args, **kwargs: P.kwargs) -> None:
        log, handler = logging.getLogger("translation_pipeline"), _ToTerminal(logging.INFO)
        log.setLevel(logging.DEBUG)
        log.addHandler(handler)
        before = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            command(*args, **kwargs)
        except PipelineError as error:
            err.print(str(error), style="red")
            raise typer.Exit(EXIT_BAD_SETTINGS if isinstance(error, SettingsError) else EXIT_FAILED) from None
        except KeyboardInterrupt:
            err.print("Interrupted. What was translated is kept.", style="yellow")
            raise typer.Exit(EXIT_INTERRUPTED) from None
        finally:
            signal.signal(signal.SIGTERM, before)
            log.removeHandler(handler)

    return tidy
