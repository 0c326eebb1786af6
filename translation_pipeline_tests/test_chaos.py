"""`make chaos`. Set CHAOS_SEED for another sequence."""

import os
import random
import signal
import time
from collections import Counter
from contextlib import suppress

import psutil
import pyarrow.parquet as pq
import pytest

from translation_pipeline_tests.project import CLI, Project, sentences, wait_for
from translation_pipeline_tests.serving.lifecycle import GONE_WITHIN_SECONDS, Lifecycle

pytestmark = [pytest.mark.chaos, pytest.mark.timeout(3600)]
ROUNDS = 50
FAULTS = [
    *({"every": 17, "status": status} for status in (429, 500, 503)),
    *({"every": 13, "do": action} for action in ("drop", "garble")),
    *({"nth": 11, "do": action} for action in ("crash", "stall")),
]


def prepare(project):
    project.add_refiner()
    quick = {"stall_timeout": 1, "gpu_memory_utilization": 0.001}
    project.set(draft={"server": quick}, refine={"server": quick})


def land(project, number):
    """Each round brings new work, so that no round finds the corpus finished."""
    texts = [f"# Part {number}\n\n{one}\n\n- {one} Run `make`." for one in sentences(10, first=10 * number)]
    project.shard(f"{number:02}.parquet", [*texts, *map(str, range(2000))])


def progress(project):
    """How many of each moment there have been."""
    servers = (project.server, project.refiner)
    return {
        "start-up": sum(len(server.events("start")) for server in servers),
        "drafting": len(project.server.events("reply")),
        "refining": len(project.refiner.events("reply")),
    }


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


def test_fifty_kills_and_faults_change_nothing(project, tmp_path):
    chance, calm, landed = random.Random(int(os.environ.get("CHAOS_SEED", 1))), Project(tmp_path / "calm"), Counter()
    prepare(project)
    prepare(calm)
    for number in range(ROUNDS):
        land(project, number)
        land(calm, number)
        child = chance.choice([None, None, "stubborn", "daemon"])
        for server, more in ((project.server, {}), (project.refiner, {"polish": True})):
            fault = chance.choice(FAULTS) | {"life": len(server.events("start")) + 1}
            server.script(fault, delay=0.05, child=child, **more)
        moment = chance.choice(["start-up", "drafting", "refining", "writing"])
        how = chance.choice(
            [*[signal.SIGKILL, signal.SIGTERM, signal.SIGINT] * 2, "supervisor", "server", "run and supervisor"]
        )
        before, run = progress(project).get(moment), project.start(*CLI, "run")
        if moment == "writing":
            wait_for(lambda: run.poll() is not None or "refine server has ended" in run.printed(), 300)  # noqa: B023
        else:
            wait_for(lambda: run.poll() is not None or progress(project)[moment] != before, 300)  # noqa: B023
        time.sleep(chance.uniform(0, 0.3))
        landed[moment] += run.poll() is None

        kill(run, how)

        run.wait(GONE_WITHIN_SECONDS if isinstance(how, int) else 300)
        print(f"{number + 1}: {getattr(how, 'name', how)} during {moment}; exit status {run.returncode}", flush=True)
        if how in ("supervisor", "server"):  # the run outlives that, unless it was a death at start-up
            assert run.returncode == 0 or "exited during start-up" in run.printed(), run.printed()
        if how != "run and supervisor":  # which only the next run can clear up
            wait_for(lambda: not Lifecycle().left_behind(project) and not project.refiner.living(), GONE_WITHIN_SECONDS)
        assert all(pq.read_table(path).num_rows == 2010 for path in project.output.glob("*.parquet"))

    project.server.script()
    project.refiner.script(polish=True)
    assert project.run().status == calm.run().status == "succeeded"
    assert landed.total() >= ROUNDS * 0.9, landed
    for shard in sorted(calm.output.glob("*.parquet")):
        assert (project.output / shard.name).read_bytes() == shard.read_bytes()
    assert not Lifecycle().left_behind(project) and not project.refiner.living()
