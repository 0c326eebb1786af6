import os
import pty
import re
import select
import signal
import subprocess
from contextlib import suppress
from pathlib import Path

import dagster as dg
import pytest

from translation_pipeline_tests.cli.commands import ask, call, mixed_texts
from translation_pipeline_tests.project import CLI, sentences, wait_for
from translation_pipeline_tests.scripted.pseudo_japanese import polish, translate

pytestmark = pytest.mark.slow


def test_a_run_logs_plain_progress_lines_and_ends_with_a_summary(project, monkeypatch):
    monkeypatch.setattr("translation_pipeline.pipeline.progress.LINE_SECONDS", 1)
    project.server.script(delay=2.2)
    project.shard("a.parquet", sentences(3))

    result = call(project, "run")

    assert result.exit_code == 0
    assert re.search(r"^draft: \d of 3 segments", result.stderr, re.M) and "\x1b" not in result.output
    assert result.stdout.startswith("3 rows: 3 ok, 0 flagged, 0 failed. Wrote 1 shard")
    assert Path(re.search(r"Report: (.*)", result.stdout)[1]).exists()


def test_too_many_failed_rows_exit_1_with_the_report_as_json(project):
    project.shard("a.parquet", mixed_texts(project))
    project.set(max_failed_share=0)

    report = ask(project, "run", code=1)

    assert report == project.reports()[0] and "max_failed_share" in report["error"]


def test_a_trial_shows_its_rows_writes_no_shard_and_is_not_paid_for_twice(project):
    project.add_refiner()
    texts = ["Go home.", *sentences(4)]
    project.shard("a.parquet", texts[:1])
    project.shard("b.parquet", texts[1:])

    samples = ask(project, "run", "--limit", 3)["samples"]
    printed = call(project, "run", "--limit", 3).stdout

    assert [(one["source"], one["draft"], one["final"]) for one in samples] == [
        (text, translate(text), polish(translate(text))) for text in texts[:3]
    ]
    assert re.search(f"Go home.+{translate('Go home.')}.+{polish(translate('Go home.'))}", printed)
    assert project.rows() == [] and ask(project, "plan")["shards_done"] == 0
    assert "Last run (a trial of 3 rows)" in call(project, "status").stdout
    project.run()
    assert sorted(project.server.asked()) == sorted(texts)
    assert "No shard needs translating" in call(project, "run", "--limit", 3).stdout


def test_a_trial_shows_control_characters_and_markup_as_text(project):
    project.set(format="text", max_failed_share=1, max_flagged_share=1)
    project.shard("a.parquet", ["\x1b[2J [bold]Hi :smile:"])

    printed = call(project, "run", "--limit", 1).stdout

    assert r"\x1b[2J [bold]Hi :smile:" in printed and "\x1b" not in printed


def test_a_missing_dagster_home_is_explained(project, monkeypatch):
    monkeypatch.setenv("DAGSTER_HOME", str(project.folder / "absent"))

    result = call(project, "run")

    assert result.exit_code == 2 and "DAGSTER_HOME" in result.stderr


@pytest.mark.integration
def test_a_terminal_gets_a_bar_and_dagsters_history_gets_the_run(project):
    project.server.script(delay=0.3)
    project.set_server(max_num_seqs=2)  # long enough for the time left to be known
    project.shard("a.parquet", sentences(64))
    (home := project.folder / "home").mkdir()
    (home / "dagster.yaml").write_text("telemetry: {enabled: false}")
    screen, terminal = pty.openpty()
    env = os.environ | {"TERM": "xterm", "COLUMNS": "120", "DAGSTER_HOME": str(home)}
    with subprocess.Popen([*CLI, "run"], cwd=project.folder, env=env, stdout=terminal, stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError), os.fdopen(screen, "rb", buffering=0) as stream:  # Linux ends a terminal with EIO
            while chunk := stream.read(4096):
                shown += chunk

    assert process.returncode == 0
    assert re.search(r"draft .*━.* \d+ of 64 segments; .*tokens/s, 0:\d\d:\d\d left", shown.decode())
    assert not re.search(rb"draft: \d+ of", shown)
    with dg.DagsterInstance.from_config(str(home)) as instance:
        assert [run.is_success for run in instance.get_runs()] == [True]


@pytest.mark.integration
def test_ctrl_c_exits_130_with_a_report_and_no_server(project):
    project.server.script({"do": "hang"})
    project.shard("a.parquet", sentences(3))
    process = project.start(*CLI, "run", preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
    wait_for(project.server.asked)

    process.send_signal(signal.SIGINT)

    assert process.wait() == 130 and "Traceback" not in process.printed()
    assert project.reports()[0]["status"] == "cancelled" and not project.server.living()


def test_the_summary_of_a_failed_run_ends_with_the_cause(project):
    project.shard("a.parquet", mixed_texts(project))
    project.set(max_failed_share=0)

    assert call(project, "run").stdout.endswith("The run failed: 1 row (16.67%) is failed; max_failed_share is 0.\n")


def test_a_long_trial_shows_the_doubted_rows_and_their_segments(project):
    mixed_texts(project)
    project.shard("a.parquet", [*sentences(30), "\n\n".join([*sentences(12), "A parrot sat on the old bridge."])])

    printed = call(project, "run", "--limit", 31).stdout

    assert "31 rows tried: 30 ok, 1 flagged, 0 failed. The report shows them all." in printed
    assert re.findall(r"a\.parquet:(\d+)", printed) == [*map(str, range(19)), "30"]
    assert re.search(r"its segment.+A parrot sat.+A parrot sat", printed)


@pytest.mark.parametrize("place", ["terminal", "pipe"])
@pytest.mark.integration
def test_a_run_goes_on_when_nobody_reads_its_log_any_more(project, place):
    project.server.script(start=1)
    project.shard("a.parquet", sentences(3))
    reader, writer = pty.openpty() if place == "terminal" else os.pipe()
    env = os.environ | {"TERM": "xterm"}
    with subprocess.Popen([*CLI, "run"], cwd=project.folder, env=env, stdout=subprocess.PIPE, stderr=writer) as process:
        os.close(writer)
        while not project.server.events("start"):  # a terminal that is open but not read would block the run
            if select.select([reader], [], [], 0.02)[0]:
                assert os.read(reader, 1 << 16)
        os.close(reader)
        summary = process.stdout.read()

    assert summary.startswith(b"3 rows: 3 ok") and process.returncode == 0
    assert project.reports()[0]["status"] == "succeeded" and not project.server.living()


@pytest.mark.integration
def test_under_nohup_a_hang_up_changes_nothing(project):
    project.server.script(delay=0.5)
    project.shard("a.parquet", sentences(3))
    process = project.start("nohup", *CLI, "run")
    wait_for(project.server.asked)

    process.send_signal(signal.SIGHUP)

    assert process.wait() == 0 and len(project.rows()) == 3
