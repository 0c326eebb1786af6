"""`status`."""

from collections import Counter
from typing import TYPE_CHECKING

from translation_pipeline.cli.terminal import DEFAULT_CONFIG, ConfigOption, JsonOption, out, print_json, print_some
from translation_pipeline.units import counted, duration

if TYPE_CHECKING:
    from translation_pipeline.inspection.status import CorpusStatus, ShardStatus


def status(config: ConfigOption = DEFAULT_CONFIG, as_json: JsonOption = False) -> None:
    """Say what is done, stale, flagged and failed.

    It writes nothing, so it can be used during a run. `rows` lists the flagged and failed rows.
    """
    from translation_pipeline.inspection.status import read_status
    from translation_pipeline.settings import load_settings

    (print_json if as_json else _show)(read_status(load_settings(config)))


def _show(found: "CorpusStatus") -> None:
    states, rows = Counter(shard.state for shard in found.shards), found.rows
    out.print(
        f"{counted(len(found.shards), 'shard')}: "
        f"{states['done']:,} done, {states['stale']:,} stale, {states['unusable']:,} unusable.",
        style="bold",
    )
    worst_first = sorted(found.shards, key=lambda shard: ("unusable", "stale", "done").index(shard.state))
    print_some([f"{shard.state:<9}{shard.name}: {trouble}" for shard in worst_first if (trouble := _trouble(shard))])
    out.print(
        f"{counted(rows.total, 'row')} translated: {rows}.",
        style="bold",
    )
    print_some([f"{reason}: {counted(count, 'row')}" for reason, count in found.reasons.items()])
    if found.reasons:
        out.print("  `rows` lists them, and `review` opens them on a page.", style="dim")
    if found.orphans:
        out.print("Output whose source is gone:", style="bold")
        print_some(found.orphans)
    if found.active_run:
        out.print(f"Under way: {found.active_run}.", style="yellow")
    for one in found.running:
        out.print(f"{f'Part {one.part}: ' * bool(one.part)}{one} Report: {one.report}", style="yellow")
    if last := found.last_run:
        began = f"{last.started_at.astimezone():%Y-%m-%d %H:%M}"
        trial = f" (a trial of {counted(last.row_limit, 'row')})" if last.row_limit else ""
        out.print(f"Last run{trial}: {last.status}, {duration(last.seconds)} from {began}. Report: {last.report}")
        if last.error:
            out.print(last.error, style="red")


def _trouble(shard: "ShardStatus") -> str:
    counts = {"flagged": shard.rows.flagged, "failed": shard.rows.failed} if shard.rows else {}
    return ", ".join(filter(None, [shard.reason, *(f"{count:,} {kind}" for kind, count in counts.items() if count)]))
