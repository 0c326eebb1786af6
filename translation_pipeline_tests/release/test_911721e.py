"""`911721e` holds a chat corpus as that release left it, after three runs against scripted servers. Never edit it.

`translation.yaml` has packs, row context, scores, refinements and verdicts; `parts.yaml` was run in two parts.
"""

import json
import re
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from translation_pipeline_tests.release.test_release import command, keys, use_the_old_defaults

RELEASE = Path(__file__).parent / "911721e"
WHOLE, IN_PARTS = "translated", "in-parts"
SETTINGS = {WHOLE: "translation.yaml", IN_PARTS: "parts.yaml"}
CORRECTED = (7, 10)
both = pytest.mark.parametrize("output", SETTINGS)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Its settings name a server that does not exist, so a run that wants one fails."""
    monkeypatch.chdir(shutil.copytree(RELEASE, tmp_path / "released", copy_function=shutil.copy))
    return Path.cwd()


def requests(output, *words):
    report = command("run", "--config", SETTINGS[output], *words)
    return sum(stage["requests"] for stage in report["stages"].values())


def rows(home):
    return {file.name: pq.read_table(file).to_pylist() for file in home.glob("*.parquet")}


def recoverable(home):
    """A corrected text has no draft, so the output alone cannot tell the drafts of its row."""
    shards = rows(home)
    for row in (row for shard in shards.values() for row in shard if row["id"] in CORRECTED):
        row |= dict.fromkeys(column for column in row if column.endswith("_draft"))
    return shards


def footer(home):
    return json.loads(pq.read_metadata(home / "chats.parquet").metadata[b"translation_pipeline"])


def test_it_opens_whole(folder):
    status, listed, exported = command("status"), command("rows"), command("export", "dataset")

    for name, now in (("status", status), ("rows", listed), ("export", exported)):
        assert keys(json.loads((RELEASE / f"printed/{name}.json").read_text())) - keys(now) == set()
    assert status["last_run"]["run_id"] == next((RELEASE / WHOLE / "_runs").iterdir()).stem
    released = json.loads((RELEASE / "printed/rows.json").read_text())
    facts = [[(row["digest"], row["status"], row["notes"]) for row in own] for own in (released, listed)]
    assert facts[0] == facts[1]
    counts = json.loads((RELEASE / "printed/export.json").read_text())
    for key in ("splits", "dropped", "dropped_by_reason", "corrected"):
        assert exported[key] == counts[key]


@both
def test_an_unchanged_run_costs_no_request(folder, output):
    assert requests(output) == 0
    assert rows(folder / output) == rows(RELEASE / output)
    assert command("run", "--config", SETTINGS[output])["shards"]["written"] == 0


@both
def test_deleted_output_is_rebuilt_from_the_memory(folder, output):
    for file in (folder / output).glob("*.parquet"):
        file.unlink()
    use_the_old_defaults(folder / SETTINGS[output])

    assert requests(output) == 0
    assert rows(folder / output) == rows(RELEASE / output)
    assert keys(footer(RELEASE / output)) - {".is_carried"} <= keys(footer(folder / output))


def test_each_part_rebuilds_its_output_from_its_own_memory(folder):
    for file in (folder / IN_PARTS).glob("*.parquet"):
        file.unlink()
    use_the_old_defaults(folder / SETTINGS[IN_PARTS])

    assert [requests(IN_PARTS, "--part", part) for part in ("0/2", "1/2")] == [0, 0]
    assert rows(folder / IN_PARTS) == rows(RELEASE / IN_PARTS)


@both
def test_a_deleted_memory_costs_no_request(folder, output):
    shutil.rmtree(folder / output / "_memory")

    assert requests(output) == 0
    assert recoverable(folder / output) == recoverable(RELEASE / output)


@pytest.mark.parametrize("has_memory", [True, False], ids=["with the memory", "without it"])
def test_only_an_appended_row_is_requested(folder, project, has_memory):
    project.judge.script(judge=True)
    settings = folder / SETTINGS[WHOLE]
    for server in (project.server, project.scorer, project.refiner, project.judge):
        scripted = json.dumps(server.settings(gpu_memory_utilization=0.001))
        settings.write_text(settings.read_text().replace("{command: no-server-is-needed}", scripted, 1))
    turns = [{"role": "user", "content": "Where does the zebra sleep at night?"}]
    with (folder / "corpus/chats.jsonl").open("a") as shard:
        shard.write(json.dumps({"id": 14, "title": "A zebra in the meadow", "messages": turns}) + "\n")
    if not has_memory:
        shutil.rmtree(folder / WHOLE / "_memory")

    report = command("run")

    assert [len(server.asked()) for server in project.servers] == [2, 2, 0, 1]
    assert all("zebra" in text for server in project.servers for text in server.asked())
    read = rows if has_memory else recoverable
    (*old, new), before = (read(home / WHOLE)["chats.parquet"] for home in (folder, RELEASE))
    assert (old, new["translation_status"]) == (before, "ok")
    (released,) = (RELEASE / WHOLE / "_runs").iterdir()
    assert json.loads(released.read_text()).keys() <= report.keys()
    assert metrics(RELEASE) <= metrics(folder)


def metrics(home):
    return set(re.findall(r"^# TYPE (\S+)", (home / WHOLE / "_metrics.prom").read_text(), re.M))
