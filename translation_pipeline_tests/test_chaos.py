"""`make chaos`. Set CHAOS_SEED for another sequence, and CHAOS_ROUNDS for a longer one."""

import os
import random
import signal
import time
from collections import Counter
from contextlib import suppress

import psutil
import pyarrow.parquet as pq
import pytest

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.listing import list_input
from translation_pipeline.corpus.output.shards import OutputShard
from translation_pipeline.corpus.parts import own_shards
from translation_pipeline.settings.part import Part
from translation_pipeline_tests.project import CLI, Project, sentences, wait_for
from translation_pipeline_tests.serving.lifecycle import GONE_WITHIN_SECONDS, Lifecycle

pytestmark = [pytest.mark.chaos, pytest.mark.timeout(6 * 3600)]
ROUNDS = int(os.environ.get("CHAOS_ROUNDS", 50))
FAULTS = [
    *({"every": 17, "status": status} for status in (429, 500, 503)),
    *({"every": 13, "do": action} for action in ("drop", "garble")),
    *({"nth": 11, "do": action} for action in ("crash", "stall")),
]


MOMENTS = {"drafting": "server", "scoring": "scorer", "refining": "refiner", "judging": "judge"}
KINDS = {"refiner": {"polish": True}, "judge": {"judge": True}}


def prepare(project):
    project.add_refiner()
    project.add_scorer()
    project.add_judge()
    quick = {"server": {"stall_timeout": 1, "gpu_memory_utilization": 0.001}}
    project.set(draft=quick, score=quick, refine=quick, judge=quick)


def left_behind(project):
    return [*Lifecycle().left_behind(project), *(one for server in project.servers for one in server.living())]


def land(project, number):
    """Each round brings new work, so that no round finds the corpus finished."""
    texts = [f"# Part {number}\n\n{one}\n\n- {one} Run `make`." for one in sentences(10, first=10 * number)]
    project.shard(f"{number:03}.parquet", [*texts, *map(str, range(2000))])


def part_with_the_newest(project, count):
    settings = project.settings()
    shards = list_input(settings).shards
    newest = max(shards, key=lambda shard: shard.name)
    return next(f"{i}/{count}" for i in range(count) if newest in own_shards(settings.for_part(Part(i, count)), shards))


def progress(project):
    """How many of each moment there have been."""
    replies = {moment: len(getattr(project, name).events("request")) for moment, name in MOMENTS.items()}
    return replies | {"start-up": sum(len(server.events("start")) for server in project.servers)}


def kill(run, how):
    children = []
    with suppress(psutil.Error):
        children = psutil.Process(run.pid).children(recursive=True)
    victims = {"supervisor": children[:1], "server": children[1:2], "run and supervisor": children[:1]}.get(how, [])
    if how == "run and supervisor":
        time.sleep(0.6)  # it has recorded its processes
        run.kill()
    for victim in victims:
        with suppress(psutil.Error):
            victim.kill()
    if isinstance(how, int) and run.poll() is None:
        os.killpg(run.pid, how)


def test_kills_and_faults_change_nothing(project, tmp_path):
    chance, calm, landed = random.Random(int(os.environ.get("CHAOS_SEED", 1))), Project(tmp_path / "calm"), Counter()
    prepare(project)
    prepare(calm)
    for number in range(ROUNDS):
        land(project, number)
        land(calm, number)
        child = chance.choice([None, None, "stubborn", "daemon"])
        # One stage's server has a fault in this round, and one process is killed.
        faulty = chance.choice(list(MOMENTS.values()))
        for name in MOMENTS.values():
            server = getattr(project, name)
            faults = [chance.choice(FAULTS) | {"life": len(server.events("start")) + 1}] * (name == faulty)
            server.script(*faults, delay=0.05, child=child if name == faulty else None, **KINDS.get(name, {}))
        moment = chance.choice(["start-up", *MOMENTS, "writing"])
        how = chance.choice(
            [*[signal.SIGKILL, signal.SIGTERM, signal.SIGINT] * 2, "supervisor", "server", "run and supervisor"]
        )
        part = chance.choice([None, None, *(part_with_the_newest(project, count) for count in (2, 3))])
        before, run = progress(project).get(moment), project.start(*CLI, "run", *(["--part", part] if part else []))
        if moment == "writing":
            wait_for(lambda: run.poll() is not None or "judge server has ended" in run.printed(), 300)  # noqa: B023
        else:
            wait_for(lambda: run.poll() is not None or progress(project)[moment] != before, 300)  # noqa: B023
        time.sleep(chance.uniform(0, 0.3))
        landed[moment] += run.poll() is None

        kill(run, how)

        run.wait(GONE_WITHIN_SECONDS if isinstance(how, int) else 300)
        done = f"{getattr(how, 'name', how)} during {moment} of {part or 'the whole'}"
        print(f"{number + 1}: {done}; exit status {run.returncode}", flush=True)
        if how in ("supervisor", "server"):  # the run outlives that, unless it was a death at start-up
            assert run.returncode == 0 or "exited during start-up" in run.printed(), run.printed()
        if how != "run and supervisor":  # which only the next run can clear up
            wait_for(lambda: not left_behind(project), GONE_WITHIN_SECONDS)
        assert all(pq.read_table(path).num_rows == 2010 for path in project.output.glob("*.parquet"))

    for name in MOMENTS.values():
        getattr(project, name).script(**KINDS.get(name, {}))
    assert project.run().status == calm.run().status == "succeeded"
    assert landed.total() >= ROUNDS * 0.9, landed
    outputs = Folder(str(project.output)), Folder(str(calm.output))
    for shard in sorted(calm.output.glob("*.parquet")):
        ours, theirs = (OutputShard(folder, folder.find(shard.name)) for folder in outputs)
        assert pq.read_table(project.output / shard.name).equals(pq.read_table(shard))
        assert ours.footer.model_dump(exclude={"part", "memories"}) == theirs.footer.model_dump(
            exclude={"part", "memories"}
        )
    assert not left_behind(project)
