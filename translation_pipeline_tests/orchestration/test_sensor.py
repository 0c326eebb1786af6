import os
import time

import dagster as dg
import pytest

from translation_pipeline.orchestration import sensor
from translation_pipeline.orchestration.building import build_definitions
from translation_pipeline.orchestration.corpus import Corpus
from translation_pipeline_tests.runs import unopened_run


class Ticks:
    """Evaluates the sensor as the daemon would, with a clock that the test moves."""

    def __init__(self, project, instance, monkeypatch):
        self.definitions = build_definitions([Corpus(project.file)])
        self.sensor = self.definitions.resolve_sensor_def("new_shards")
        self.instance, self.cursor, self.now = instance, None, sensor.time.time()
        monkeypatch.setattr(sensor, "time", self)

    def time(self):
        return self.now

    def __call__(self, after=11):
        self.now += after
        context = dg.build_sensor_context(instance=self.instance, cursor=self.cursor, definitions=self.definitions)
        result = self.sensor.evaluate_tick(context)
        self.cursor = result.cursor
        self.requests = result.run_requests
        return result.run_requests[0] if result.run_requests else result.skip_message


@pytest.fixture
def tick(project, monkeypatch):
    with dg.DagsterInstance.ephemeral() as instance:
        yield Ticks(project, instance, monkeypatch)


def test_one_run_is_started_once_a_shard_has_stopped_growing(project, tick):
    assert "No shard" in tick()
    path = project.input / "a.jsonl"
    for lines in (1, 2, 3):
        path.write_text('{"text": "1"}\n' * lines)
        assert "stopped growing" in tick()
    assert "stopped growing" in tick(after=5)

    request = tick()

    assert request.tags["dagster/max_retries"] == "2"
    assert tick.sensor.default_status == dg.DefaultSensorStatus.RUNNING
    (project.input / "b.parquet.part").touch()
    assert ["No shard" in tick() for _ in range(2)] == [True, True]
    path.write_text('{"text": "2"}\n')
    tick()
    assert tick().run_key != request.run_key


def test_shards_that_land_during_a_run_get_the_next_one(project, tick):
    with unopened_run(project, "busy") as run:
        run.open()
        project.shard("a.parquet", ["1"])
        tick()
        assert tick().startswith("Waiting for run busy writing ")

    assert isinstance(tick(), dg.RunRequest)


def test_a_run_that_is_starting_holds_the_sensor_but_a_killed_one_does_not(project, tick):
    job = tick.definitions.resolve_job_def("translate")
    tick.instance.create_run_for_job(job, status=dg.DagsterRunStatus.STARTED)
    project.shard("a.parquet", ["1"])
    tick()

    assert "which is starting" in tick()
    assert isinstance(tick(after=120), dg.RunRequest)


def test_an_input_that_never_rests_gets_runs_that_leave_its_growing_file_alone(project, tick):
    os.utime(project.shard("old.parquet", ["1"]), (1000, 1000))
    results = []
    for size in range(1, 6):
        (project.input / "growing.parquet").write_bytes(bytes(size))
        results.append(tick(after=250))

    (request,) = (result for result in results if isinstance(result, dg.RunRequest))
    assert tick.definitions.resolve_job_def("translate").execute_in_process(tags=request.tags).success
    assert len(project.rows()) == 1


def test_an_input_that_is_not_there_yet_is_the_reason_for_a_skip(project, tick):
    project.set(input="absent")

    assert "absent is not a folder" in tick()


def test_a_misspelt_key_fails_the_tick(project, tick):
    project.set(colums=["text"])

    with pytest.raises(dg.Failure, match="colums: unknown key"):
        tick()


def test_with_parts_it_asks_only_for_those_that_have_work(project, monkeypatch):
    project.set(parts=3)
    project.shard("large.parquet", list(map(str, range(50))))
    project.shard("small.parquet", ["1"])
    with dg.DagsterInstance.ephemeral() as instance:
        tick = Ticks(project, instance, monkeypatch)
        tick(), tick()
        assert [request.partition_key for request in tick.requests] == ["0", "1"]
        for request in tick.requests:
            job = tick.definitions.resolve_job_def("translate")
            assert job.execute_in_process(partition_key=request.partition_key).success
        assert len(project.rows()) == 51

        project.shard("small.parquet", ["2"])
        tick(), tick()
        assert [request.partition_key for request in tick.requests] == ["1"]


@pytest.mark.parametrize("parts", [None, 2])
@pytest.mark.parametrize("mend", ["restore", "remove"])
def test_it_repairs_what_failed_and_follows_a_good_run_with_no_idle_one(project, monkeypatch, parts, mend):
    project.set(parts=parts)
    files = [project.shard(f"{name}.parquet", ["1"] * rows) for name, rows in zip("abcd", (1, 900, 9, 90), strict=True)]
    whole = files[1].read_bytes()
    files[1].write_bytes(whole[:99])
    with dg.DagsterInstance.ephemeral() as instance:
        tick = Ticks(project, instance, monkeypatch)
        job, keys = tick.definitions.resolve_job_def("translate"), ["0", "1"] if parts else [None]

        def succeeds(key):
            return job.execute_in_process(instance=instance, partition_key=key, raise_on_error=False).success

        assert [key for key in keys if not succeeds(key)] == keys[-1:]
        files[1].write_bytes(whole) if mend == "restore" else files[1].unlink()
        tick(), tick()
        assert [request.partition_key for request in tick.requests] == keys[-1:]
        assert succeeds(keys[-1]) and len(project.rows()) == (1000 if mend == "restore" else 100)

        project.shard("a.parquet", ["2"])
        assert succeeds(keys[0])
        tick()
        assert tick() == "Every shard is up to date."


def test_a_part_that_leaves_a_growing_shard_is_not_materialized(project):
    project.set(parts=2)
    os.utime(project.shard("a.parquet", ["1"]), (time.time() + 99,) * 2)
    job = build_definitions([Corpus(project.file)]).resolve_job_def("translate")

    result = job.execute_in_process(partition_key="0", tags={sensor.NEWEST_FILE_TAG: "1000"}, raise_on_error=False)

    assert not result.success and not result.asset_materializations_for_node("translations")


def test_the_check_of_all_parts_turns_red_when_a_stage_fails_and_green_after_the_repair(project):
    project.set(parts=2)
    project.shard("a.parquet", ["Go home."])
    definitions, cursor = build_definitions([Corpus(project.file)]), None
    job, watcher = definitions.resolve_job_def("translate"), definitions.resolve_sensor_def("all_parts")

    def results_after(key):
        nonlocal cursor
        if key:
            job.execute_in_process(instance=instance, partition_key=key, raise_on_error=False)
        tick = watcher.evaluate_tick(dg.build_sensor_context(instance=instance, cursor=cursor, definitions=definitions))
        cursor = tick.cursor
        return [event.passed for event in tick.asset_events]

    with dg.DagsterInstance.ephemeral() as instance:
        project.server.script(start="die")
        assert [results_after(key) for key in (None, "0", None, "1")] == [[], [False], [], [False]]
        project.server.script()
        assert results_after("0") == [True]
