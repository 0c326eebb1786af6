"""`tune`."""

import json
from typing import TYPE_CHECKING, Annotated

import typer
from rich.table import Column, Table

from translation_pipeline.cli.terminal import DEFAULT_CONFIG, ConfigOption, JsonOption, flag, out
from translation_pipeline.errors import SettingsError

if TYPE_CHECKING:
    from translation_pipeline.inspection.tuning import Sweep

_WORTH_CACHING = 1.05


def tune(
    config: ConfigOption = DEFAULT_CONFIG,
    stage: Annotated[str, typer.Option(metavar="NAME", help="Whose server to measure: `draft` or `refine`.")] = "draft",
    up_to: Annotated[int, typer.Option(min=1, help="The highest concurrency to try.")] = 256,
    seconds: Annotated[float, typer.Option(min=0, help="How long each step lasts, at least.")] = 20,
    compare_prefix_caching: Annotated[
        bool, flag("--compare-prefix-caching", "Measure twice: with prefix caching off, then on.")
    ] = False,
    as_json: JsonOption = False,
) -> None:
    """Find the `max_num_seqs` at which your server is fastest on your corpus.

    It takes its turn on the GPU, starts one server and sends it a sample at doubling concurrency. Nothing is stored.
    """
    from translation_pipeline.inspection.tuning import sweep
    from translation_pipeline.pipeline.pipeline import Pipeline
    from translation_pipeline.pipeline.stages import STAGES
    from translation_pipeline.settings import choose, load_settings

    own = choose({kind.name: kind for kind in STAGES}, stage, "--stage").section(load_settings(config))
    if own is None:
        raise SettingsError(f"--stage {stage}: {config} has no {stage} section.")
    if compare_prefix_caching and own.server.url:
        raise SettingsError("--compare-prefix-caching: the server at url cannot be started with other flags.")
    modes = [{"prefix_caching": False}, {"prefix_caching": True}] if compare_prefix_caching else [{}]
    servers = [{"max_num_seqs": up_to, "concurrency": None, **mode} for mode in modes]
    pipelines = [Pipeline(load_settings(config, {stage: {"server": server}})) for server in servers]
    sweeps = [sweep(each, one, seconds) for each in pipelines for one in each.stages if one.name == stage]
    fastest = [max(step.speed for step in one.steps) for one in sweeps]
    chosen = sweeps[-1] if fastest[-1] > _WORTH_CACHING * fastest[0] else sweeps[0]
    advice = {"max_num_seqs": chosen.max_num_seqs, "prefix_caching": chosen.prefix_caching}
    if as_json:
        typer.echo(json.dumps({"recommended": advice, "sweeps": [one.model_dump() for one in sweeps]}, indent=2))
        return
    for one in sweeps:
        out.print(_table(one))
    if chosen.prefix_caching and chosen.repeated_segments:
        out.print("The corpus is so small that segments were repeated, which flatters the prefix cache.")
    if chosen.max_num_seqs == up_to:
        out.print("It was still gaining at the last step: try a higher --up-to.")
    now = own.server.max_num_seqs if "max_num_seqs" in own.server.model_fields_set else "left to the run"
    out.print(f"Recommended under {stage}.server (max_num_seqs is now {now}):", style="bold")
    for key, value in advice.items():
        out.print(f"  {key}: {json.dumps(value)}")


def _table(sweep: "Sweep") -> Table:
    headings = ("in flight", "tokens/s", "requests/s", "median latency", "longest")
    title = f"Prefix caching {'on' if sweep.prefix_caching else 'off'}"
    table = Table(*(Column(heading, justify="right") for heading in headings), title=title, box=None)
    for step in sweep.steps:
        rates = f"{step.generation_tokens_per_second:,.0f}", f"{step.requests_per_second:,.1f}"
        waits = f"{step.latency_median_seconds:.2f} s", f"{step.latency_most_seconds:.2f} s"
        table.add_row(str(step.concurrency), *rates, *waits, style="bold" * (step.concurrency == sweep.max_num_seqs))
    return table
