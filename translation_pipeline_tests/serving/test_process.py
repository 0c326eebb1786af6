import json
import shlex
import socket

import pytest

from translation_pipeline.errors import ServerError, SettingsError
from translation_pipeline_tests.project import CLI, sentences, wait_for
from translation_pipeline_tests.serving.lifecycle import Lifecycle, supervisor_of


class TestProcess(Lifecycle):
    def test_a_run_outlives_its_killed_supervisor(self, project):
        run = self.busy_run(project)
        project.server.script()

        supervisor_of(run).kill()

        assert run.wait() == 0, run.printed()
        assert len(project.rows()) == 20
        assert not self.left_behind(project)


@pytest.mark.parametrize("command", ["environment/bin/serve", "link"])
def test_the_server_finds_the_tools_that_are_installed_beside_it(project, command):
    (folder := project.folder / "environment/bin").mkdir(parents=True)
    serve = shlex.join(project.server.settings()["command"])
    for name, line in (("serve", f'its-build-tool && exec {serve} "$@"'), ("its-build-tool", "true")):
        (folder / name).write_text(f"#!/bin/sh\n{line}\n")
        (folder / name).chmod(0o755)
    (project.folder / "link").symlink_to(folder / "serve")
    project.set_server(command=[f"./{command}"])
    project.shard("a.parquet", sentences(1))

    assert project.run().rows.ok == 1


def test_a_child_in_a_session_of_its_own_is_ended_too(project):
    project.server.script(child="daemon")
    project.shard("a.parquet", sentences(1))
    project.run()

    assert len(project.server.events("start")[0]["pids"]) == 2
    assert not project.server.living()


def test_the_server_gets_loopback_its_gpu_and_no_prefix_caching(project):
    project.set_server(gpus=[0], max_num_seqs=3, args="--dtype bfloat16")
    project.shard("a.parquet", sentences(1))
    project.run()

    (start,) = project.server.events("start")
    command = " ".join(start["argv"])
    assert command.startswith("test/drafter --host 127.0.0.1 --port ")
    assert "--max-num-seqs 3 --max-model-len 2048 --no-enable-prefix-caching" in command
    assert command.endswith("--dtype bfloat16")
    assert start["gpu"] == "0"


def test_no_key_or_token_is_left_anywhere(project, caplog):
    caplog.set_level("DEBUG", "translation_pipeline")
    project.set_server(env={"HF_TOKEN": "hf_not_a_real_token"})
    project.server.script({"contains": "week 0", "status": 400})
    project.shard("a.parquet", sentences(2))
    project.run()
    project.run()

    first, second = project.server.events("start")
    assert first["token"] == "hf_not_a_real_token"
    assert len(first["key"]) >= 32 and first["key"] != second["key"]
    stored = b"".join(path.read_bytes() for path in project.output.rglob("*") if path.is_file())
    everything = stored.decode("latin-1") + caplog.text + json.dumps([first["argv"], project.rows()])
    assert "loading with the key [hidden] and the token [hidden]" in everything
    assert not [secret for secret in (first["key"], second["key"], first["token"]) if secret in everything]


def test_a_taken_port_is_refused(project):
    project.shard("a.parquet", sentences(1))
    with socket.create_server(("127.0.0.1", 0)) as other:
        project.set_server(port=other.getsockname()[1])

        with pytest.raises(ServerError, match="already in use"):
            project.run()


def test_another_server_that_takes_the_port_during_start_up_gets_no_text(project, resident, free_port):
    held = ["sh", "-c", 'touch held; until test -e released; do sleep 0.05; done; exec "$@"', "sh"]
    command = [*held, *project.server.settings()["command"]]
    project.set_server(command=command, port=free_port, served_model_name="test/drafter")
    project.shard("a.parquet", sentences(1))
    run = project.start(*CLI, "run")
    wait_for((project.folder / "held").exists)

    resident()
    (project.folder / "released").touch()

    assert run.wait() and "exited during start-up" in " ".join(run.printed().split())
    assert not project.server.asked()
    assert len(project.server.living()) == 1


def test_a_missing_program_is_named_before_anything_starts(project):
    project.set_server(command=["./bin/vlm", "serve"])
    project.shard("a.parquet", sentences(1))

    with pytest.raises(SettingsError, match=r"draft\.server\.command: the program \./bin/vlm is not installed"):
        project.run()


class TestUrl:
    def test_it_is_used_with_its_key_and_left_running(self, project, resident, monkeypatch):
        project.set_server(url=resident(key="the-residents-key") + "/v1/", api_key_env="RESIDENT_KEY")
        monkeypatch.setenv("RESIDENT_KEY", "the-residents-key")
        monkeypatch.setenv("HTTP_PROXY", "http://127.0.0.1:9")
        project.shard("a.parquet", sentences(3))

        report = project.run()

        assert (report.rows.ok, report.stages["draft"].server_starts, report.stages["draft"].gpu_seconds) == (3, 0, 0)
        assert project.server.living()

    def test_a_wrong_key_fails_before_any_text_is_sent(self, project, resident):
        project.set_server(url=resident(key="the-residents-key"))
        project.shard("a.parquet", sentences(3))

        with pytest.raises(ServerError, match="refuses the API key"):
            project.run()

    def test_an_unknown_model_is_answered_with_those_served(self, project, resident):
        project.set(draft={"model": "test/other", "server": {"url": resident()}})
        project.shard("a.parquet", sentences(3))

        with pytest.raises(ServerError, match="It lists test/drafter"):
            project.run()

    def test_an_address_where_nothing_listens_is_named(self, project, free_port):
        project.set_server(url=f"127.0.0.1:{free_port}", startup_timeout=0.3)
        project.shard("a.parquet", sentences(1))

        with pytest.raises(ServerError, match=f"nothing is ready at http://127.0.0.1:{free_port}"):
            project.run()
