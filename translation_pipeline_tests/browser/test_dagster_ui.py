import os
import re
import shutil
import signal

import pytest
import requests

from translation_pipeline_tests.browser.services import wait_until_up
from translation_pipeline_tests.cli.commands import FLAGGED
from translation_pipeline_tests.project import BIN, CLI, sentences, wait_for

pytestmark = pytest.mark.browser


@pytest.fixture
def ui(project, free_port):
    """`dagster dev` on the files that `init` writes."""
    project.shard("a.parquet", [*sentences(30), *[FLAGGED] * 10])
    project.server.script({"contains": "parrot", "reply": "{text}"})
    project.set(sensor={"settle_seconds": 3600})  # the click must start the run
    assert project.call(*CLI, "init")[0] == 0
    (home := project.folder / "home").mkdir()
    shutil.copy(project.folder / "dagster.yaml", home)
    env = {"DAGSTER_HOME": str(home), "PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}
    process = project.start(BIN / "dagster", "dev", "--host", "127.0.0.1", "--port", str(free_port), env=env)
    try:
        wait_until_up(process, f"http://127.0.0.1:{free_port}/server_info")
        yield f"http://127.0.0.1:{free_port}"
    finally:
        process.send_signal(signal.SIGTERM)
        process.wait()


def latest_run(ui):
    query = "{ runsOrError(limit: 1) { ... on Runs { results { id } } } }"
    return requests.post(f"{ui}/graphql", json={"query": query}, timeout=60).json()["data"]["runsOrError"]["results"][
        0
    ]["id"]


def test_a_click_materializes_the_assets_and_the_ui_shows_their_throughput(project, ui, page):
    page.add_init_script("localStorage.setItem('communityNux', '1')")  # else a dialog covers the page
    page.goto(f"{ui}/asset-groups/")

    page.get_by_role("button", name=re.compile("Materialize all")).click()

    page.get_by_text("Launched run").wait_for()
    page.goto(f"{ui}/runs/{latest_run(ui)}")
    page.get_by_text("Success", exact=True).first.wait_for()
    (report,) = project.reports()
    assert len(project.rows()) == 40

    page.goto(f"{ui}/assets/draft")
    shown = page.get_by_role("row").filter(has_text="generation_tokens_per_second").last.inner_text()
    assert float(shown.split()[-1]) == report["stages"]["draft"]["generation_tokens_per_second"] > 0

    page.goto(f"{ui}/assets/translations")
    page.get_by_text("translation_status").first.wait_for()
    page.get_by_placeholder("Filter metadata keys").fill("preview")
    page.get_by_text("[Show Markdown]").click()
    page.get_by_role("cell", name=sentences(1)[0], exact=True).wait_for()
    page.keyboard.press("Escape")

    page.get_by_placeholder("Filter metadata keys").fill("report")
    page.get_by_text("[Show Markdown]").click()
    page.get_by_role("dialog").get_by_text("40 rows: 30 ok, 10 flagged").wait_for()
    page.get_by_role("dialog").get_by_role("cell", name=FLAGGED).first.wait_for()


def test_a_cancel_in_the_ui_ends_the_server_and_its_child(project, ui, page):
    project.server.script({"do": "hang"}, child="stubborn")
    page.add_init_script("localStorage.setItem('communityNux', '1')")
    page.goto(f"{ui}/asset-groups/")
    page.get_by_role("button", name=re.compile("Materialize all")).click()
    page.get_by_text("Launched run").wait_for()
    wait_for(project.server.asked, 200)
    assert len(project.server.living()) == 2
    page.goto(f"{ui}/runs/{latest_run(ui)}")

    page.get_by_role("button", name="Terminate").click()
    page.get_by_role("dialog").get_by_role("button", name="Terminate 1 run").click()

    page.get_by_text("Canceled", exact=True).first.wait_for()
    wait_for(lambda: not project.server.living(), 15)
    assert project.reports()[-1]["status"] == "cancelled"
