import shlex
import signal
import subprocess
import time

import pytest

from translation_pipeline.errors import BusyError
from translation_pipeline_tests.project import CLI, MATERIALIZE, sentences, wait_for
from translation_pipeline_tests.scripted.pseudo_japanese import translate
from translation_pipeline_tests.serving.lifecycle import GONE_WITHIN_SECONDS, Lifecycle

OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]

pytestmark = pytest.mark.integration


def left_behind(project):
    return Lifecycle().left_behind(project)


@pytest.mark.parametrize(
    ("command", "number"),
    [
        *((MATERIALIZE, number) for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL)),
        *((CLI, number) for number in (signal.SIGTERM, signal.SIGHUP)),
    ],
    ids=["dagster-int", "dagster-term", "dagster-hup", "dagster-kill", "cli-term", "cli-hup"],
)
def test_a_run_ended_while_translating_keeps_its_work_and_the_next_finishes_it(project, command, number):
    project.server.script({"after": 12, "do": "hang"}, child="stubborn")
    project.shard("a.parquet", texts := sentences(30))
    # The tests themselves may run under nohup.
    words = ["run"] if command is CLI else []
    run = project.start(*command, *words, preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
    wait_for(lambda: len(project.server.asked()) == 20)
    time.sleep(0.5)  # a kill may lose the last tenth of a second

    run.send_signal(number)

    assert run.wait(GONE_WITHIN_SECONDS) != 0
    if number == signal.SIGKILL:
        wait_for(lambda: not left_behind(project), GONE_WITHIN_SECONDS)
    else:
        assert not left_behind(project)
        assert [report["status"] for report in project.reports()] == ["cancelled"]
    assert not project.rows()
    project.server.script()
    project.run()
    assert project.column() == [translate(text) for text in texts]
    assert len(project.server.asked(life=2)) == 18


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.parametrize("moment", ["start-up", "teardown"])
def test_a_run_ended_while_its_server_comes_or_goes_leaves_nothing(project, moment, number):
    project.server.script(child="stubborn", start="hang" if moment == "start-up" else 0)
    project.shard("a.parquet", sentences(3))
    run = project.start(*CLI, "run")
    wait_for(lambda: project.server.events("start" if moment == "start-up" else "reply"))
    time.sleep(0.5)

    run.send_signal(number)
    run.send_signal(number)

    run.wait(GONE_WITHIN_SECONDS)
    wait_for(lambda: not left_behind(project), GONE_WITHIN_SECONDS if number == signal.SIGKILL else 0)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_run_ended_while_writing_shows_no_half_shard(project, number):
    project.shard("a.parquet", [f"{row}" for row in range(40_000)])
    run = project.start(*CLI, "run")
    wait_for(lambda: list(project.output.glob("_unfinished*")))

    run.send_signal(number)

    assert run.wait() != 0
    assert [path.name for path in project.output.iterdir() if path.name[0] != "_"] == []
    project.shard("a.parquet", ["1"])
    assert project.run().rows.ok == 1
    assert not list(project.output.glob("_unfinished*"))


def test_two_runs_on_one_output_take_turns_even_with_two_memories(project):
    project.server.script({"do": "hang"})
    project.shard("a.parquet", sentences(3))
    first = project.start(*CLI, "run")
    wait_for(project.server.asked)
    project.set(memory="second-memory", lock_timeout=0.2)

    with pytest.raises(BusyError, match=rf"the output .* is still held by run .* process {first.pid} "):
        project.run()
    first.kill()
    project.server.script()
    project.set(lock_timeout=60)

    assert project.run().rows.ok == 3


@pytest.mark.parametrize("full", ["memory", "output"])
def test_a_full_disk_is_a_clear_error_and_loses_nothing_stored(project, full):
    if subprocess.run([*OWN_MOUNTS, "mount", "-t", "tmpfs", "none", project.input], capture_output=True).returncode:
        pytest.skip("a small file system cannot be mounted here")
    project.server.script(delay=0.03)  # so that the replies do not all come between two commits
    project.shard("a.parquet", sentences(300))
    project.shard("b.parquet", [str(hash((row, 2))) for row in range(20_000)] if full == "output" else [""])
    project.set(**{"memory": "memory", full: "small/data"})
    run = shlex.join(map(str, [*CLI, "run"]))
    script = (
        f"mkdir small; mount -t tmpfs -o size={96 if full == 'memory' else 128}k none small; {run}; echo first: $?; "
        f"mount -o remount,size=64m small; {run}; echo second: $?"
    )

    _, printed = project.call(*OWN_MOUNTS, "sh", "-c", script)

    assert "first: 1" in printed and "second: 0" in printed and "Traceback" not in printed, printed
    assert ("disk is full" if full == "memory" else "No space left on device") in printed
    assert len(project.server.asked(life=2)) < (300 if full == "memory" else 1)
    assert not project.server.living()
