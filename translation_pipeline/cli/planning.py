"""`plan`."""

import json
from textwrap import indent
from typing import TYPE_CHECKING, Annotated, Any

import typer

from translation_pipeline.cli.terminal import (
    DEFAULT_CONFIG,
    EXIT_BAD_SETTINGS,
    EXIT_FAILED,
    ConfigOption,
    JsonOption,
    RedoOption,
    out,
    print_json,
    print_some,
)
from translation_pipeline.units import counted, duration, size

if TYPE_CHECKING:
    from translation_pipeline.inspection.plan.estimate import Estimate
    from translation_pipeline.inspection.plan.plan import Plan, StagePlan

_MARGIN = " " * 12


def plan(
    config: ConfigOption = DEFAULT_CONFIG,
    max_rows: Annotated[
        int, typer.Option(min=1, metavar="N", help="Of more rows than this, read some and scale up. More takes longer.")
    ] = 5000,
    redo: RedoOption = None,
    as_json: JsonOption = False,
) -> None:
    """Say what a run would do and cost, and what would stop it.

    It starts no server, takes no GPU and writes nothing, so it can be used during a run.
    Times come from earlier runs of the same model; `run --limit 500` makes one.
    """
    from translation_pipeline.inspection.plan.plan import make_plan
    from translation_pipeline.pipeline.pipeline import missing_weights
    from translation_pipeline.settings import load_settings

    settings = load_settings(config, {"redo": redo})
    made = make_plan(settings, max_rows)
    (print_json if as_json else _show)(made)
    if made.obstacles:
        raise typer.Exit(EXIT_BAD_SETTINGS if missing_weights(settings) else EXIT_FAILED)


def _show(made: "Plan") -> None:
    stale = made.stale_shards
    out.print(
        f"{counted(made.shards_stale, 'shard')} to translate ({counted(made.rows, 'row')}), {made.shards_done:,} done.",
        style="bold",
    )
    print_some([f"{shard.name}: {counted(shard.rows, 'row')}, {shard.reason}" for shard in stale])
    scanned = f"{made.shards_scanned:,} of {counted(made.shards, 'shard')}" * (made.shards_scanned < made.shards)
    if scanned or made.rows_read < made.rows:
        basis = " and ".join(filter(None, [counted(made.rows_read, "row"), scanned]))
        out.print(f"These figures are scaled up from {basis}; --max-rows reads more.")
    sections = {f"{name}: {stage.model}": _facts(stage) for name, stage in made.stages.items()}
    for title, facts in (sections | {"in all": _totals(made)}).items() if stale else ():
        out.print(f"\n{title}", style="bold")
        for label, text in facts.items():
            out.print(f"  {label:<10}{indent(text, _MARGIN).lstrip()}")
    out.print()
    if made.active_run:
        out.print(f"A new run would wait for {made.active_run}.", style="yellow")
    for warning in made.warnings:
        out.print(f"Warning: {warning}", style="yellow")
    for obstacle in made.obstacles:
        out.print(f"Obstacle: {obstacle}", style="red")
    if not made.obstacles:
        within = f" in the {scanned} that were read" if scanned else ""
        out.print(f"{'No obstacle was found' if stale else 'There is nothing to do'}{within}.", style="green")


def _totals(made: "Plan") -> dict[str, str]:
    at_once = f", with {made.parts} parts at once" * (made.parts > 1)
    totals = {
        "time": "unknown" if made.hours is None else f"about {duration(made.hours * 3600)}{at_once}",
        "driver": f"about {duration(made.driver_cpu_hours * 3600)} of CPU; each part can use one core",
        "disk": f"about {size(made.disk.output_bytes)} for the output, {size(made.disk.memory_bytes)} for the memory",
    }
    saving = f"{made.reasoning_share:.0%} of the text and its cost; `keep: {{reasoning: true}}` leaves it untranslated"
    return totals | ({"reasoning": saving} if made.reasoning_share else {})


def _facts(stage: "StagePlan") -> dict[str, str]:
    facts = {
        "segments": f"{stage.segments:,}: {stage.to_translate:,} to translate, "
        f"{stage.in_memory:,} written or in the memory, {stage.repeated:,} repeated"
    }
    if not stage.to_translate:
        return facts | {"server": "not needed"}
    expected = stage.estimate
    return facts | {
        "requests": f"{stage.requests:,}, without repairs"
        + (f"; about {expected.requests:,} with" if expected.requests else ""),
        "tokens": f"about {expected.prompt_tokens:,} in prompts and {expected.generation_tokens:,} generated",
        "time": _time(expected),
        "server": f"{stage.url}, which already runs" if stage.url else "; ".join(stage.commands) or "see below",
        **({"download": f"{stage.download}, once, when the server starts"} if stage.download else {}),
        "request": _request(stage.sample_request or {}),
    }


def _request(request: dict[str, Any]) -> str:
    """Its fields, and below them the prompt as the model reads it."""
    fields = dict(request)
    turns = [
        f"[{turn['role']}] {content if isinstance(content := turn['content'], str) else _json(content)}"
        for turn in fields.pop("messages", ())
    ]
    prompt = fields.pop("prompt", "\n".join(turns))
    return "\n".join([_json(fields), *(f"│ {line}" for line in prompt.splitlines())])


def _json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def _time(expected: "Estimate") -> str:
    if expected.minutes is None:
        return "unknown until this model has run; `run --limit 500` measures it"
    on_gpu = f"{expected.gpu_minutes:,.1f} GPU minutes" if expected.gpu_minutes else "no GPU taken"
    basis = f"{counted(expected.earlier_runs, 'earlier run')} of {counted(expected.earlier_segments, 'segment')}"
    return f"about {duration(expected.minutes * 60)} ({on_gpu}), going by {basis}"
