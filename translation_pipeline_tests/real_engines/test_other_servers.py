"""The real llama.cpp and Ollama behind `url`, with default settings. The model cannot translate."""

import asyncio
import os
import subprocess
from pathlib import Path

import pytest

from translation_pipeline.errors import ServerError, SettingsError, TooLongError
from translation_pipeline.prompts import Question
from translation_pipeline.text import Segment
from translation_pipeline_tests.project import CLI
from translation_pipeline_tests.real_engines.gguf_file import write_gguf
from translation_pipeline_tests.real_engines.programs import running
from translation_pipeline_tests.serving.engine_settings import deployment_of

pytestmark = [pytest.mark.engines, pytest.mark.timeout(900)]
KEY = "the-residents-key"


@pytest.fixture(scope="module")
def model(tokenizer, tmp_path_factory):
    write_gguf(Path(tokenizer), path := tmp_path_factory.mktemp("gguf") / "smol.gguf")
    yield path
    path.unlink()


@pytest.fixture(scope="module")
def llama_cpp(model, _programs_on_path):
    flags = ["--host", "127.0.0.1", "--port", "8080", "--ctx-size", "512", "--parallel", "1", "--threads", "1"]
    command = ["llama-server", "--model", model, "--alias", "smol", "--api-key", KEY, *flags]
    with running(model.with_name("llama.log"), *command, port=8080):
        yield "http://127.0.0.1:8080"


@pytest.fixture(scope="module")
def ollama(model, _programs_on_path):
    env = os.environ | {"HOME": str(model.parent), "OLLAMA_HOST": "127.0.0.1:11434"}
    model.with_name("Modelfile").write_text(f"FROM {model}\nPARAMETER num_thread 1\nPARAMETER num_ctx 256\n")
    with running(model.with_name("ollama.log"), "ollama", "serve", port=11434, env=env):
        subprocess.run(["ollama", "create", "smol"], cwd=model.parent, env=env, check=True, capture_output=True)
        yield "http://127.0.0.1:11434"


def use(project, url, texts, key=KEY, **draft):
    del project.values["draft"]
    project.set(draft={"model": "smol", "server": {"url": url, "env": {"VLLM_API_KEY": key}}} | draft)
    project.set(max_failed_share=1, max_flagged_share=1)
    project.shard("a.parquet", texts)


def assert_every_text_got_a_reply(project, rows):
    report = project.run()

    assert (report.status, report.rows.total) == ("succeeded", rows)
    assert report.stages["draft"].generation_tokens > 0 and "server" not in report.reasons


@pytest.mark.parametrize("server", ["llama_cpp", "ollama"])
def test_a_job_runs_with_default_settings(project, request, server, caplog):
    use(project, request.getfixturevalue(server), ["It rains.", "Good morning."])

    assert_every_text_got_a_reply(project, 2)
    assert "and not smol" not in caplog.text


def test_init_asks_llama_cpp_for_its_model_and_context(project, llama_cpp):
    project.file.unlink()
    project.shard("a.parquet", ["It rains all day."])
    env = {"VLLM_API_KEY": KEY}

    code, printed = project.call(*CLI, "init", "--url", llama_cpp, "--input", "corpus", env=env)

    assert code == 0, printed
    assert project.settings().draft.model == "smol" and "max_model_len 512, max_num_seqs 1" in printed
    project.remove_score()
    code, printed = project.call(*CLI, "run", "--limit", "1", env=env)
    assert code == 0 and (draft := project.reports()[0]["stages"]["draft"])["generation_tokens"] > 0, printed
    assert draft["slots"] == 1 and draft["model"]["served_root"].endswith("smol.gguf")


def test_llama_cpp_continues_a_few_shot_prompt(project, llama_cpp):
    examples = [{"source": "Hello.", "target": "やあ。"}]
    use(project, llama_cpp, ["It rains."], prompt="few-shot", examples=examples, sampling={"max_tokens": 4})

    assert_every_text_got_a_reply(project, 1)


def test_a_text_that_overflows_llama_cpps_context_is_split(project, llama_cpp, model):
    long = " ".join(f"Gate {number}{number}{number} shuts." for number in range(100, 140))
    use(project, llama_cpp, [long], sampling={"max_tokens": 1}, context_chars=0)

    assert_every_text_got_a_reply(project, 1)
    assert "exceeds the available context size" in model.with_name("llama.log").read_text()


def test_a_prompt_that_ollama_cuts_is_too_long(project, ollama):
    async def tokens(gates):
        text = " ".join(f"Gate {number} shuts." for number in range(gates))
        return (await client.send(family.request(Question(Segment(text))))).prompt_tokens

    async def ask():
        try:
            assert await client.is_ready() and await tokens(4) == await tokens(4) < await tokens(20)
            for gates in (35, 200):
                with pytest.raises(TooLongError, match="Ollama cut the prompt"):
                    await tokens(gates)
        finally:
            await client.close()

    use(project, ollama, [], sampling={"max_tokens": 1})
    deployment = deployment_of(project)
    client, family = deployment.client(ollama, None), deployment.engine.family
    asyncio.run(ask())


def test_llama_cpp_refuses_a_wrong_key(project, llama_cpp):
    use(project, llama_cpp, ["It rains."], key="another-key")

    with pytest.raises(ServerError, match="refuses the API key"):
        project.run()


def test_a_rendered_chat_is_not_sent_to_ollama(project, ollama):
    (project.folder / "own.jinja").write_text("{{ messages[-1].content }}")
    use(project, ollama, ["It rains."], chat_template="own.jinja")

    with pytest.raises(SettingsError, match="Ollama would change this prompt"):
        project.run()
