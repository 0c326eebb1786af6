"""Several drivers, and several stages."""

import json
import time
from datetime import datetime
from itertools import islice

from benchmarks.speed.rig import SLOT_SERVER, Result, different_sentences, release, run_ours
from translation_pipeline_tests.project import CLI, Project
from translation_pipeline_tests.public_data import public


def drivers(project: Project) -> list[Result]:
    """The servers set the pace, since a small machine has no core for each driver."""
    supply, seconds, commands = different_sentences(1280), {}, {}
    for shard in range(16):
        project.shard(f"{shard:02}.parquet", list(islice(supply, 80)))
    project.set_server(command=SLOT_SERVER, args="--request-seconds 1", max_num_seqs=8, gpus=[])
    for count in (1, 4):
        project.set(output=f"with-{count}")
        began = time.monotonic()
        runs = [project.start(*CLI, "run", "--part", f"{index}/{count}") for index in range(count)]
        if failed := [run.printed() for run in runs if run.wait()]:
            raise RuntimeError(failed[0])
        commands[count] = time.monotonic() - began
        spans = [_span(json.loads(file.read_text())) for file in project.folder.glob(f"with-{count}/_runs/*.json")]
        seconds[count] = max(last for _, last in spans) - min(first for first, _ in spans)
    detail = f"{seconds[4]:.0f} s against {seconds[1]:.0f} s; whole commands {commands[4]:.0f} and {commands[1]:.0f}"
    return [Result("four drivers, each with a slot server: speed over one's", seconds[1] / seconds[4], 3.5, detail)]


def _span(report: dict) -> tuple[float, float]:
    """The times of its first request and its last reply."""
    draft = report["stages"]["draft"]
    busy = next(moment["seconds"] for moment in draft["timeline"] if moment["slots_in_use"])
    first = datetime.fromisoformat(report["started_at"]).timestamp() + busy
    return first, first + draft["translating_seconds"]


def doubted(project: Project) -> list[Result]:
    """A token of a prompt costs a tenth of one of a reply. A tenth of the drafts say something else."""

    def server(token_seconds: float, *more: str) -> dict:
        flags = ["--token-seconds", str(token_seconds), "--prompt-token-seconds", str(token_seconds / 10), *more]
        return {"command": SLOT_SERVER, "args": flags, "max_num_seqs": 8, "gpu_memory_utilization": 0.001}

    def gpu_seconds() -> dict[str, float]:
        return {name: stage["gpu_seconds"] for name, stage in project.reports()[-1]["stages"].items()}

    rows = json.loads(public("llama-factory/alpaca_en_demo.json").read_text("utf-8"))
    project.shard("alpaca.parquet", [row["output"] for row in rows])
    project.set(draft={"server": server(0.006, "--wrong-share", "0.1")}, max_flagged_share=1, max_failed_share=1)
    project.set(refine={"model": "test/refiner", "template": "{text}", "server": server(0.024)})
    release(project, "b36fb5d")()
    before = gpu_seconds()
    project.set(draft={"pack": True}, refine={"pack": True, "only": "doubted"})
    project.set(score={"model": "test/scorer", "server": server(0.006)}, memory="another")
    run_ours(project)
    after, ok = gpu_seconds(), project.reports()[-1]["rows"]["ok"]
    stages = ", ".join(f"{name} {seconds:.0f}" for name, seconds in after.items())
    detail = f"{sum(after.values()):.0f} s ({stages}) against {sum(before.values()):.0f} s; {ok} of {len(rows)} rows ok"
    what = "Alpaca with pack, score and only: doubted: GPU seconds over the first release's two stages"
    return [Result(what, sum(after.values()) / sum(before.values()), 0.333, detail, at_most=True)]
