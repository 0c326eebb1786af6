"""`rows`, and the review page's server. `browser/test_review_page.py` drives the page."""

import asyncio
import json

import pytest
from aiohttp.test_utils import TestClient, TestServer

from translation_pipeline.review.decisions import Change, Decision
from translation_pipeline.review.desk import Desk
from translation_pipeline.review.lists import Query
from translation_pipeline.review.server import application
from translation_pipeline_tests.cli.commands import FAILED, FLAGGED, ask, call, mixed_texts
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.runs import unopened_run
from translation_pipeline_tests.scripted.pseudo_japanese import translate

KEPT, LOST = "Foxes hunt quietly during long `winter` nights.", "Every baker rises before dawn."
LONG = f"{sentences(1)[0]}\n\n{KEPT} {LOST}"


@pytest.fixture
def desk(project):
    texts = mixed_texts(project)
    rules = json.loads(project.server.path.read_text())["rules"]
    project.server.script(
        *rules,
        {"contains": "Foxes", "reply": translate(KEPT.replace("`winter`", "[1]") + " Violins require careful tuning.")},
    )
    project.add_scorer()
    project.shard("a.parquet", texts)
    project.shard("b.parquet", [*sentences(30, first=10), LONG])
    project.run()
    return Desk(project.settings(), seed=0)


def listed(desk, **query):
    return [(row["shard"], row["row"]) for row in desk.page(Query(**query))["rows"]]


def decide(desk, row, kind, translation=None, sample=None):
    texts = [{"source": text["source"], "translation": translation or text["translation"]} for text in row["texts"]]
    return desk.decide(Decision(kind=kind, digest=row["digest"], texts=texts, sample=sample))


def test_rows_are_listed_filtered_and_marked_also_during_a_run(project, desk):
    with unopened_run(project) as run:
        run.open()
        assert listed(desk) == [("a.parquet", 5), ("b.parquet", 30), ("a.parquet", 4)]
        flagged = ask(project, "rows", "--status", "flagged")

    assert [(row["shard"], row["row"], row["texts"][0]["source"]) for row in flagged] == [
        ("a.parquet", 4, FLAGGED),
        ("b.parquet", 30, LONG),
    ]
    assert [row["row"] for row in ask(project, "rows", "--reason", "meaning")] == [30]
    assert "a.parquet, row 5: failed" in call(project, "rows").output
    assert listed(desk, reason="echo") == listed(desk, search="PARROT") == [("a.parquet", 4)]
    assert listed(desk, shard="b.parquet") == [("b.parquet", 30)] and listed(desk, search="absent") == []
    (row,) = desk.page(Query(reason="meaning"))["rows"]
    assert LOST in row["texts"][0]["source_pieces"][1] and sentences(1)[0] in row["texts"][0]["source_pieces"][0]
    assert dict(desk.overview()["reasons"])["meaning"] == 1


def test_decisions_are_on_disk_at_once_and_undo_restores_the_one_before(project, desk):
    file, mine = project.folder / "corrections.jsonl", '{"source": "My own line.", "drop": true}'
    file.write_text(mine)
    failed, long, _ = desk.page(Query())["rows"]

    decide(desk, failed, "edited", "私の訳です。")
    dropping = decide(desk, failed, "dropped")["change"]
    assert decide(desk, long, "edited", "コードのない訳。")["warnings"] == ["it lacks the source's 'winter'"]

    second_tab = Desk(project.settings(), seed=0)
    assert [row["decision"] for row in second_tab.page(Query())["rows"]] == ["dropped", "edited", None]
    second_tab.apply(Change(removed=dropping["added"]))
    assert desk.page(Query())["rows"][0]["texts"][0]["correction"] == "私の訳です。"
    assert [json.loads(line)["source"] for line in file.read_text().splitlines()] == ["My own line.", FAILED, LONG]
    assert file.read_text().startswith(mine)


def test_the_sample_of_ok_rows_gives_an_error_rate_that_outlasts_a_run(project, desk):
    rows = desk.page(Query(view="sample"))["rows"]
    assert {row["status"] for row in rows} == {"ok"} and len({row["shard"] for row in rows}) == 2

    for number, row in enumerate(rows[:10]):
        decide(desk, row, "approved" if number else "edited", sample=row["signature"])
    decide(desk, desk.page(Query())["rows"][1], "dropped")
    project.run()

    rate = desk.page(Query(view="sample"))["error_rate"]
    assert (rate["wrong"], rate["rows"]) == (1, 10) and rate["share"]["low"] < 0.1 < rate["share"]["high"]
    assert listed(desk, view="sample") == [(row["shard"], row["row"]) for row in rows]


def test_only_the_page_with_its_token_is_answered(project):
    body = {"kind": "dropped", "digest": "0", "texts": [{"source": "a"}]}

    async def statuses():
        async with TestClient(TestServer(application(Desk(project.settings(), 0), "secret"))) as client:
            good = {"X-Token": "secret"}
            refused = [
                {},
                {"X-Token": "wrong"},
                good | {"Origin": "http://example.test"},
                good | {"Host": "example.test"},
            ]
            answers = [await client.post("/decisions", json=body, headers=headers) for headers in refused]
            answers += [await client.get("/"), await client.post("/decisions", data="{", headers=good)]
            assert not (project.folder / "corrections.jsonl").exists()
            answers += [await client.post("/decisions", json=body, headers=good), await client.get("/?token=secret")]
            assert "default-src 'none'" in answers[-1].headers["Content-Security-Policy"]
            return [answer.status for answer in answers]

    assert asyncio.run(statuses()) == [403] * 5 + [400, 200, 200]


def test_a_run_adds_rows_only_at_the_end_of_an_open_list(project, desk):
    before = listed(desk, list_id="open")
    decide(desk, desk.page(Query())["rows"][0], "dropped")
    project.shard("0.parquet", [FAILED + " Again."])
    project.run()

    assert listed(desk, list_id="open") == [*before, ("0.parquet", 0)]
    assert listed(desk) == [("0.parquet", 0), *before[1:]]


def test_applied_drops_ok_rows_and_edits_can_be_found(project, desk):
    failed, _, flagged = desk.page(Query())["rows"]
    decide(desk, failed, "dropped")
    project.run()
    decide(desk, flagged, "edited", "鸚鵡の話。")

    assert listed(desk, view="decided") == [("a.parquet", 4), ("a.parquet", 5)]
    assert listed(desk, search="鸚鵡") == [("a.parquet", 4)] and listed(desk, search="WEEK 12 ") == [("b.parquet", 2)]
    assert desk.withdraw(failed["digest"])["change"]["removed"] and listed(desk, view="decided") == [("a.parquet", 4)]


def test_approving_an_edited_row_leaves_it_an_error(project, desk):
    (row, *_) = desk.page(Query(view="sample"))["rows"]
    decide(desk, row, "edited", "私の訳です。", row["signature"])
    project.run()
    (row, *_) = desk.page(Query(view="sample"))["rows"]

    decide(desk, row, "approved", sample=row["signature"])

    assert desk.page(Query(view="sample"))["error_rate"]["wrong"] == 1
