"""`dccf7b0` holds a chat corpus as that release left it, after runs against scripted servers. Never edit it.

`translation.yaml` has every stage and translated tool arguments. `short.yaml` has that release's defaults.
`interrupted.yaml` was drafted, and nothing was written.
"""

import shutil
from pathlib import Path

import pytest
import yaml

from translation_pipeline_tests.release.test_911721e import rows
from translation_pipeline_tests.release.test_release import command

RELEASE = Path(__file__).parent / "dccf7b0"
OUTPUTS = {"translation.yaml": "translated", "short.yaml": "short"}


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Its settings name a server that does not exist, so a run that wants one fails."""
    monkeypatch.chdir(shutil.copytree(RELEASE, tmp_path / "released", copy_function=shutil.copy))
    return Path.cwd()


def change(file, **values):
    settings = yaml.safe_load(Path(file).read_text())
    Path(file).write_text(yaml.safe_dump(settings | values | {"draft": settings["draft"] | values.get("draft", {})}))


@pytest.mark.parametrize("file", OUTPUTS)
@pytest.mark.parametrize("edit", ["none", "rename", "term", "pack", "keep", "default"])
def test_its_rows_stand_without_the_memory(folder, file, edit):
    shutil.rmtree(folder / OUTPUTS[file] / "_memory")
    if edit == "rename":
        (folder / "corpus/chats.jsonl").rename(folder / "corpus/moved.jsonl")
    if edit == "term":
        (folder / "glossary.csv").write_text((RELEASE / "glossary.csv").read_text() + "zebra,シマウマ\n")
    if edit == "default":
        Path(file).write_text(Path(file).read_text().replace("tool_arguments: translate\n", ""))
    change(file, **{"pack": {"draft": {"pack": True}}, "keep": {"keep": {"fields": ["subtitle"]}}}.get(edit, {}))

    command("run", "--config", file)

    name = "moved.parquet" if edit == "rename" else "chats.parquet"
    assert rows(folder / OUTPUTS[file])[name] == rows(RELEASE / OUTPUTS[file])["chats.parquet"]


def test_another_recipe_is_seen(folder):
    change("short.yaml", draft={"instructions": "Be plain."})

    plan = command("plan", "--config", "short.yaml", status=1)

    assert plan["stages"]["draft"]["in_memory"] == 0 and "draft.prompt settings" in plan["stale_shards"][0]["reason"]


def test_an_added_judge_reads_the_written_rows(folder, project):
    project.judge.script(judge=True)
    change("short.yaml", judge={"model": "test/judge", "server": project.judge.settings(gpus=[])})

    stages = command("run", "--config", "short.yaml")["stages"]

    assert (stages["draft"]["requests"], stages["judge"]["requests"]) == (0, 6)


def test_its_verdicts_in_the_memory_stand(folder):
    (folder / "translated/chats.parquet").unlink()
    refine = yaml.safe_load((RELEASE / "translation.yaml").read_text())["refine"]
    change("translation.yaml", refine=refine | {"pack": False, "inline": "masked"})  # that release's defaults

    command("run")

    assert rows(folder / "translated")["chats.parquet"] == rows(RELEASE / "translated")["chats.parquet"]


def test_an_interrupted_run_goes_on_from_its_memory(folder):
    change("interrupted.yaml", tool_arguments="keep", draft={"pack": None, "inline": None})

    assert command("run", "--config", "interrupted.yaml")["rows"]["ok"] == 5
