"""The loop of run, review and export, with the real command and a real browser."""

import re

import pyarrow.parquet as pq
import pytest

from translation_pipeline_tests.cli.commands import FAILED, FLAGGED
from translation_pipeline_tests.project import CLI, sentences, wait_for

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
    page.keyboard.press("e")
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
    assert project.call(*CLI, "run")[0] == 0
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

    assert project.call(*CLI, "run")[0] == 0
    assert project.column("translation_status") == ["skipped", "ok", "flagged", "flagged"]
    page.keyboard.type("jj")
    expect(source).to_have_text(texts[2])
    page.keyboard.type("jddu")
    expect(message).to_have_text("Undone.")
    expect(page.locator("#list b").last).to_have_text(re.compile("^flagged"))
    page.keyboard.press("/")
    page.keyboard.type(f"{MINE[:6]}\n")
    expect(source).to_have_text(texts[1])


def test_a_long_chat_opens_at_its_doubts_and_an_equal_turn_is_edited_alone(project, page):
    from playwright.sync_api import expect

    turns = [*sentences(40), FERRY, *sentences(40, 40), FERRY]
    project.set(columns=["rejected", "chosen"])
    project.shard(
        "a.parquet", chosen=[[{"role": "user", "content": text} for text in turns]], rejected=sentences(1, 99)
    )
    _, message = opened(project, page)
    current = page.locator("mark.current")

    expect(current).to_be_in_viewport()
    assert current.inner_text() == "1,520" and page.locator(".turn > small").first.inner_text().startswith("rejected")
    page.keyboard.type("n" * (page.locator(".turn").nth(41).locator(".text").last.locator("mark").count() or 1))
    expect(page.locator(".turn").last).to_be_in_viewport()
    page.keyboard.press("e")
    expect(page.locator("textarea").last).to_be_focused()
    expect(page.locator("textarea").last).to_be_in_viewport()
    page.locator("textarea").nth(41).fill(MINE)
    page.keyboard.press("Control+Enter")
    expect(message).to_contain_text("edited")
    expect(message).to_be_in_viewport()

    assert project.call(*CLI, "run")[0] == 0
    (chat,) = project.column("chosen_ja")
    assert (chat[40]["content"], chat[-1]["content"]) == (MINE, WRONG_NUMBER)
