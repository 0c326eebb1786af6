"""What `init` writes for a tiny model, run as it is. The model cannot translate."""

import os
import re

import pytest

from translation_pipeline_tests.project import CLI, wait_for
from translation_pipeline_tests.real_vllm.environment import ARGS, BIN, ENV, MODEL

pytestmark = [pytest.mark.engines, pytest.mark.timeout(1200)]
BASE_MODEL = "distilbert/distilgpt2"  # with no chat template


def tried(project, *flags):
    project.file.unlink()
    project.shard("a.parquet", question=["What is half of $x$?"], answer=["The answer is $x/2$."])
    env = {"PATH": f"{os.environ['PATH']}{os.pathsep}{BIN}", "GLOO_SOCKET_IFNAME": "lo", "OMP_NUM_THREADS": "1"}
    for words in (["init", "--input", "corpus", *flags], ["plan", "--json"], ["run", "--limit", "1"]):
        code, printed = project.call(*CLI, *words, env=env)
        assert code == 0, printed
        project.remove_score()
    report = project.reports()[0]
    assert report["stages"]["draft"]["generation_tokens"] > 0 and "server: " not in str(report["samples"])
    return report["stages"]["draft"]


def test_a_model_is_sized_pinned_and_probed(project):
    draft = tried(project, "--model", MODEL)

    planned, ran = (one.printed() for one in project.processes[1:])
    flags = ["--max-model-len 4096", "--enable-prefix-caching", f"--revision {draft['model']['commit']}"]
    assert all(flag in planned and flag in " ".join(ran.split()) for flag in flags)
    assert "What is half of $x$?\\n\\n=====\\n\\nThe answer is $x/2$." in planned
    assert "short probes chose among chat, few-shot" in " ".join(ran.split())


def test_a_base_model_at_an_address_is_recorded_and_gets_few_shot(project, free_port):
    flags = ["--host", "127.0.0.1", "--port", str(free_port), "--served-model-name", "resident", *ARGS]
    server = project.start(BIN / "vllm", "serve", BASE_MODEL, *flags, env=ENV)
    try:
        wait_for(lambda: re.search("startup complete", server.printed()), 600)
        draft = tried(project, "--url", f"http://127.0.0.1:{free_port}")
    finally:
        server.terminate()
        server.wait()

    found = {"prompt": "few-shot", "served_id": "resident", "served_root": BASE_MODEL}
    assert draft["model"] == {"model": "resident", **found} and draft["slots"] == 16
