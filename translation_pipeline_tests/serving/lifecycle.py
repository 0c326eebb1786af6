"""The promises that every engine and launcher keeps. A subclass's `project` fixture says which one is tested."""

import os
import signal
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from translation_pipeline.errors import ServerError
from translation_pipeline.locks import Lock
from translation_pipeline.serving.gpu_lease import lease_folder
from translation_pipeline.serving.supervision.record import records_folder
from translation_pipeline_tests.project import CLI, sentences, wait_for
from translation_pipeline_tests.scripted.pseudo_japanese import translate

GONE_WITHIN_SECONDS = 15


def supervisor_of(run):
    return next(child for child in psutil.Process(run.pid).children() if "supervisor" in " ".join(child.cmdline()))


def assert_the_key_is_only_in_a_private_file(project):
    project.server.script({"do": "hang"})
    project.shard("a.parquet", sentences(1))
    run = project.start(*CLI, "run", env={"VLLM_API_KEY": "the-key-of-another-server"})
    wait_for(project.server.asked, 120)

    (start,) = project.server.events("start")
    file, key = Path(start["argv"][start["argv"].index("--config") + 1]), start["key"]
    assert len(key) >= 32 and key in file.read_text()
    assert (file.stat().st_mode & 0o777, file.parent.stat().st_mode & 0o777) == (0o600, 0o700)
    assert not [one for one in psutil.process_iter(["cmdline"]) if key in str(one.info["cmdline"])]
    assert not psutil.Process(start["pids"][0]).environ().get("VLLM_API_KEY")
    run.kill()
    wait_for(lambda: not file.exists())


class Lifecycle:
    """The project's server must be the scripted one, however it is reached."""

    def left_behind(self, project):
        leases = [path.name for path in lease_folder().glob("*.lock") if Lock(path, "").holder()]
        return [*project.server.living(), *leases, *records_folder().glob("translation-*")]

    def busy_run(self, project):
        project.server.script({"after": 5, "do": "hang"}, child="stubborn")
        project.shard("a.parquet", sentences(20))
        run = project.start(*CLI, "run")
        wait_for(lambda: len(project.server.asked()) == 13, 120)
        return run

    def test_it_is_ready_before_use_and_gone_afterwards(self, project):
        project.server.script(start=0.5, child="stubborn")
        project.shard("a.parquet", texts := sentences(10))

        draft = project.run().stages["draft"]

        assert project.column() == [translate(text) for text in texts]
        assert (draft.server_starts, draft.retries) == (1, 0)
        assert not self.left_behind(project)

    def test_it_is_restarted_after_a_crash(self, project):
        project.server.script({"life": 1, "nth": 5, "do": "crash"}, child="stubborn")
        project.shard("a.parquet", texts := sentences(10))

        assert project.run().stages["draft"].server_starts == 2
        assert project.column() == [translate(text) for text in texts]
        assert not self.left_behind(project)

    def test_a_death_at_start_up_shows_the_logs_end(self, project):
        project.server.script(start="die", child="stubborn")
        project.shard("a.parquet", sentences(1))

        with pytest.raises(ServerError, match=r"(?s)exited during start-up.*the weights are unreadable"):
            project.run()
        assert not self.left_behind(project)

    def test_a_start_that_hangs_ends_at_startup_timeout(self, project):
        project.server.script(start="hang")
        project.set_server(startup_timeout=2)
        project.shard("a.parquet", sentences(1))

        with pytest.raises(ServerError, match="not ready after 2 s"):
            project.run()
        assert not self.left_behind(project)

    def test_it_is_gone_when_the_runs_whole_group_is_killed(self, project):
        run = self.busy_run(project)
        assert self.left_behind(project)

        os.killpg(run.pid, signal.SIGKILL)

        wait_for(lambda: not self.left_behind(project), GONE_WITHIN_SECONDS)

    def test_the_next_run_ends_what_a_killed_supervisor_left(self, project):
        run = self.busy_run(project)
        supervisor = supervisor_of(run)
        wait_for(lambda: any('"processes": [[' in path.read_text() for path in records_folder().glob("*.json")))
        supervisor.suspend()
        run.kill()
        run.wait()
        with suppress(psutil.NoSuchProcess):
            supervisor.kill()
        project.server.script()

        assert project.run().rows.ok == 20
        assert not self.left_behind(project)
