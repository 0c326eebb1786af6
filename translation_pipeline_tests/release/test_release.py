"""`b36fb5d` holds a two-stage chat corpus as that release left it, and what its commands printed. Never edit it."""

import json
import re
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import yaml
from typer.testing import CliRunner

from translation_pipeline.cli import app
from translation_pipeline_tests.scripted.pseudo_japanese import translate

RELEASE = Path(__file__).parent / "b36fb5d"
(REPORT,) = (RELEASE / "translated/_runs").glob("*.json")
SHARDS = ("chats.parquet", "more.parquet")


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Its settings name a server that does not exist, so a run that wants one fails."""
    monkeypatch.chdir(shutil.copytree(RELEASE, tmp_path / "released"))
    return Path.cwd()


def command(*words, status=0):
    result = CliRunner().invoke(app, [*words, "--json"])
    assert result.exit_code == status, result.output
    return json.loads(result.stdout)


def use_the_old_defaults(file):
    """The upgrade step for work that is only in the memory."""
    settings = yaml.safe_load(file.read_text())
    for stage in settings.keys() & {"draft", "refine"}:
        settings[stage] = {"pack": False, "inline": "masked"} | settings[stage]
    file.write_text(yaml.safe_dump(settings))


def keys(value, path=""):
    if isinstance(value, list):
        return {key for item in value for key in keys(item, f"{path}[]")}
    if isinstance(value, dict):
        return {key for name, item in value.items() for key in (f"{path}.{name}", *keys(item, f"{path}.{name}"))}
    return set()


def rows(folder):
    return [pq.read_table(folder / "translated" / name).to_pylist() for name in SHARDS]


def footer(folder):
    return json.loads(pq.read_metadata(folder / "translated" / SHARDS[0]).metadata[b"translation_pipeline"])


def test_it_is_found_done(folder):
    status = command("status")

    assert [shard["state"] for shard in status["shards"]] == ["done", "done"]
    assert status["last_run"]["run_id"] == REPORT.stem
    assert [stage["requests"] for stage in command("run")["stages"].values()] == [0, 0]
    assert rows(folder) == rows(RELEASE)
    assert command("run")["shards"]["written"] == 0


def test_it_needs_no_server_without_its_memory_either(folder):
    shutil.rmtree(folder / "translated/_memory")

    assert command("run")["rows"]["ok"] == 4
    assert rows(folder) == rows(RELEASE)


def test_a_deleted_shard_is_rebuilt_from_the_memory_with_no_server(folder):
    (folder / "translated" / SHARDS[0]).unlink()
    use_the_old_defaults(folder / "translation.yaml")

    report = command("run")

    assert [stage["requests"] for stage in report["stages"].values()] == [0, 0]
    assert rows(folder) == rows(RELEASE)
    assert keys(footer(RELEASE)) <= keys(footer(folder))


def test_the_report_and_the_metrics_keep_their_names(folder, project, resident):
    shutil.rmtree(folder / "translated")
    echoes = {"contains": "lantern", "reply": "{text}"}  # as the draft, and as its refinement
    rules = echoes, {"contains": "gardener", "reply": ""}, {"contains": "。", "reply": "{text}"}
    project.server.script(*rules, delay=0.2)  # a stage that ends at once has no timeline
    settings = folder / "translation.yaml"
    server = json.dumps({"url": resident(), "served_model_name": "test/drafter"})
    settings.write_text(settings.read_text().replace("{command: no-server-is-needed}", server))

    report = command("run")

    def metrics(home):
        return set(re.findall(r"^# TYPE (\S+)", (home / "translated/_metrics.prom").read_text(), re.M))

    assert keys(json.loads(REPORT.read_text())) - keys(report) == set()
    assert metrics(RELEASE) <= metrics(folder)


@pytest.mark.parametrize(
    "words",
    [
        ["status"],
        ["memory", "show", "--status", "flagged"],
        ["export", "dataset"],
        ["evaluate", "--reference-column", "messages"],
    ],
    ids=lambda words: words[0],
)
def test_a_command_keeps_its_json_keys(folder, words):
    released = json.loads((RELEASE / "printed" / f"{words[0]}.json").read_text())

    assert keys(released) - keys(command(*words)) == set()


def test_the_plan_keeps_its_json_keys(folder):
    shutil.rmtree(folder / "translated")

    assert keys(json.loads((RELEASE / "printed/plan.json").read_text())) - keys(command("plan", status=1)) == set()


def test_only_the_reasoning_that_it_passed_over_is_requested(project):
    shutil.copytree(RELEASE.with_name("b36fb5d-reasoning"), project.folder, dirs_exist_ok=True)
    project.set(columns=["chat"])
    before = project.column("chat_ja")

    project.run()

    (reasoning,) = project.server.asked()
    assert reasoning == before[1][0]["reasoning_content"]
    assert project.column("chat_ja") == [before[0], [before[1][0] | {"reasoning_content": translate(reasoning)}]]
