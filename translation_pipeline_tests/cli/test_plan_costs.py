"""What `plan` says of a corpus that it cannot read whole, and of the hours and the disk."""

import gzip
import json
import shutil
from types import SimpleNamespace

import pytest

from translation_pipeline.corpus.folder import Folder
from translation_pipeline_tests.cli.commands import ask, call
from translation_pipeline_tests.project import sentences

pytestmark = pytest.mark.slow


@pytest.fixture
def hurried(monkeypatch):
    """A plan that has time for one file of each kind, and for 150 kB of it. Gives the names of the opened files."""
    for name, value in {"BYTES": 1, "_LEAST_BYTES": 150_000, "_SECONDS": 0}.items():
        monkeypatch.setattr(f"translation_pipeline.inspection.plan.survey.{name}", value)
    opened, real = set(), Folder.open
    monkeypatch.setattr(Folder, "open", lambda folder, name: opened.add(name) or real(folder, name))
    monkeypatch.setattr("translation_pipeline.corpus.fingerprints._digest", None)
    return opened


@pytest.mark.parametrize("suffix", ["parquet", "jsonl", "jsonl.gz", "json", "csv"])
def test_the_beginning_of_one_shard_stands_for_many(project, hurried, suffix):
    texts = [f"{one} It was {at * 2654435761 % 10**10} then." for at, one in enumerate(sentences(200) * 150)]
    file, lines = project.input / f"0.{suffix}", [json.dumps({"text": one}) for one in texts]
    content = {"json": f"[{','.join(lines)}]", "csv": "\n".join(["text", *texts])}.get(suffix, "\n".join(lines))
    file.write_bytes(gzip.compress(content.encode(), 1) if suffix.endswith("gz") else content.encode())
    if suffix == "parquet":
        project.shard(file.name, texts)
    for number in range(1, 10):
        (project.input / f"{number}.{suffix}").hardlink_to(file)

    plan = ask(project, "plan", "--max-rows", 50)

    assert (plan["shards_scanned"], plan["shards_stale"], len(plan["stale_shards"])) == (1, 10, 10)
    assert plan["rows"] == pytest.approx(300_000, rel=0.25 if suffix.endswith("gz") else 0.03)
    assert plan["stages"]["draft"]["to_translate"] == pytest.approx(plan["rows"], rel=0.03)
    assert suffix in ("json", "csv") or len({name for name in hurried if name.endswith(suffix)}) == 1


def test_one_changed_shard_is_found_among_many_that_are_done(project, request):
    for number in range(10):
        project.shard(f"{number}.parquet", sentences(2, first=10 + 2 * number))
    project.run()
    shutil.rmtree(project.output / "_memory")
    project.shard("7.parquet", sentences(3, first=24))
    request.getfixturevalue("hurried")

    plan = ask(project, "plan")

    assert (plan["shards_scanned"], plan["shards_done"], plan["stages"]["draft"]["to_translate"]) == (2, 9, 1)
    assert "No obstacle was found in the 2 of 10 shards that were read." in call(project, "plan").stdout


def test_replicas_and_parts_divide_the_hours_until_the_driver_is_the_limit(project):
    for number in range(8):
        project.shard(f"{number}.parquet", sentences(10, first=10 + 10 * number))
    call(project, "run", "--limit", 10)
    (file,) = (project.output / "_runs").glob("*.json")
    report = json.loads(file.read_text())
    slow = {"translating_seconds": 3600, "slot_occupancy": 1, "client_cpu_share": 0.2}
    report["stages"]["draft"] |= slow | {"startup_seconds": 0, "teardown_seconds": 0}
    file.write_text(json.dumps(report))

    def planned(replicas, parts, code=0):
        project.set(parts=parts, draft={"server": {"replicas": replicas, "gpus": []}})
        return ask(project, "plan", code=code)

    assert [planned(*one)["hours"] for one in [(1, 1), (2, 1), (2, 4), (1, 100)]] == pytest.approx(
        [7, 7 / 2, 7 / 8, 7 / 8], rel=0.02
    )
    starved = planned(8, 1, code=1)
    assert starved["hours"] == pytest.approx(starved["driver_cpu_hours"]) == pytest.approx(7 * 0.2, rel=0.02)
    assert "set `parts: 2`, with `replicas: 4` for each" in starved["obstacles"][0]
    assert planned(4, 2)["hours"] == pytest.approx(7 / 8, rel=0.02)


def test_too_little_disk_is_an_obstacle(project, monkeypatch):
    project.shard("a.parquet", sentences(100))
    needed = sum(ask(project, "plan")["disk"].values())
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=needed - 1))

    (obstacle,) = ask(project, "plan", code=1)["obstacles"]

    assert "for the output and" in obstacle and str(project.folder) in obstacle


def test_the_share_of_reasoning_is_shown(project):
    one, two, three, four = sentences(4, first=10)
    turn = {"role": "assistant", "content": f"<think>{one} {two}</think>{three}", "reasoning_content": four}
    project.shard("a.parquet", [[turn]])

    assert ask(project, "plan")["reasoning_share"] == pytest.approx(0.76, abs=0.03)
    assert "keep: {reasoning: true}" in " ".join(call(project, "plan").stdout.split())
    project.set(keep={"reasoning": True})
    assert ask(project, "plan")["reasoning_share"] == 0
