"""Each family's requests against one real server, whose chat template demands the production models' fields."""

import os
import signal
import socket
import subprocess
from contextlib import suppress
from pathlib import Path
from urllib.request import urlopen

import pytest

from translation_pipeline_tests.project import wait_for
from translation_pipeline_tests.real_vllm.environment import ARGS, BIN, ENV, MODEL

pytestmark = [pytest.mark.vllm, pytest.mark.timeout(1200)]
TEMPLATE = Path(__file__).with_name("demanding.jinja")


@pytest.fixture(scope="module")
def url():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    flags = ["--host", "127.0.0.1", "--port", str(port), "--max-model-len", "512", "--chat-template", TEMPLATE]
    command = [BIN / "vllm", "serve", MODEL, *ARGS, *flags, "--chat-template-content-format", "openai"]
    server = subprocess.Popen(command, env=os.environ | ENV, start_new_session=True)

    def is_ready():
        assert server.poll() is None
        with suppress(OSError), urlopen(f"http://127.0.0.1:{port}/health"):
            return True

    try:
        wait_for(is_ready, 900)
        yield f"http://127.0.0.1:{port}"
    finally:
        with suppress(ProcessLookupError):
            os.killpg(server.pid, signal.SIGKILL)
        server.wait()


def ask(project, url, text="It rains.", **draft):
    project.set(draft={"sampling": {"max_tokens": 4}, "server": {"url": url}, **draft})
    project.shard("a.parquet", [text])
    report = project.run()
    return report.stages["draft"], "".join(project.rows()[0]["translation_notes"])


@pytest.mark.parametrize("prompt", ["translategemma", "llm-jp-thinking", "few-shot"])
def test_a_familys_request_is_accepted(project, url, prompt):
    examples = [{"source": "Hello.", "target": "やあ。"}] if prompt == "few-shot" else None

    draft, notes = ask(project, url, prompt=prompt, examples=examples)

    assert "server: " not in notes and draft.generation_tokens > 0


def test_the_template_does_refuse_a_request_without_those_fields(project, url):
    draft, notes = ask(project, url, prompt="chat")

    assert "HTTP 400" in notes and "are required" in notes and draft.generation_tokens == 0


def test_the_rendered_route_sends_the_same_tokens_as_the_chat_route(project, url):
    chat, _ = ask(project, url, "Hi", prompt="translategemma", route="chat")
    rendered, _ = ask(project, url, "Hi", prompt="translategemma", route="completions", chat_template=str(TEMPLATE))

    assert rendered.prompt_tokens / rendered.requests == chat.prompt_tokens / chat.requests > 0


def test_a_prompt_that_the_server_finds_too_long_is_split(project, url):
    long = " ".join(f"Gate {number}{number}{number} shuts." for number in range(100, 140))

    draft, notes = ask(project, url, long, prompt="translategemma", segment_chars=5000)

    assert "server: " not in notes and draft.generation_tokens > 0
