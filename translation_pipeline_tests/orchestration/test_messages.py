"""What somebody who only looks at Dagster's UI is told."""

import errno

import dagster as dg
import pytest

from translation_pipeline.corpus.formats.parquet import ParquetShard
from translation_pipeline.pipeline.run import Run
from translation_pipeline_tests.cli.commands import FLAGGED, mixed_texts
from translation_pipeline_tests.orchestration.test_metadata import job_of, shown
from translation_pipeline_tests.project import sentences

pytestmark = pytest.mark.slow


@pytest.fixture
def instance():
    with dg.DagsterInstance.ephemeral(settings={"run_retries": {"enabled": True}}) as made:
        yield made


def launch(project, instance, **options):
    return job_of(project).execute_in_process(
        instance=instance, raise_on_error=False, tags={"dagster/max_retries": "2"}, **options
    )


def will_retry(result, instance):
    assert not result.success
    return instance.get_run_by_id(result.run_id).tags["dagster/will_retry"] == "true"


def test_a_failed_check_names_earlier_shards_and_the_command_that_lists_their_rows(project, instance):
    project.shard("early.parquet", mixed_texts(project))
    project.run()
    project.shard("late.parquet", [FLAGGED, FLAGGED])
    project.set(max_flagged_share=0.1)

    result = launch(project, instance)

    error = result.failure_data_for_node("translations").error.message
    assert "3 rows (37.50%) are flagged" in error and "late.parquet (2), early.parquet (1)" in error
    assert f"`translation-pipeline rows --status flagged --report {project.output}/_runs/{result.run_id}.json`" in error
    assert shown(result, "translations")["rows_flagged"] == 3 and not will_retry(result, instance)
    bad = project.reports()[-1]["shards"]["with_bad_rows"]
    assert (bad["early.parquet"]["failed"], bad["late.parquet"]["flagged"]) == (1, 2)


def test_a_corrupt_file_is_named_by_the_error_and_not_tried_again(project, instance):
    (project.input / "broken.parquet").write_text("no Parquet")

    result = launch(project, instance)

    assert "broken.parquet cannot be read" in result.failure_data_for_node("translations").error.message
    assert not will_retry(result, instance)


def test_bad_settings_are_not_tried_again(project, instance):
    project.set(draft={"prompt": "chatt"})

    assert not will_retry(launch(project, instance), instance)


def test_a_fault_of_the_disk_is_tried_again(project, instance, monkeypatch):
    def fail(shard):
        raise OSError(errno.ESTALE, "")

    project.shard("a.parquet", sentences(1))
    monkeypatch.setattr(ParquetShard, "_read_layout", fail)

    assert will_retry(launch(project, instance), instance)


def test_failed_rows_are_tried_again_until_they_have_used_up_their_runs(project, instance):
    project.shard("a.parquet", mixed_texts(project))
    project.set(max_failed_share=0)

    assert [will_retry(launch(project, instance), instance) for _ in range(3)] == [True, True, False]


@pytest.mark.parametrize("ending", ["succeeded", "failed", "cancelled", "incomplete"])
def test_the_last_thing_that_a_run_logs_is_its_reports_path(project, instance, monkeypatch, ending):
    def fail(run):
        raise ZeroDivisionError if ending == "failed" else KeyboardInterrupt

    project.shard("a.parquet", sentences(1))
    if ending in ("failed", "cancelled"):
        monkeypatch.setattr(Run, "publish", fail)

    result = launch(project, instance, asset_selection=[dg.AssetKey("draft")] if ending == "incomplete" else None)

    logged = [one.user_message for one in instance.all_logs(result.run_id) if not one.is_dagster_event]
    assert logged[-1] == f"The run's report is {project.output}/_runs/{result.run_id}.html"
    assert project.reports()[-1]["status"] == ending


def test_a_run_with_no_request_keeps_the_last_real_rates_in_view(project, instance):
    project.shard("a.parquet", sentences(2))
    first, _, idle = (launch(project, instance) for _ in range(3))

    for asset in ("draft", "translations"):
        real, kept = shown(first, asset), shown(idle, asset)
        assert real["generation_tokens_per_second"] > 0 and "throughput_from_run" not in real
        assert all(kept[key] == real[key] for key in real if "per_second" in key or "latency" in key)
        assert (kept["requests"], kept["throughput_from_run"]) == (0, first.run_id)
    assert "tokens_per_second{" not in (project.output / "_metrics.prom").read_text()


def test_a_bad_value_is_blamed_on_the_place_where_it_was_typed(project, instance):
    def error_with(**values):
        result = launch(project, instance, run_config={"resources": {"settings": {"config": values}}})
        return result.failure_data_for_node("source_shards").error.message

    error = error_with(max_gpu_minutes=-1.0)
    assert "launchpad, which overrides translation.yaml:\n  max_gpu_minutes: " in error and "Bad settings" not in error
    assert "launchpad" in error_with(target_lang="en")
    project.set(lock_timeout=-1)
    in_file, in_launchpad = error_with(max_gpu_minutes=-1.0).split("launchpad")
    assert f"{project.file}:\n  lock_timeout" in in_file and "max_gpu_minutes" in in_launchpad
    assert "launchpad" not in error_with(max_gpu_minutes=1.0)
