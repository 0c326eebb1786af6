"""How time and memory grow with the corpus."""

import os
import random
import time
from itertools import cycle, islice
from pathlib import Path
from unittest.mock import patch

import dagster as dg

from benchmarks.speed.rig import Result, different_sentences, peak_memory, run_ours, slot_server
from translation_pipeline.corpus.formats import Shard
from translation_pipeline.orchestration.building import build_definitions
from translation_pipeline.orchestration.corpus import Corpus
from translation_pipeline.orchestration.resource import SettingsResource
from translation_pipeline.review.desk import Desk, Query
from translation_pipeline_tests.project import Project


def wide(project: Project) -> list[Result]:
    chance, peak, seconds = random.Random(0), {}, {}
    with slot_server(project, 256):
        for rows in (3000, 30_000):
            payload = [chance.randbytes(10_000) for _ in range(rows)]
            project.shard("wide.parquet", list(different_sentences(rows)), payload=payload)
            project.set(output=f"of-{rows}")
            began = time.monotonic()
            peak[rows], seconds[rows] = run_ours(project), time.monotonic() - began
    what = "30,000 rows of 10 kB over 3,000"
    return [
        Result(f"{what}: peak memory", peak[30_000] / peak[3000], 1.1, _both(peak, "MB"), at_most=True),
        Result(f"{what}: time", seconds[30_000] / seconds[3000], 11, _both(seconds, "s"), at_most=True),
    ]


def long(project: Project) -> list[Result]:
    """The smaller run is long enough to fill the queues, whose sizes are fixed."""
    peak = {}
    with slot_server(project, 256):
        for rows in (8000, 80_000):
            project.shard("a.parquet", list(different_sentences(rows)))
            project.set(output=f"of-{rows}")
            peak[rows] = run_ours(project)
    return [Result("80,000 sentences over 8,000: peak memory", peak[80_000] / peak[8000], 1.1, _both(peak, "MB"), True)]


def finished(project: Project) -> list[Result]:
    supply = different_sentences(3000)
    for shard in range(1000):
        project.shard(f"{shard:04}.parquet", list(islice(supply, 3)))
    with slot_server(project, 256):
        project.run()
    definitions = build_definitions([Corpus(project.file)])
    context = dg.build_sensor_context(instance=dg.DagsterInstance.ephemeral(), definitions=definitions)
    with patch.object(Shard, "batches", autospec=True, side_effect=Shard.batches) as reads:
        rerun, began = project.run().seconds, time.monotonic()
        definitions.resolve_sensor_def("new_shards").evaluate_tick(context)
    detail = f"a rerun takes {rerun:.2f} s, a sensor's tick {time.monotonic() - began:.2f} s"
    return [Result("1,000 finished shards: shards whose rows are read", reads.call_count, 0, detail, at_most=True)]


def million(project: Project) -> list[Result]:
    """Prints each asset's time and peak memory. Each sentence stands in four shards."""
    supply, step = cycle(different_sentences(250_000)), SettingsResource.step
    for shard in range(20):
        project.shard(f"{shard:02}.parquet", list(islice(supply, 50_000)))
    del supply

    def measured(resource: SettingsResource, context: dg.AssetExecutionContext, *work: object) -> object:
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        began, result = time.monotonic(), step(resource, context, *work)
        peak = peak_memory(os.getpid())
        print(f"{context.asset_key.to_user_string()}: {time.monotonic() - began:.1f} s, {peak:.0f} MB", flush=True)
        return result

    job = build_definitions([Corpus(project.file)]).resolve_job_def("translate")
    with slot_server(project, 256), patch.object(SettingsResource, "step", measured):
        job.execute_in_process(run_config={"loggers": {"console": {"config": {"log_level": "ERROR"}}}})
    rows, began = project.reports()[0]["rows"], time.monotonic()
    desk = Desk(project.settings(), seed=0)
    desk.overview(), desk.page(Query())
    print(f"the review page's first rows: {time.monotonic() - began:.1f} s", flush=True)
    return [Result("a million rows: rows written", rows["total"], 1_000_000, str(rows))]


def _both(figures: dict[int, float], unit: str) -> str:
    return ", then ".join(f"{figure:.0f} {unit}" for figure in figures.values())
