import os
import sys
import tomllib

import pytest

from translation_pipeline.cli import app
from translation_pipeline.profiles import profiles
from translation_pipeline.settings import load_settings
from translation_pipeline_tests.cli.commands import call, snapshot


@pytest.fixture
def empty(tmp_path, monkeypatch):
    (tmp_path / "empty").mkdir()
    monkeypatch.chdir(tmp_path / "empty")
    return tmp_path / "empty"


@pytest.mark.parametrize("profile", profiles())
def test_init_writes_each_profile_that_is_listed(project, empty, profile):
    assert profile in call(project, "profiles").stdout
    assert call(project, "init", "--profile", profile).exit_code == 0

    names = {str(path.relative_to(empty)) for path in snapshot(empty)}
    assert names == {"translation.yaml", "dagster.yaml", "workspace.yaml", "corpus/sample.jsonl"}
    assert load_settings(empty / "translation.yaml").input == str(empty / "corpus")


def test_init_overwrites_nothing_and_adds_no_sample_to_a_corpus(project, empty):
    (empty / "corpus").mkdir()
    for name in ("translation.yaml", "dagster.yaml", "workspace.yaml", "corpus/mine.jsonl"):
        (empty / name).write_text("mine")
    before = snapshot(empty)

    assert call(project, "init").stdout.count("kept") == 4
    assert "two-stage is not applied" in call(project, "init", "--profile", "two-stage").stdout
    assert snapshot(empty) == before


def test_a_misspelt_profile_gets_a_suggestion_and_no_files(project, empty):
    result = call(project, "init", "--profile", "two-stages")

    assert (result.exit_code, snapshot(empty)) == (2, {})
    assert "did you mean 'two-stage'" in result.stderr


def test_settings_describes_nested_keys_with_their_defaults(project):
    printed = call(project, "settings", "stall").stdout

    assert "draft.server.stall_timeout" in printed and "Default: 300." in printed
    assert "source_lang" not in printed


def test_help_loads_no_heavy_library(project):
    code = "import sys, translation_pipeline.cli; print({'dagster', 'pyarrow', 'aiohttp', 'pandas'} & set(sys.modules))"

    assert project.call(sys.executable, "-c", code) == (0, "set()\n")


def test_the_manual_names_every_command(pytestconfig):
    manual = "".join(page.read_text() for page in pytestconfig.rootpath.glob("docs/*.md"))

    for command in app.registered_commands:
        name = command.name or command.callback.__name__
        assert f"`{name}" in manual or f"translation-pipeline {name}" in manual


@pytest.mark.parametrize("command", ["plan", "run", "status", "export out", "evaluate --reference-column a"])
def test_bad_settings_are_one_message_and_exit_2(project, command):
    project.set(colums=["text"])

    result = call(project, *command.split())

    assert (result.exit_code, result.stdout) == (2, "")
    assert "did you mean 'columns'" in result.stderr


def test_a_list_of_settings_files_asks_for_a_choice(project):
    result = call(project, "status", "--config", f"a.yaml{os.pathsep}b.yaml")

    assert result.exit_code == 2 and "lists several files" in result.stderr


def test_even_a_bug_shows_no_traceback_unless_asked(project, monkeypatch):
    monkeypatch.setattr("translation_pipeline.inspection.status.scan_shards", lambda _: 1 / 0)

    result = call(project, "status")
    assert result.exit_code == 1 and result.stderr.startswith("Unexpected ZeroDivisionError")

    monkeypatch.setenv("TRANSLATION_DEBUG", "1")
    assert isinstance(call(project, "status").exception, ZeroDivisionError)


def test_the_version_is_the_packages(project, pytestconfig):
    declared = tomllib.loads((pytestconfig.rootpath / "pyproject.toml").read_text())["project"]["version"]

    assert call(project, "--version").stdout == f"translation-pipeline {declared}\n"
