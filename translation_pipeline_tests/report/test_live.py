"""What `status`, the report and Dagster's log say while a run lasts."""

import json
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from translation_pipeline.log import listening
from translation_pipeline_tests.cli.commands import ask
from translation_pipeline_tests.project import CLI, sentences, wait_for


@pytest.fixture
def slow(project, monkeypatch):
    monkeypatch.setattr("translation_pipeline.report.live.FIRST_SECONDS", 0.1)
    project.set_server(max_num_seqs=1)
    project.server.script(delay=0.1)
    for number in range(4):
        project.shard(f"{number}.parquet", sentences(10, first=10 * number))
    return project


def reports(project):
    return [json.loads(file.read_text()) for file in project.output.glob("_runs/*.json")]


def test_the_rows_done_and_the_time_left_are_shown_during_a_run(slow):
    heard = []

    def run():
        with listening(lambda record: heard.append(record.getMessage())):  # as Dagster does
            return slow.run()

    with ThreadPoolExecutor() as pool:
        ended = pool.submit(run)
        wait_for(lambda: any((one["progress"] or {}).get("rows_done") for one in reports(slow)))
        status = ask(slow, "status")
        page = Path(status["running"][0]["report"]).read_text()

    (running,), report = status["running"], ended.result()
    assert (running["run_id"], running["rows_total"], status["last_run"]) == (report.run_id, 40, None)
    assert running["rows_done"] / 40 <= running["share_done"] < 1 and running["seconds_left"] is not None
    assert "of 40 rows are in finished shards" in page
    assert any("of 40 rows are in finished shards. The run is" in line for line in heard)
    assert [(one["status"], one["progress"]) for one in reports(slow)] == [("succeeded", None)]
    assert ask(slow, "status")["running"] == []


@pytest.mark.integration
def test_a_killed_run_does_not_stay_running(slow):
    slow.server.script(delay=1)
    killed = slow.start(*CLI, "run")
    wait_for(lambda: reports(slow))
    killed.kill()
    killed.wait()

    status = ask(slow, "status")
    assert (status["running"], status["last_run"]["status"]) == ([], "cancelled")

    slow.server.script()
    slow.run()
    assert sorted(one["status"] for one in reports(slow)) == ["cancelled", "succeeded"]
