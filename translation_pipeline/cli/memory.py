"""`memory show` and `memory prune`."""

import json
import time
from contextlib import closing
from enum import StrEnum
from typing import Annotated, Any

import typer

from translation_pipeline.cli.terminal import DEFAULT_CONFIG, ConfigOption, JsonOption, flag, out, tidy_errors
from translation_pipeline.errors import SettingsError
from translation_pipeline.units import counted

app = typer.Typer(help="Look into the translation memory, or make it smaller.", no_args_is_help=True)


class StatusChoice(StrEnum):
    ok = "ok"
    flagged = "flagged"
    failed = "failed"
    reverted = "reverted"


@app.command()
@tidy_errors
def show(
    config: ConfigOption = DEFAULT_CONFIG,
    status: Annotated[StatusChoice | None, typer.Option(help="Also list the newest segments with this status.")] = None,
    limit: Annotated[int, typer.Option(min=1, help="How many to list.")] = 10,
    as_json: JsonOption = False,
) -> None:
    """Count the stored segments by stage and status. It can be used during a run."""
    from translation_pipeline.memory import Memory
    from translation_pipeline.settings import load_settings

    with closing(Memory(load_settings(config))) as memory:
        counts = [{"stage": stage, "status": kind, "segments": count} for stage, kind, count in memory.counts()]
        listed: list[dict[str, Any]] = [
            {
                "stage": stage,
                "source": source,
                "text": one.text,
                "reasons": list(map(str, one.findings)),
                "tries": one.tries,
            }
            for stage, source, one in (memory.newest(status, limit) if status else ())
        ]
    size = memory.path.stat().st_size if memory.path.exists() else 0
    if as_json:
        out.print(json.dumps({"path": str(memory.path), "bytes": size, "counts": counts, "segments": listed}))
        return
    out.print(f"{memory.path}: {size / 1e6:,.1f} MB")
    for count in counts:
        out.print("{stage:<7} {status:<9} {segments:>11,}".format(**count))
    for segment in listed:
        shown = segment | {"reasons": "; ".join(segment["reasons"])}
        out.print("".join(f"\n{key:<8}{value}" for key, value in shown.items() if value))


@app.command()
@tidy_errors
def prune(
    config: ConfigOption = DEFAULT_CONFIG,
    unused: Annotated[bool, flag("--unused", "Only what this corpus no longer needs, and no other has used.")] = False,
    status: Annotated[list[StatusChoice] | None, typer.Option(help="Only segments with this status.")] = None,
    older_than: Annotated[float | None, typer.Option(min=0, metavar="DAYS", help="Only older segments.")] = None,
) -> None:
    """Delete the segments that meet every condition given.

    Written rows stay as they are. To request some again, use `run --redo`.
    """
    from translation_pipeline.pipeline.pruning import prune_memory
    from translation_pipeline.settings import load_settings

    if not (unused or status or older_than is not None):
        raise SettingsError("Say what to delete: --unused, --status or --older-than.")
    stored_before = None if older_than is None else time.time() - older_than * 86400
    deleted = prune_memory(load_settings(config), unused, status or [], stored_before)
    out.print(f"Deleted {counted(deleted, 'segment')}.")
