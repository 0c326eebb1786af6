"""The loop of run, review and export, with the real command and a real browser."""

import re

import pyarrow.parquet as pq
import pytest

from translation_pipeline_tests.cli.commands import FAILED, FLAGGED
from translation_pipeline_tests.project import CLI, sentences, wait_for
from translation_pipeline_tests.runs import run_steps
from translation_pipeline_tests.scripted.pseudo_japanese import polish, translate
from translation_pipeline_tests.scripted.server import verdict

pytestmark = pytest.mark.browser
HOSTILE = "The parrot says <script>document.title = 'taken'</script> and <img src=x onerror=alert(1)> all day."
OTHER = "Another parrot sits quietly in the corner of the old kitchen."
FERRY, WRONG_NUMBER = "The ferry carries 1,250 people every day.", "フェリーは毎日1,520人を運びます。"
MINE = "橋のそばの無口な僧は、今日も何も言いません。"


def test_decisions_made_with_the_keyboard_reach_the_export_after_a_run_with_another_model(project, page, tmp_path):
    from playwright.sync_api import expect

    project.server.script({"contains": "parrot", "reply": "{text}"}, {"contains": "monk", "reply": ""})
    project.set(max_failed_share=1, max_flagged_share=1)
    project.shard("a.parquet", [*sentences(3), FLAGGED, HOSTILE, OTHER, FAILED])
    assert project.call(*CLI, "run")[0] == 0
    review = project.start(*CLI, "review")
    address = wait_for(lambda: re.search(r"http://127\.0\.0\.1:\S+", review.printed()))[0]
    fetched, complaints, file = [], [], project.folder / "corrections.jsonl"
    page.on("request", lambda request: fetched.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    source, message = page.locator(".turn .text").first, page.locator("#message")

    page.goto(address)
    expect(source).to_have_text(FAILED)
    edit(page, " ")
    expect(message).to_contain_text("Not done: text 1 (text) is empty")
    expect(page.locator("textarea")).to_be_focused()
    assert "status of 400" in complaints.pop()
    page.locator("textarea").fill(MINE[:5])
    page.reload()
    expect(page.locator("textarea")).to_have_value(MINE[:5])
    # An input method is composing: neither Enter nor Esc is the page's.
    (input_method := page.context.new_cdp_session(page)).send(
        "Input.imeSetComposition", {"text": "むくち", "selectionStart": 3, "selectionEnd": 3}
    )
    for key in ({"key": "Enter"}, {"key": "Enter", "ctrlKey": True}, {"key": "Escape"}):
        page.locator("textarea").dispatch_event("keydown", key | {"isComposing": True})
    input_method.send("Input.insertText", {"text": "無口"})
    page.keyboard.press("Enter")
    expect(page.locator("textarea")).to_have_value(re.compile("無口\n"))
    page.locator("textarea").fill(MINE)
    assert not file.exists()
    page.keyboard.press("Control+Enter")
    expect(source).to_have_text(FLAGGED)
    page.keyboard.press("a")
    expect(source).to_have_text(HOSTILE)
    page.keyboard.press("d")
    expect(source).to_have_text(OTHER)
    page.keyboard.press("d")
    expect(message).to_contain_text("row 5: dropped")
    page.keyboard.press("u")
    expect(message).to_have_text("Undone.")
    page.reload()
    expect(page.locator("#list b")).to_have_text(
        [re.compile(f"^{one}") for one in ("edited", "approved", "dropped", "flagged")]
    )
    page.keyboard.press("/")
    page.keyboard.type("corner\n")
    expect(page.locator("#list li")).to_have_count(1)
    page.locator("#view").select_option("sample")
    expect(page.locator("#list li")).to_have_count(3)
    page.keyboard.type("aa")
    expect(page.locator("#rate")).to_contain_text("0 of 2 rows")

    assert page.title() == "Review translations" and not page.locator("img").count() and not complaints
    assert all(url.startswith(address.partition("?")[0]) for url in fetched)
    project.set(draft={"model": "test/another"})
    assert project.call(*CLI, "run")[0] == project.call(*CLI, "export", tmp_path / "out")[0] == 0
    exported = pq.read_table(tmp_path / "out/data").column("text").to_pylist()
    assert exported[3:] == [FLAGGED, MINE] and not {FLAGGED, FAILED} & set(project.server.asked(life=2))


def opened(project, page):
    project.set(max_flagged_share=1)
    project.server.script({"contains": "parrot", "reply": "{text}"}, {"contains": "ferry", "reply": WRONG_NUMBER})
    run_steps(project.settings())
    review = project.start(*CLI, "review")
    page.goto(wait_for(lambda: re.search(r"http://127\.0\.0\.1:\S+", review.printed()))[0])
    page.locator(".turn").first.wait_for()
    return page.locator(".turn .text").first, page.locator("#message")


def edit(page, text, box=0):
    page.keyboard.press("e")
    page.locator("textarea").nth(box).fill(text)
    page.keyboard.press("Control+Enter")


def test_undo_takes_back_the_last_decision_and_a_run_moves_no_row(project, page):
    from playwright.sync_api import expect

    texts = [f"The parrot says: {text}" for text in sentences(4)]
    project.shard("a.parquet", texts)
    source, message = opened(project, page)
    page.keyboard.press("j")
    expect(source).to_have_text(texts[1])
    edit(page, MINE)
    expect(source).to_have_text(texts[2])
    page.keyboard.type("kkdu")
    expect(message).to_have_text("Undone.")
    expect(source).to_have_text(texts[0])
    expect(page.locator("#list b")).to_have_text(
        [re.compile(f"^{one}") for one in ["flagged", "edited", "flagged", "flagged"]]
    )
    page.keyboard.press("r")
    expect(message).to_have_text("Redone.")

    run_steps(project.settings())
    assert project.column("translation_status") == ["skipped", "ok", "flagged", "flagged"]
    page.keyboard.type("jj")
    expect(source).to_have_text(texts[2])
    page.keyboard.type("jddu")
    expect(message).to_have_text("Undone.")
    expect(page.locator("#list b").last).to_have_text(re.compile("^flagged"))
    page.keyboard.press("/")
    page.keyboard.type(f"{MINE[:6]}\n")
    expect(source).to_have_text(texts[1])
    for number in range(17):
        page.locator("#search").fill(f"week {number} ")
        page.keyboard.press("Enter")
    page.keyboard.press("u")
    expect(message).to_have_text("Undone.")
    expect(source).to_have_text(texts[0])


@pytest.mark.parametrize("width", [1400, 760])
def test_a_long_chat_is_read_and_edited_doubt_by_doubt(project, page, width):
    from playwright.sync_api import expect

    long = "\n\n".join([FERRY, *sentences(60, 100), FERRY])
    turns = [*sentences(40), FERRY, *sentences(40, 40), FERRY, long]
    project.set(columns=["chat"], draft={"pack": False})
    project.shard("a.parquet", chat=[[{"role": "user", "content": text} for text in turns]])
    page.set_viewport_size({"width": width, "height": 700})
    _, message = opened(project, page)
    current, boxes = page.locator("mark.current"), page.locator("textarea")

    for turn, key in ((40, "n"), (81, "n"), (82, "n"), (82, "e")):
        expect(page.locator(".turn").nth(turn).locator("mark.current")).to_be_in_viewport()
        expect(current).to_have_text("1,520")
        expect(page.locator(".reason.current")).to_be_in_viewport()
        page.keyboard.press(key)
    expect(boxes.last).to_be_focused()
    box = boxes.last.bounding_box()
    assert 0 < box["y"] + box["height"] < 700
    page.keyboard.type("約")
    boxes.nth(40).fill(MINE)
    page.keyboard.press("Control+Enter")
    expect(message).to_contain_text("edited")
    expect(message).to_be_in_viewport()

    run_steps(project.settings())
    chat = [turn["content"] for turn in project.column("chat_ja")[0]]
    assert (chat[40], chat[81]) == (MINE, WRONG_NUMBER)
    assert chat[82].startswith(WRONG_NUMBER) and chat[82].endswith(WRONG_NUMBER.replace("1,", "約1,"))


def test_no_tab_replaces_what_it_has_not_seen(project, page):
    from playwright.sync_api import expect

    texts, other = [f"The parrot says: {text}" for text in sentences(3)], "別のタブの訳です。"
    project.set(columns=["chosen", "rejected"])
    sides = [[{"role": "user", "content": text}, {"role": "assistant", "content": "Yes."}] for text in texts]
    project.shard("a.parquet", chosen=sides, rejected=[[asked, said | {"content": "No."}] for asked, said in sides])
    source, message = opened(project, page)
    second, file = page.context.browser.new_page(), project.folder / "corrections.jsonl"
    second.goto(page.url)
    expect(second.locator(".turn .text").first).to_have_text(texts[0])
    told = second.locator("#message")

    second.keyboard.press("e")
    second.locator("textarea").nth(2).fill(other)
    edit(page, MINE)
    page.keyboard.press("d")  # while the editor is closing
    expect(source).to_have_text(texts[2])
    second.keyboard.press("Control+Enter")
    expect(told).to_contain_text("Not saved")
    expect(second.locator("textarea").first).to_have_value(other)
    expect(second.locator(".turn").first).to_contain_text(MINE)
    assert other not in file.read_text()
    second.keyboard.press("Control+Enter")
    expect(told).to_contain_text("row 0: edited")
    page.keyboard.press("u")
    expect(message).to_have_text("Undone.")
    expect(source).to_have_text(texts[1])
    second.keyboard.type("aa")
    expect(told).to_contain_text("Not saved")
    second.keyboard.press("o")
    expect(told).to_contain_text("row 1: approved")
    page.keyboard.press("u")
    expect(message).to_contain_text("The newer decision stands")
    expect(source).to_have_text(texts[0])

    file.write_text(broken := file.read_text() + "{\n")
    page.keyboard.press("d")
    expect(message).to_contain_text("Not done: Bad corrections")
    assert file.read_text() == broken
    file.write_text(broken[:-2])
    run_steps(project.settings())
    assert project.column("translation_status") == ["ok", "ok", "flagged"]
    assert [project.column(side)[0][0]["content"] for side in ("chosen_ja", "rejected_ja")] == [other] * 2
    expect(page.locator("#shard option").last).to_have_text("a.parquet (1)", timeout=30_000)


def test_a_mended_row_shows_its_old_and_its_new_translation(project, page):
    from playwright.sync_api import expect

    one, two, three = sentences(3)
    old = [translate(one), f"{translate(two)}\n\n{three}", FLAGGED]
    project.set(existing={"columns": {"text": "old"}})
    project.shard("a.parquet", [one, f"{two}\n\n{three}", FLAGGED], old=old)
    opened(project, page)

    expect(page.locator("#reason option", has_text="mended")).to_have_text("mended (1)")
    page.locator("#reason").select_option("mended")

    expect(page.locator("#heading")).to_contain_text("ok a.parquet, row 1")
    expect(page.locator(".existing")).to_have_text(old[1])
    expect(page.locator(".translation")).to_have_text(project.column()[1])
    expect(page.locator("mark")).to_have_text([three, translate(three)])
    assert page.locator(".existing").bounding_box()["y"] == page.locator(".translation").bounding_box()["y"]


def test_with_a_score_a_refiner_and_a_judge_the_page_shows_what_each_run_gives(project, page):
    from playwright.sync_api import expect

    texts = sentences(3)
    project.add_scorer()
    project.add_refiner()
    project.add_judge({"contains": texts[1], "reply": verdict(40, "The week is wrong.", "week 1")})
    project.shard("a.parquet", texts)
    _, message = opened(project, page)
    heading, written = page.locator("#heading"), project.rows()
    as_flagged = f"flagged a.parquet, row 1 · score {written[1]['translation_score']:.2f} · judge 40"

    expect(heading).to_have_text(as_flagged)
    expect(page.locator(".reason")).to_contain_text("The week is wrong.")
    expect(page.locator("mark")).to_have_text(["week 1"])
    page.keyboard.press("v")
    expect(page.locator(".turn .text")).to_have_text([texts[1], polish(translate(texts[1])), translate(texts[1])])
    edit(page, MINE)
    expect(heading).to_contain_text("edited → ok")
    run_steps(project.settings())
    assert project.column()[1] == MINE
    page.keyboard.press("x")
    expect(message).to_have_text("Withdrawn.")

    expect(heading).to_have_text(f"{as_flagged} · from the next run on")
    expect(page.locator(".translation")).to_have_text(written[1]["text_ja"])
    run_steps(project.settings())
    assert project.rows() == written
    assert [len(server.events("start")) for server in project.servers] == [1, 2, 1, 1]
