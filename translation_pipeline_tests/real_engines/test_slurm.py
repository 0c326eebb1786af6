import os
import re
import signal
import socket
import stat

import psutil
import pytest

from translation_pipeline.errors import BusyError, ServerError
from translation_pipeline.serving.supervision.record import records_folder
from translation_pipeline_tests.project import CLI, sentences, wait_for
from translation_pipeline_tests.real_engines.programs import container_settings
from translation_pipeline_tests.real_engines.slurm_cluster import jobs, slurm, take_every_node
from translation_pipeline_tests.serving.lifecycle import (
    Lifecycle,
    assert_the_key_is_only_in_a_private_file,
    supervisor_of,
)

pytestmark = [pytest.mark.engines, pytest.mark.usefixtures("on_slurm")]


class TestSlurm(Lifecycle):
    def left_behind(self, project):
        return [*super().left_behind(project), *jobs()]

    def test_a_job_whose_run_has_vanished_ends_itself(self, project):
        project.set_server(slurm={"heartbeat_timeout": 4})
        run = self.busy_run(project)
        supervisor = supervisor_of(run)
        on_this_machine = [psutil.Process(run.pid), supervisor, *supervisor.children()]

        for number in (signal.SIGSTOP, signal.SIGKILL):  # as if the machine had lost power
            for process in on_this_machine:
                os.kill(process.pid, number)

        wait_for(lambda: not (jobs() or project.server.living()))
        (output,) = records_folder().glob("*/output")
        assert "no sign of life" in output.read_text()

    def test_the_key_is_in_no_place_that_others_can_read(self, project):
        self.busy_run(project)
        (job,), key = jobs(), project.server.events("start")[0]["key"]

        known = slurm("scontrol", "show", "job", job) + slurm("scontrol", "write", "batch_script", job, "-")
        commands = [process.info["cmdline"] for process in psutil.process_iter(["cmdline"])]
        (folder,) = records_folder().glob("*/")

        assert key not in f"{known} {commands} {(folder / 'output').read_text()}"
        assert stat.S_IMODE(folder.stat().st_mode) == 0o700

    @pytest.mark.parametrize("cause", ["was pre-empted", "reached its job's time limit"])
    def test_a_job_that_slurm_ends_is_submitted_again_and_is_no_restart(self, project, cause):
        project.set_server(max_restarts=0, slurm={"time_limit": "10"})
        run = self.busy_run(project)
        project.server.script()

        if cause == "was pre-empted":
            take_every_node("urgent", seconds=2)
        else:
            slurm("scontrol", "update", f"JobId={jobs()[0]}", "EndTime=now+2")

        assert run.wait() == 0, run.printed()
        assert cause in " ".join(run.printed().split())
        assert project.reports()[0]["rows"]["ok"] == 20 and len(project.server.events("start")) == 2


def test_time_in_the_queue_is_not_start_up_time_and_its_reason_is_shown(project):
    project.set_server(startup_timeout=8)
    project.shard("a.parquet", sentences(2))
    take_every_node("batch", seconds=15)
    wait_for(lambda: jobs("%T") == ["RUNNING"])

    status, printed = project.call(*CLI, "run")

    assert status == 0, printed
    assert "is pending (Resources)" in " ".join(printed.split())


def test_a_job_that_waits_too_long_is_withdrawn(project):
    project.set_server(slurm={"queue_timeout": 4, "sbatch_args": "--hold"})
    project.shard("a.parquet", sentences(2))

    with pytest.raises(BusyError, match=r"queue_timeout.*pending \(JobHeld"):
        project.run()
    assert not jobs()


def test_each_replica_is_a_job_with_its_set_up_and_container(project):
    setup = ['echo "$SLURM_JOB_ID $SLURM_JOB_PARTITION $SLURM_JOB_ACCOUNT" >> jobs.txt', "export HF_TOKEN=from-set-up"]
    slurm = {"partition": "urgent", "account": "nlp", "setup": setup, "folder": "100%j of 'jobs'"}
    project.set_server(replicas=2, max_num_seqs=2, slurm=slurm, **container_settings(project.folder))
    project.server.script(delay=0.5)
    project.shard("a.parquet", sentences(50))

    assert project.run().rows.ok == 50
    seen = [line.split() for line in (project.folder / "jobs.txt").read_text().splitlines()]
    assert len({job for job, *_ in seen}) == 2 and all(rest == ["urgent", "nlp"] for _, *rest in seen)
    assert [start["token"] for start in project.server.events("start")] == ["from-set-up"] * 2
    assert not jobs() and not list((project.folder / slurm["folder"]).iterdir())


def test_a_port_that_is_taken_on_the_node_is_exchanged(project):
    project.set_server(slurm={"setup": ["touch held", "until test -e released; do sleep 0.05; done"]})
    project.shard("a.parquet", sentences(2))
    run = project.start(*CLI, "run")
    wait_for((project.folder / "held").exists)
    port = re.search(r"--port\s+(\d+)", run.printed())[1]

    with socket.create_server(("127.0.0.1", int(port))):
        (project.folder / "released").touch()
        assert run.wait() == 0, run.printed()

    (start,) = project.server.events("start")
    assert port not in start["argv"] and len(project.rows()) == 2
    assert project.reports()[0]["stages"]["draft"]["server_starts"] == 2


@pytest.mark.parametrize(
    ("slurm", "message"),
    [
        ({"partition": "absent"}, "invalid partition"),
        ({"gpus": 1}, "Invalid generic resource"),
        ({"setup": ["modul load cuda"]}, "modul: command not found"),
    ],
)
def test_a_job_that_cannot_run_shows_why(project, slurm, message):
    project.set_server(slurm=slurm)
    project.shard("a.parquet", sentences(1))

    with pytest.raises(ServerError, match=message):
        project.run()
    assert not jobs()


def test_the_key_is_only_in_a_private_file(project):
    assert_the_key_is_only_in_a_private_file(project)
