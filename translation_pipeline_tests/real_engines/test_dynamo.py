"""The real frontend, with mock workers whose random tokens pass no check."""

import json
import os
import shutil
import signal

import psutil
import pytest
from tokenizers import Tokenizer, processors

from translation_pipeline.serving.supervision.record import is_live
from translation_pipeline_tests.project import CLI, sentences, wait_for
from translation_pipeline_tests.real_engines.programs import (
    DYNAMO_PYTHON,
    container_settings,
    listening_addresses,
    running,
)
from translation_pipeline_tests.real_engines.slurm_cluster import jobs

pytestmark = pytest.mark.engines


@pytest.fixture
def project(project, tokenizer):
    project.set(max_failed_share=1, max_flagged_share=1, draft={"model": tokenizer, "sampling": {"max_tokens": 8}})
    project.set_server(engine="dynamo", command=[str(DYNAMO_PYTHON)], dynamo={"backend": "mocker"})
    project.set_server(env={"HF_HUB_OFFLINE": "1"}, args="--speedup-ratio 10", startup_timeout=120)
    project.shard("a.parquet", sentences(4))
    return project


def processes_of(project, word=""):
    """The server's own, which all inherit the project's script."""
    found = psutil.process_iter(["environ", "cmdline"])
    ours = [one for one in found if (one.info["environ"] or {}).get("SCRIPT") == str(project.server.path)]
    return [one for one in ours if is_live(one) and word in one.info["cmdline"]] if word else ours


def assert_every_request_is_answered(project):
    report = project.run()
    draft = report.stages["draft"]
    assert report.rows.total == 4 and (draft.server_starts, draft.retries) == (1, 0)
    assert draft.generation_tokens >= 8 * draft.requests > 0, project.column("translation_notes")
    assert not processes_of(project)


def slow_run(project):
    project.set_server(args="--speedup-ratio 0.1")
    run = project.start(*CLI, "run")
    wait_for(lambda: "is ready after" in " ".join(run.printed().split()) or run.poll() is not None, 120)
    assert run.poll() is None, run.printed()
    return run


@pytest.mark.parametrize(
    "draft",
    [
        {"sampling": {"top_k": 5, "min_p": 0.1, "repetition_penalty": 1.1}},
        {"route": "completions"},
        {"prompt": "few-shot", "template": None},
    ],
    ids=["chat", "rendered", "few-shot"],
)
def test_with_file_discovery_it_takes_each_kind_of_request(project, draft):
    project.set(draft=draft)
    project.set_server(trusted_network=True, args="--speedup-ratio 10 --startup-time 2")

    assert_every_request_is_answered(project)


def test_a_rendered_chat_has_one_start_token_although_the_tokenizer_would_add_one(project, tokenizer):
    weights = shutil.copytree(tokenizer, project.folder / "weights")
    start = json.loads((weights / "tokenizer_config.json").read_text())["bos_token"]
    adding = Tokenizer.from_file(str(weights / "tokenizer.json"))
    adding.post_processor = processors.TemplateProcessing(
        f"{start} $A", special_tokens=[(start, adding.token_to_id(start))]
    )
    adding.save(str(weights / "tokenizer.json"))
    (project.folder / "fixed.jinja").write_text("{{ bos_token }}Good morning")
    project.set(draft={"model": "./weights", "chat_template": "fixed.jinja"})
    project.set_server(trusted_network=True)

    draft = project.run().stages["draft"]

    assert draft.prompt_tokens == draft.requests * len(adding.encode("Good morning")) > 0


def test_with_its_own_etcd_and_nats_it_keeps_to_loopback_and_is_gone_after_a_kill(project):
    project.set_server(dynamo={"discovery": "etcd"})
    run = slow_run(project)
    assert {"etcd", "nats-server"} <= {process.name() for process in processes_of(project)}
    assert listening_addresses() == {"127.0.0.1"}

    os.killpg(run.pid, signal.SIGKILL)

    wait_for(lambda: not processes_of(project), 15)


def test_it_is_restarted_when_a_worker_dies(project):
    project.set_server(trusted_network=True)
    run = slow_run(project)

    processes_of(project, "dynamo.mocker")[0].kill()

    assert run.wait() == 0, run.printed()
    assert project.reports()[0]["stages"]["draft"]["server_starts"] == 2


def test_an_etcd_and_a_nats_that_already_run_are_used_and_left_running(project, tmp_path):
    log = tmp_path / "services.log"
    project.set_server(dynamo={"etcd_url": "http://127.0.0.1:2379", "nats_url": "nats://127.0.0.1:4333"})
    with (
        running(log, "etcd", f"--data-dir={tmp_path}/etcd", port=2379) as etcd,
        running(log, "nats-server", "-a", "127.0.0.1", "-p", "4333", "-js", "-sd", tmp_path, "-D", port=4333) as nats,
    ):
        assert_every_request_is_answered(project)
        assert etcd.poll() is None and nats.poll() is None
    assert log.read_text().count("Client connection created") > 1


def test_it_runs_in_apptainer(project):
    project.set_server(launcher="apptainer", trusted_network=True, **container_settings(project.folder))

    assert_every_request_is_answered(project)


@pytest.mark.usefixtures("on_slurm")
def test_it_spans_two_slurm_nodes_with_one_frontend(project):
    project.set_server(trusted_network=True, slurm={"nodes": 2})
    run = slow_run(project)

    nodes = {
        word: sorted(process.environ()["SLURMD_NODENAME"] for process in processes_of(project, word))
        for word in ("dynamo.frontend", "dynamo.mocker", "nats-server")
    }

    assert nodes == {"dynamo.frontend": ["one"], "dynamo.mocker": ["one", "two"], "nats-server": ["one"]}
    assert run.wait() == 0, run.printed()
    assert project.reports()[0]["stages"]["draft"]["generation_tokens"] > 0
    assert not jobs() and not processes_of(project)
