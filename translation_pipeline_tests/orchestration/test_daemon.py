"""The real `dagster dev`, with the project's own dagster.yaml and workspace.yaml."""

import os
import re
import shutil
import signal
from pathlib import Path

import dagster as dg
import httpx2
import pytest
from dagster_graphql import DagsterGraphQLClient

from translation_pipeline.pipeline.locking import active_run
from translation_pipeline_tests.browser.services import wait_until_up
from translation_pipeline_tests.project import BIN, sentences, wait_for
from translation_pipeline_tests.scripted.pseudo_japanese import translate

ROOT = Path(__file__).parents[2]
Status = dg.DagsterRunStatus

pytestmark = pytest.mark.integration


@pytest.fixture
def instance(project, free_port, request):
    for name in ("dagster.yaml", "workspace.yaml"):
        shutil.copy(ROOT / name, project.folder)
    project.set(sensor={"settle_seconds": 1, "max_retries": 1})
    project.set(**getattr(request, "param", {}))
    env = {"DAGSTER_HOME": str(project.folder), "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    dev = project.start(BIN / "dagster", "dev", "--host", "127.0.0.1", "--port", str(free_port), env=env)
    try:
        wait_until_up(dev, f"http://127.0.0.1:{free_port}/server_info")
        with dg.DagsterInstance.from_config(str(project.folder)) as instance:
            yield instance
        dev.send_signal(signal.SIGINT)
        dev.wait(60)
    finally:
        if dev.poll() is None:
            os.killpg(dev.pid, signal.SIGKILL)


@pytest.mark.timeout(900)
def test_a_dropped_file_comes_out_translated_after_a_retry_and_a_cancel_ends_the_server(project, instance, free_port):
    def statuses():
        return [run.status for run in reversed(instance.get_runs())]

    project.server.script({"life": 1, "status": 401})
    project.shard("a.parquet", texts := sentences(3))
    wait_for(lambda: statuses() == [Status.FAILURE, Status.SUCCESS], 300)
    assert project.column() == [translate(text) for text in texts]

    project.server.script({"do": "hang"}, child="stubborn")
    project.shard("b.parquet", sentences(3, first=3))
    wait_for(lambda: project.server.asked(life=3), 200)
    DagsterGraphQLClient("127.0.0.1", port_number=free_port).terminate_run(instance.get_runs()[0].run_id)

    wait_for(lambda: not project.server.living(), 15)
    wait_for(lambda: statuses()[2:] == [Status.CANCELED])
    assert project.reports()[-1]["status"] == "cancelled"


BACKFILL = """mutation ($partitions: [String!]) {
  launchPartitionBackfill(backfillParams: {partitionNames: $partitions, assetSelection: [
    {path: ["source_shards"]}, {path: ["draft"]}, {path: ["refined"]}, {path: ["translations"]}
  ]}) { __typename }
}"""


@pytest.mark.timeout(900)
@pytest.mark.parametrize("instance", [{"parts": 2, "sensor": {"settle_seconds": 3600}}], indirect=True)
def test_a_part_that_failed_or_was_killed_in_a_backfill_is_rerun_alone(project, instance, free_port):
    def backfill(*partitions):
        query = {"query": BACKFILL, "variables": {"partitions": partitions}}
        answer = httpx2.post(f"http://127.0.0.1:{free_port}/graphql", json=query, timeout=120, trust_env=False).json()
        assert answer["data"]["launchPartitionBackfill"]["__typename"] == "LaunchBackfillSuccess", answer

    def ended(status):
        return sorted(run.tags["dagster/partition"] for run in instance.get_runs() if run.status == status)

    texts = sentences(14)
    project.set_server(gpus=[])
    shards = {"a": texts[:2], "b": texts[2:11], "c": texts[11:13], "d": texts[13:]}
    _, largest, *_ = (project.shard(f"{name}.parquet", own) for name, own in shards.items())
    whole = largest.read_bytes()
    largest.write_bytes(whole[:99])
    backfill("0", "1")
    wait_for(lambda: (ended(Status.SUCCESS), ended(Status.FAILURE)) == (["0"], ["1"]), 400)

    largest.write_bytes(whole)
    project.server.script({"contains": texts[10], "do": "hang"})
    backfill("1")
    wait_for(lambda: texts[10] in project.server.asked(), 400)
    os.kill(int(re.search(r"process (\d+)", active_run(project.settings()))[1]), signal.SIGKILL)

    wait_for(lambda: not project.server.living(), 15)
    project.server.script()
    backfill("1")
    wait_for(lambda: ended(Status.SUCCESS) == ["0", "1"], 400)
    assert project.column() == list(map(translate, texts)) and project.server.asked().count(texts[0]) == 1
