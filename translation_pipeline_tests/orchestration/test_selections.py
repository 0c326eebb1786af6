"""A run of some assets, or one that repeats another, does its work or says what to do."""

import gc
import logging
import os
import time
from pathlib import Path

import dagster as dg
import pytest

from translation_pipeline.log import listening
from translation_pipeline.orchestration.building import build_definitions
from translation_pipeline.orchestration.corpus import Corpus
from translation_pipeline.report.recording import recorded
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.runs import unopened_run

pytestmark = pytest.mark.slow
SENSOR_TAGS = {"translation/newest_file": "1000.0"}


def job(project):
    return build_definitions([Corpus(project.file)]).resolve_job_def("translate")


@pytest.mark.parametrize("asset", ["refined", "translations"])
def test_a_later_asset_alone_on_a_fresh_corpus_fails_and_says_what_to_do(project, asset):
    project.add_refiner()
    project.shard("a.parquet", sentences(2))

    result = job(project).execute_in_process(asset_selection=[dg.AssetKey(asset)], raise_on_error=False)

    assert "Materialize the earlier assets too" in result.failure_data_for_node(asset).error.message
    assert not result.get_asset_materialization_events()
    assert [report["status"] for report in project.reports()] == ["failed"]


def test_a_run_with_the_sensors_tags_takes_what_has_settled_since(project):
    os.utime(project.shard("a.parquet", sentences(1)), (1000, 1000))
    (corrupt := project.input / "b.parquet").write_text("no Parquet")
    os.utime(corrupt, (time.time() - 60,) * 2)

    assert not job(project).execute_in_process(tags=SENSOR_TAGS, raise_on_error=False).success
    assert list(project.reports()[0]["shards"]["problems"]) == ["b.parquet"]


def test_a_file_that_is_still_growing_is_counted_as_left(project):
    project.set(sensor={"settle_seconds": 3600})
    os.utime(project.shard("a.parquet", sentences(1)), (1000, 1000))
    (project.input / "b.parquet").write_text("PAR1")

    assert job(project).execute_in_process(tags=SENSOR_TAGS).success

    (report,) = project.reports()
    assert (report["status"], report["shards"]["total"], report["shards"]["left"]) == ("incomplete", 2, 1)


def the_job():
    return build_definitions([Corpus(Path(os.environ["TRANSLATION_CONFIG"]))]).resolve_job_def("translate")


def test_re_executing_a_sensors_run_takes_every_file(project, monkeypatch, tmp_path):
    monkeypatch.setenv("TRANSLATION_CONFIG", str(project.file))
    project.set(sensor={"settle_seconds": 3600})
    os.utime(project.shard("a.parquet", sentences(1)), (1000, 1000))
    with dg.DagsterInstance.local_temp(str(tmp_path)) as instance:
        first = dg.execute_job(dg.reconstructable(the_job), instance, tags=SENSOR_TAGS)
        project.shard("b.parquet", sentences(1, first=1))

        again = dg.ReexecutionOptions(first.run_id)
        assert dg.execute_job(
            dg.reconstructable(the_job), instance, tags=SENSOR_TAGS, reexecution_options=again
        ).success

    assert len(project.rows()) == 2


@pytest.mark.integration
def test_each_asset_may_run_in_a_process_of_its_own(project, monkeypatch, tmp_path):
    monkeypatch.setenv("TRANSLATION_CONFIG", str(project.file))
    project.shard("a.parquet", sentences(2))
    with dg.DagsterInstance.local_temp(str(tmp_path)) as instance:
        assert dg.execute_job(dg.reconstructable(the_job_in_processes), instance).success

    (report,) = project.reports()
    assert (report["status"], report["stages"]["draft"]["requests"], report["rows"]["ok"]) == ("succeeded", 2, 2)


def the_job_in_processes():
    return the_job().with_executor_def(dg.multiprocess_executor)


def test_a_file_that_lands_between_two_assets_is_left_to_the_next_run(project):
    project.shard("a.parquet", sentences(2))
    for step in (lambda run: run.run_stage(run.pipeline.stages[0]), lambda run: run.publish()):
        with unopened_run(project) as run, recorded(run):
            step(run)
        (project.input / "b.parquet").write_text("half a file")

    assert (list(run.scan.done), run.scan.problems) == (["a.parquet"], {})


def test_a_run_changes_no_setting_of_the_process(project):
    def settings():
        return gc.get_threshold(), logging.getLogger("translation_pipeline").level, logging.getLogger().level

    project.shard("a.parquet", sentences(2))
    before, during = settings(), set()

    with listening(lambda _: during.add(settings())):
        result = job(project).execute_in_process(instance=(instance := dg.DagsterInstance.ephemeral()))

    assert during | {settings()} == {before} and during
    assert any("The draft server is ready" in entry.user_message for entry in instance.all_logs(result.run_id))
