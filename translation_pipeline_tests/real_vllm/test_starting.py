"""What `init` writes for a tiny model, run as it is. The model cannot translate."""

import os
import re

import pytest

from translation_pipeline_tests.project import CLI, wait_for
from translation_pipeline_tests.real_vllm.environment import ARGS, BIN, ENV, MODEL

pytestmark = [pytest.mark.engines, pytest.mark.timeout(1200)]


def tried(project, *flags):
    project.file.unlink()
    project.shard("a.parquet", question=["What is half of $x$?"], answer=["The answer is $x/2$."])
    env = {"PATH": f"{os.environ['PATH']}{os.pathsep}{BIN}", "GLOO_SOCKET_IFNAME": "lo", "VLLM_NO_USAGE_STATS": "1"}
    for words in (["init", "--input", "corpus", *flags], ["plan", "--json"], ["run", "--limit", "1"]):
        code, printed = project.call(*CLI, *words, env=env)
        assert code == 0, printed
    report = project.reports()[0]
    assert report["stages"]["draft"]["generation_tokens"] > 0 and "server: " not in str(report["samples"])
    return project.settings().draft


def test_init_for_a_model_starts_it_and_sends_a_whole_row(project):
    draft = tried(project, "--model", MODEL)

    assert (draft.prompt, draft.pack, draft.inline, draft.server.prefix_caching) == ("chat", "row", "visible", True)
    assert "What is half of $x$?\\n\\n=====\\n\\nThe answer is $x/2$." in project.processes[1].printed()


def test_init_for_a_server_reads_its_context_length(project, free_port):
    flags = ["--host", "127.0.0.1", "--port", str(free_port), "--max-model-len", "1024", *ARGS]
    server = project.start(BIN / "vllm", "serve", MODEL, *flags, env=ENV)
    try:
        wait_for(lambda: re.search("startup complete", server.printed()), 600)
        draft = tried(project, "--url", f"http://127.0.0.1:{free_port}")
    finally:
        server.terminate()
        server.wait()

    assert (draft.model, draft.server.max_model_len) == (MODEL, 1024)
