"""What a second run costs."""

import json
import shutil
from itertools import cycle, islice

from benchmarks.speed.rig import (
    SLOT_SERVER,
    Result,
    different_sentences,
    processor_seconds,
    release,
    run_ours,
    slot_server,
)
from translation_pipeline_tests.project import Project
from translation_pipeline_tests.public_data import public

_NEW = "The ferry to the island leaves every morning from the northern pier."


def sparse(project: Project) -> list[Result]:
    """The shard gets a new name, so its known rows must be found by their source."""
    answers = [json.loads(line)["answer"] for line in public("gsm8k/test.jsonl").read_text("utf-8").splitlines()]
    project.set(max_flagged_share=1, max_failed_share=1)
    project.set_server(command=SLOT_SERVER, max_num_seqs=256, gpus=[])
    project.shard("answers.parquet", answers)
    project.run()
    project.set_server(args="--request-seconds 0.2")
    seconds = {}
    for rows in (3000, 30_000):
        for shard in project.input.iterdir():
            shard.unlink()
        project.shard(f"{rows}.parquet", [f"{_NEW} It takes {rows} people.", *islice(cycle(answers), rows)])
        seconds[rows] = project.run().stages["draft"].server_seconds
    detail = f"{seconds[30_000]:.2f} s against {seconds[3000]:.2f} s"
    what = "one new row above 30,000 known GSM8K answers: the server's time over that with 3,000"
    return [Result(what, seconds[30_000] / seconds[3000], 1.5, detail, at_most=True)]


def appended(project: Project) -> list[Result]:
    """Each row is three sentences. 2,000 rows differ, so that the first run is short."""
    supply = different_sentences(6000)
    texts, seconds = list(islice(cycle([" ".join(islice(supply, 3)) for _ in range(2000)]), 100_000)), {}
    with slot_server(project, 256):
        for name, run in (("release", release(project, "b36fb5d")), ("today", lambda: run_ours(project))):
            project.set(output=name)
            project.shard("a.parquet", texts)
            run()
            project.shard("a.parquet", [*texts, _NEW])
            seconds[name] = processor_seconds(run)
    detail = f"{seconds['today']:.1f} s against {seconds['release']:.1f} s, for the whole command"
    what = "one row appended to 100,000: processor time over the first release's"
    return [Result(what, seconds["today"] / seconds["release"], 0.2, detail, at_most=True)]


def lost_memory(project: Project) -> list[Result]:
    project.server.script({"contains": _NEW, "status": 400})
    project.shard("a.parquet", [*different_sentences(500), _NEW])
    project.set_server(gpus=[], max_num_seqs=64)
    project.run()
    shutil.rmtree(project.output / "_memory")
    project.server.script()
    requests = project.run().stages["draft"].requests
    return [Result("a lost memory and one failed row of 501: requests", requests, 1, "", at_most=True)]
