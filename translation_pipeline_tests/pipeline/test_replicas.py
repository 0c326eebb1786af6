from collections import Counter

import pytest

from translation_pipeline.errors import ServerError
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.pseudo_japanese import translate

pytestmark = pytest.mark.slow


@pytest.fixture
def project(project, monkeypatch):
    monkeypatch.setattr("translation_pipeline.serving.gpu_lease.gpu_memory", lambda _: None)
    monkeypatch.setattr("translation_pipeline.serving.deployment.gpu_memory", lambda _: None)
    project.set_server(replicas=3, max_num_seqs=4)
    return project


@pytest.mark.parametrize(("segments", "gpus"), [(4, ["0"]), (5, ["0", "1"]), (40, ["0", "1", "2"])])
@pytest.mark.integration
def test_a_replica_starts_for_what_exceeds_the_slots_without_waiting_for_the_others(project, segments, gpus):
    project.server.script(start="hang")
    project.set(max_gpu_minutes=0.08)
    project.shard("a.parquet", sentences(segments))
    project.run()

    assert sorted(start["gpu"] for start in project.server.events("start")) == gpus
    assert not project.server.living()


@pytest.mark.integration
def test_each_has_its_own_window_and_a_slow_one_holds_nobody_up(project):
    project.server.script({"gpu": 0, "delay": 3}, delay=0.1)
    project.shard("a.parquet", sentences(300))

    assert project.run().rows.ok == 300

    requests = project.server.events("request")
    assert {max(one["in_flight"] for one in requests if one["gpu"] == gpu) for gpu in "012"} == {4}
    assert Counter(request["gpu"] for request in requests)["0"] < 50


def test_a_replica_that_dies_hands_its_work_to_the_others(project, caplog):
    project.server.script({"gpu": 1, "do": "crash"}, delay=0.1)
    project.set_server(max_restarts=0)
    project.shard("a.parquet", texts := sentences(200))
    project.run()

    assert project.column() == [translate(text) for text in texts]
    assert "The other replicas take over" in caplog.text


def test_the_run_fails_when_the_last_replica_has(project):
    project.server.script(start="die")
    project.shard("a.parquet", sentences(2))

    with pytest.raises(ServerError, match="exited during start-up"):
        project.run()


def test_several_gpus_for_one_replica_mean_tensor_parallelism(project):
    project.set_server(replicas=2, gpus=[4, 5, 6, 7])
    project.shard("a.parquet", sentences(1))
    project.run()

    (start,) = project.server.events("start")
    assert start["gpu"] == "4,5" and "--tensor-parallel-size 2" in " ".join(start["argv"])
