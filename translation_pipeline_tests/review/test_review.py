"""`rows`, and the review page's server. `browser/test_review_page.py` drives the page."""

import asyncio
import json

import pytest
from aiohttp.test_utils import TestClient, TestServer

from translation_pipeline.errors import SettingsError
from translation_pipeline.review.decisions import Refusal
from translation_pipeline.review.desk import Conflict, Desk
from translation_pipeline.review.lists import Query
from translation_pipeline.review.server import application
from translation_pipeline_tests.cli.commands import FAILED, FLAGGED, ask, call, mixed_texts
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.review.tabs import decide, marks, undo
from translation_pipeline_tests.runs import run_steps, unopened_run
from translation_pipeline_tests.scripted.pseudo_japanese import polish, translate

pytestmark = pytest.mark.slow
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
    run_steps(project.settings())
    return Desk(project.settings, seed=0)


def listed(desk, **query):
    return [(row["shard"], row["row"]) for row in desk.page(Query(**query))["rows"]]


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
    assert LOST in marks(row, "source")[-1] and sentences(1)[0] not in str(marks(row, "source"))
    assert dict(desk.overview()["reasons"])["meaning"] == 1


def test_decisions_are_on_disk_at_once_and_undo_restores_the_one_before(project, desk):
    file, mine = project.folder / "corrections.jsonl", '{"source": "My own line.", "drop": true}'
    file.write_text(mine)
    failed, long, _ = desk.page(Query())["rows"]

    edited = decide(desk, failed, "keep", "私の訳です。")["row"]
    dropping = decide(desk, edited, "drop")["change"]
    assert decide(desk, long, "keep", "コードのない訳。")["warnings"] == ["it lacks the source's 'winter'"]

    second_tab = Desk(project.settings, seed=0)
    assert [row["decision"] for row in second_tab.page(Query())["rows"]] == ["dropped", "edited", None]
    undo(second_tab, dropping)
    assert desk.page(Query())["rows"][0]["texts"][0]["translation"] == "私の訳です。"
    assert [json.loads(line)["source"] for line in file.read_text().splitlines()] == ["My own line.", FAILED, LONG]
    assert file.read_text().startswith(mine)


def test_the_sample_of_ok_rows_gives_an_error_rate_that_outlasts_a_run_and_a_new_stage(project, desk):
    rows = desk.page(Query(view="sample"))["rows"]
    assert {row["status"] for row in rows} == {"ok"} and len({row["shard"] for row in rows}) == 2

    for number, row in enumerate(rows[:10]):
        decide(desk, row, "keep", *["私の訳です。"] * (not number), is_in_sample=True)
    decide(desk, desk.page(Query())["rows"][1], "drop")
    run_steps(project.settings())

    rate = desk.overview()["error_rate_of_these_settings"]
    assert (rate["wrong"], rate["rows"]) == (1, 10) and rate["share"]["low"] < 0.1 < rate["share"]["high"]
    assert listed(desk, view="sample") == [(row["shard"], row["row"]) for row in rows]
    project.add_judge()
    run_steps(project.settings())
    assert desk.overview()["error_rate"] == rate


def test_only_the_page_with_its_token_is_answered(project):
    project.shard("a.parquet", sentences(1))
    run_steps(project.settings())
    (row,) = Desk(project.settings, 0).page(Query(view="sample"))["rows"]
    body = row | {"kind": "drop"}

    async def statuses():
        async with TestClient(TestServer(application(Desk(project.settings, 0), "secret"))) as client:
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
            answers += [await client.post("/decisions", json=body, headers=good)]
            return [answer.status for answer in answers]

    assert asyncio.run(statuses()) == [403] * 5 + [400, 200, 200, 409]


def test_a_run_adds_rows_only_at_the_end_of_an_open_list(project, desk):
    before = listed(desk, list_id="open")
    decide(desk, desk.page(Query())["rows"][0], "drop")
    project.shard("0.parquet", [FAILED + " Again."])
    run_steps(project.settings())

    assert listed(desk, list_id="open") == [*before, ("0.parquet", 0)]
    assert listed(desk) == [("0.parquet", 0), *before[1:]]


def test_applied_drops_ok_rows_and_edits_can_be_found(project, desk):
    failed, _, flagged = desk.page(Query())["rows"]
    dropped = decide(desk, failed, "drop")["row"]
    run_steps(project.settings())
    decide(desk, flagged, "keep", "鸚鵡の話。")

    assert listed(desk, view="decided") == [("a.parquet", 4), ("a.parquet", 5)]
    assert listed(desk, search="鸚鵡") == [("a.parquet", 4)] and listed(desk, search="WEEK 12 ") == [("b.parquet", 2)]
    assert decide(desk, dropped, "withdraw")["change"]["after"] == [] and listed(desk, view="decided") == [
        ("a.parquet", 4)
    ]


def test_approving_an_edited_row_leaves_it_an_error(project, desk):
    (row, *_) = desk.page(Query(view="sample"))["rows"]
    decide(desk, row, "keep", "私の訳です。", is_in_sample=True)
    run_steps(project.settings())
    (row, *_) = desk.page(Query(view="sample"))["rows"]

    decide(desk, decide(desk, row, "drop")["row"], "keep", is_in_sample=True)

    assert desk.overview()["error_rate"]["wrong"] == 1


def chat(*texts):
    return [{"role": role, "content": text} for role, text in zip(("user", "assistant") * 9, texts, strict=False)]


def opened(project, **settings):
    project.set(max_flagged_share=1, max_failed_share=1, draft={"pack": "row", "inline": "visible"})
    project.set(**settings)
    run_steps(project.settings())
    return Desk(project.settings, seed=0)


@pytest.mark.parametrize("empty", [(), ("",), (" \u3000\n",)])
def test_a_failed_turn_must_be_typed_and_the_chats_other_turns_are_shown(project, empty):
    mixed_texts(project)
    project.shard("a.parquet", chat=[chat(FAILED, LOST)])
    desk = opened(project, columns=["chat"])
    (row,) = desk.page(Query())["rows"]

    with pytest.raises(Refusal, match=r"text 1 \(user\) is empty"):
        decide(desk, row, "keep", *empty, edits={1: "私の訳です。"})

    assert [text["translation"] for text in row["texts"]] == [None, translate(LOST)]
    assert [doubt["text"] for doubt in row["doubts"]] == [0] and not (project.folder / "corrections.jsonl").exists()


def test_nothing_is_written_to_a_broken_file_or_for_a_row_that_no_run_reads(project):
    project.shard("a.parquet", [KEPT, LOST])
    desk, file = opened(project, skip=[{"column": "text", "matches": "baker"}]), project.folder / "corrections.jsonl"
    row, skipped = desk.page(Query(search="e"))["rows"]

    with pytest.raises(Refusal, match="does not read"):
        decide(desk, skipped, "keep", "私の訳です。")
    file.write_text("{\n")
    with pytest.raises(SettingsError, match="line 1"):
        decide(desk, row, "drop")

    assert file.read_text() == "{\n"


def test_undo_puts_a_line_back_in_its_place_and_touches_no_line_of_all_rows(project, desk):
    file, (_, _, row) = project.folder / "corrections.jsonl", desk.page(Query())["rows"]
    decide(desk, row, "keep", "前の訳。")
    file.write_text(before := file.read_text() + json.dumps({"source": FLAGGED, "translation": "後の訳。"}))
    with pytest.raises(Conflict):
        decide(desk, row, "withdraw")

    change = undo(desk, decide(desk, desk.page(Query())["rows"][2], "withdraw")["change"])["change"]

    assert file.read_text() == before
    with pytest.raises(Refusal, match="limited to one row"):
        undo(desk, change | {"before": []})


def test_a_list_that_is_made_anew_still_leads_to_the_named_row(project, desk):
    decide(desk, desk.page(Query(list_id="first"))["rows"][1], "keep")
    run_steps(project.settings())
    for number in range(20):
        desk.page(Query(search="week", list_id=str(number)))

    for step, row in ((0, 30), (1, 4), (-1, 5)):
        page = desk.page(Query(list_id="first", from_shard="b.parquet", from_row=30, at=1, step=step))
        assert page["rows"][page["at"]]["row"] == row


def test_a_search_reads_the_texts_and_not_the_roles(project):
    project.shard("a.parquet", chat=[chat(KEPT, LOST), chat("Ask the shop assistant.", LOST)])
    desk = opened(project, columns=["chat"])

    assert listed(desk, search="user") == [] and listed(desk, search="Assistant") == [("a.parquet", 1)]


@pytest.mark.parametrize("lacking", [0, 1, 3, 4])
def test_an_existing_chat_that_lacks_a_turn_is_shown_turn_by_turn(project, lacking):
    turns = [" ".join(sentences(count, 10 * count)) for count in (1, 6, 3, 1, 9)]
    theirs = chat(*map(translate, turns))
    project.shard("a.parquet", chat=[chat(*turns)], theirs=[theirs[:lacking] + theirs[lacking + 1 :]])
    desk = opened(project, columns=["chat"], existing={"columns": {"chat": "theirs"}}, draft=None)

    (row,) = desk.page(Query())["rows"]

    assert [text["existing"] for text in row["texts"]] == [
        None if at == lacking else translate(turn) for at, turn in enumerate(turns)
    ]
    assert decide(desk, row, "keep", *map(translate, turns))["row"]["status"] == "ok"


@pytest.mark.parametrize("is_fenced", [True, False])
def test_a_mark_on_code_lies_on_the_lines_that_differ(project, is_fenced):
    def text(prose, comment, last):
        start = "import collections\nimport itertools\nimport functools\n"
        blocks = f"{start}x = 1", f"{start}y = 2  # {comment}\n{last}\nprint(y)"
        return "\n\n".join([prose, *(f"```python\n{one}\n```" if is_fenced else one for one in blocks)])

    project.shard("a.parquet", [text(LOST, "two", "y += 1")], theirs=[text(polish(translate(LOST)), "二", "y -= 1")])
    (row,) = opened(project, existing={"columns": {"text": "theirs"}}, draft=None).page(Query())["rows"]

    assert (marks(row, "source"), marks(row, "translation")) == (["y += 1\n"], ["y -= 1\n"])


def test_a_mark_on_prose_lies_neither_in_code_nor_on_an_earlier_paragraph(project):
    said = "The ferry carries 1,250 people."
    project.server.script({"contains": "ferry", "reply": "フェリーは1,520人を運びます。"})
    project.shard("a.parquet", [source := f"```\n{said}\n```\n\n{said}"])

    (row,) = opened(project).page(Query())["rows"]

    assert row["texts"][0]["pieces"]["source"][0][0] == source[: source.rindex("1,250")]


def test_editing_begins_where_the_translation_lacks_something(project):
    start = f"{polish(translate(LOST))}\n\n"
    project.shard("a.parquet", [f"{LOST}\n\n```\nx = 1\n```"], theirs=[start])

    (row,) = opened(project, existing={"columns": {"text": "theirs"}}, draft=None).page(Query())["rows"]

    assert marks(row, "source") == ["```\nx = 1\n```"] and row["doubts"][0]["cursor"] >= len(start) - 1


def test_an_open_page_follows_a_run_with_another_glossary(project):
    (glossary := project.folder / "terms.csv").write_text("en,ja\nviolin,バイオリン\n")
    project.shard("a.parquet", [LOST])
    desk = opened(project, glossary="terms.csv")
    glossary.write_text("en,ja\nbaker,パン屋\n")
    project.server.script({"reply": "パン屋はみな夜明け前に起きます。"})
    run_steps(project.settings())

    (row,) = desk.page(Query(search="baker"))["rows"]

    assert [row["texts"][0]["translation"]] == project.column() == ["パン屋はみな夜明け前に起きます。"]
