import dagster as dg
import pytest

from translation_pipeline.orchestration.building import build_definitions
from translation_pipeline.orchestration.corpus import Corpus
from translation_pipeline_tests.project import MATERIALIZE, sentences


def job(project):
    return build_definitions([Corpus(project.file)]).resolve_job_def("translate")


@pytest.mark.integration
def test_the_command_that_ci_types_works_from_any_folder(project, tmp_path):
    project.shard("a.parquet", sentences(3))

    status, printed = project.call(*MATERIALIZE, cwd=tmp_path)

    assert status == 0, printed
    assert project.column("translation_status") == ["ok"] * 3
    assert "Refinement is disabled" in printed


@pytest.mark.integration
def test_too_many_failed_rows_fail_the_command_after_the_output_is_written(project, tmp_path):
    project.server.script({"contains": "week 1 ", "status": 400})
    project.shard("a.parquet", sentences(3))

    status, printed = project.call(*MATERIALIZE, env={"DAGSTER_HOME": str(tmp_path)})

    assert status != 0 and "1 row (33.33%) is failed; max_failed_share is 0.01" in printed
    assert project.column("translation_status") == ["ok", "failed", "ok"]


def test_bad_settings_fail_the_first_step_with_one_message(project):
    project.set(colums=["text"])

    result = job(project).execute_in_process(raise_on_error=False)

    error = result.failure_data_for_node("source_shards").error
    assert "colums: unknown key (did you mean 'columns'?)" in error.message
    assert error.cause is None and error.context is None


def test_run_config_overrides_single_settings_and_the_metadata_repeats_the_report(project):
    project.shard("a.parquet", sentences(3))
    config = {"resources": {"settings": {"config": {"draft": {"server": {"max_num_seqs": 2}}}}}}

    result = job(project).execute_in_process(run_config=config)

    assert "--max-num-seqs 2" in " ".join(project.server.events("start")[0]["argv"])
    (report,), (draft,) = project.reports(), result.asset_materializations_for_node("draft")
    assert report["run_id"] == result.run_id
    for key in ("startup_seconds", "requests", "generation_tokens_per_second", "latency_p99_seconds", "gpu_seconds"):
        assert draft.metadata[key].value == report["stages"]["draft"][key] > 0
    keys = [event.asset_key for event in result.get_asset_materialization_events()]
    assert keys == [dg.AssetKey(name) for name in ("source_shards", "draft", "refined", "translations")]


def test_each_blocking_check_fails_for_its_own_cause(project):
    project.server.script({"reply": "{text}"})
    project.shard("a.parquet", sentences(2))
    (project.input / "b.parquet").write_text("no Parquet")

    result = job(project).execute_in_process(raise_on_error=False)

    passed = {check.check_name: check.passed for check in result.get_asset_check_evaluations()}
    assert passed == {"failed_share": True, "flagged_share": False, "shards_usable": False}
    assert not result.success and len(project.rows()) == 2


def test_assets_materialized_one_by_one_finish_the_job(project):
    project.add_refiner()
    project.shard("a.parquet", sentences(2))

    job(project).execute_in_process(asset_selection=[dg.AssetKey("draft")])
    assert not project.rows()
    job(project).execute_in_process(asset_selection=[dg.AssetKey("refined")])
    job(project).execute_in_process(asset_selection=[dg.AssetKey("translations")])

    assert len(project.rows()) == 2
