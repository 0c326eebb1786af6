"""`plan`'s figures against a real run's, and its time against the corpus's size."""

import json
import random
from itertools import islice

from benchmarks.speed.rig import Result, different_sentences, processor_seconds, run_ours, slot_server
from translation_pipeline_tests.project import CLI, Project

_SHARDS, _ROWS = 10, 120


def foretold(project: Project) -> list[Result]:
    """Documents of very uneven lengths. The plan has a trial of 150 rows to go by, and reads 300.

    Its CPU time is for a driver that is the limit, so that is measured against a server that answers at once.
    """
    supply, chance = different_sentences(1_000_000), random.Random(0)
    for shard in range(_SHARDS):
        lengths = [min(int(chance.paretovariate(1.3)), 40) for _ in range(_ROWS)]
        texts = ["\n\n".join(" ".join(islice(supply, 2)) for _ in range(length)) for length in lengths]
        project.shard(f"{shard}.parquet", texts, url=[f"site/{chance.random()}" for _ in texts])
    project.set(max_flagged_share=1)
    with slot_server(project, 16, 0.005):
        start_up = processor_seconds(lambda: project.call(*CLI, "run", "--sample", "1"))
        project.call(*CLI, "run", "--sample", "150")
        plan, before = _plan(project, "--max-rows", "300"), _size(project, "_memory/*.sqlite")
        run_ours(project)
    report, planned = project.reports()[-1], plan["stages"]["draft"]
    project.set(output="at-once")
    with slot_server(project, 16):
        cpu = processor_seconds(lambda: run_ours(project)) - start_up
    stage, expected = report["stages"]["draft"], planned["estimate"]
    pairs = {
        "requests": (expected["requests"], stage["requests"], 1.15),
        "prompt tokens": (expected["prompt_tokens"], stage["prompt_tokens"], 1.15),
        "generated tokens": (expected["generation_tokens"], stage["generation_tokens"], 1.15),
        "seconds": (plan["hours"] * 3600, report["seconds"], 1.3),
        "the driver's CPU seconds": (plan["driver_cpu_hours"] * 3600, cpu, 1.5),
        "bytes of output": (plan["disk"]["output_bytes"], _size(project, "*.parquet"), 1.3),
        "bytes of memory": (plan["disk"]["memory_bytes"], _size(project, "_memory/*.sqlite") - before, 1.3),
    }
    return [
        Result(
            f"`plan`, {what}: the factor by which it is off", max(a / b, b / a), goal, f"{a:,.0f} for {b:,.0f}", True
        )
        for what, (a, b, goal) in pairs.items()
    ]


def many_shards(project: Project) -> list[Result]:
    """Each is a link to one file of 25 MB."""
    supply, seconds = different_sentences(200_000), {}
    first = project.input / "0.jsonl"
    first.write_text("".join(json.dumps({"text": "\n\n".join(islice(supply, 10))}) + "\n" for _ in range(18_000)))
    for count in (10, 10_000):
        for file in (project.input / f"{number}.jsonl" for number in range(count)):
            _ = file.exists() or file.hardlink_to(first)
        seconds[count] = processor_seconds(lambda: _plan(project))
    detail = "{:.1f} s, then {:.1f} s".format(*seconds.values())
    return [Result("`plan` on 250 GB over 250 MB: processor time", seconds[10_000] / seconds[10], 1.5, detail, True)]


def _plan(project: Project, *words: str) -> dict:
    printed = project.call(*CLI, "plan", "--json", *words)[1]
    return json.loads(printed[printed.index("{\n") :])


def _size(project: Project, pattern: str) -> int:
    return sum(file.stat().st_size for file in project.output.glob(pattern))
