import os

import dagster as dg
import pytest
import yaml

from translation_pipeline.errors import SettingsError
from translation_pipeline.orchestration.building import build_definitions
from translation_pipeline.orchestration.corpus import corpora
from translation_pipeline_tests.project import MATERIALIZE, Project, sentences

ASSETS = ("source_shards", "draft", "refined", "translations")


def deploy(monkeypatch, *files):
    monkeypatch.setenv("TRANSLATION_CONFIG", os.pathsep.join(map(str, files)))
    return build_definitions(corpora())


def names(definitions):
    return {spec.key.to_user_string() for spec in definitions.resolve_all_asset_specs()}


@pytest.fixture
def other(tmp_path):
    made = Project(tmp_path / "news-2")
    made.set_server(gpu_memory_utilization=0.001)
    yield made
    made.clean_up()


def test_a_single_file_keeps_the_plain_names(monkeypatch, project):
    assert names(deploy(monkeypatch, project.file)) == set(ASSETS)


def test_each_file_has_assets_a_job_and_a_sensor_of_its_own(monkeypatch, project):
    definitions = deploy(monkeypatch, project.file, project.folder / "to-korean.yaml")

    assert names(definitions) == {f"{prefix}/{asset}" for prefix in ("project", "to_korean") for asset in ASSETS}
    assert {sensor.name: sensor.job_name for sensor in definitions.sensors} == {
        "project_new_shards": "project_translate",
        "to_korean_new_shards": "to_korean_translate",
    }


def test_files_of_the_same_name_are_refused(monkeypatch):
    with pytest.raises(SettingsError, match="names must differ"):
        deploy(monkeypatch, "a/news.yaml", "b/news.yaml")


def test_a_job_translates_only_its_own_corpus(monkeypatch, project, other):
    project.shard("a.parquet", sentences(1))
    other.shard("a.parquet", sentences(2))

    deploy(monkeypatch, project.file, other.file).resolve_job_def("news_2_translate").execute_in_process()

    assert len(other.rows()) == 2 and not project.output.exists()


@pytest.mark.integration
def test_one_command_translates_all_and_a_broken_file_stops_only_its_own(project, other):
    project.shard("a.parquet", sentences(1))
    other.shard("a.parquet", sentences(2))
    (broken := project.folder / "broken.yaml").write_text(yaml.safe_dump(project.values | {"target_lang": "jp"}))
    files = os.pathsep.join(map(str, (broken, project.file, other.file)))

    code, printed = project.call(*MATERIALIZE, env={"TRANSLATION_CONFIG": files, "DAGSTER_DISABLE_TELEMETRY": "1"})

    assert code == 1 and "did you mean 'ja'" in printed
    assert [one.reports()[0]["rows"]["ok"] for one in (project, other)] == [1, 2]


def test_any_files_name_gives_names_that_dagster_takes(monkeypatch, tmp_path):
    definitions = deploy(monkeypatch, "2024-news.yaml", tmp_path / "chats/below/../translation.yaml")

    dg.Definitions.validate_loadable(definitions)
    assert {job.name for job in definitions.jobs} == {"corpus_2024_news_translate", "chats_translate"}


def test_in_one_run_a_corpus_is_written_and_unlocked_before_the_next_begins(monkeypatch, project, other):
    for one in (project, other):
        one.set(memory=str(project.folder / "memory"))
        one.shard("a.parquet", sentences(2))

    result = deploy(monkeypatch, project.file, other.file).resolve_implicit_global_asset_job_def().execute_in_process()

    assert [event.asset_key.path[1] for event in result.get_asset_materialization_events()] == [*ASSETS, *ASSETS]
    assert len(project.server.asked() + other.server.asked()) == 2 and len(project.rows() + other.rows()) == 4
