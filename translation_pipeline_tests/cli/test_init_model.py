import json
import re

import pytest

from translation_pipeline.serving import nvml
from translation_pipeline.settings import load_settings
from translation_pipeline_tests.cli.commands import ask, call
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.nvml import ScriptedNvml

CONFIG = {"num_hidden_layers": 32, "num_attention_heads": 32, "num_key_value_heads": 8, "hidden_size": 4096}


@pytest.fixture
def init(project, monkeypatch, tmp_path):
    (tmp_path / "claims").mkdir()
    monkeypatch.setattr(nvml, "pynvml", ScriptedNvml(tmp_path / "claims"))
    (project.folder / "new").mkdir()
    monkeypatch.chdir(project.folder / "new")
    return lambda *flags: call(project, "init", *flags)


def weights(project, gib, template="{{ messages }}", **config):
    (folder := project.folder / "weights").mkdir()
    (folder / "config.json").write_text(json.dumps(CONFIG | {"max_position_embeddings": 32768} | config))
    (folder / "tokenizer_config.json").write_text(json.dumps({"chat_template": template}))
    with (folder / "model.safetensors").open("wb") as file:
        file.truncate(gib << 30)  # sparse
    return folder


def test_the_share_holds_the_weights_and_the_cache_and_each_value_has_a_reason(project, init):
    assert init("--model", weights(project, 16), "--target-lang", "ko").exit_code == 0

    settings = load_settings("translation.yaml")
    draft, server = settings.draft, settings.draft.server
    assert (settings.target_lang, draft.prompt, draft.pack, draft.inline) == ("ko", "chat", "row", "visible")
    assert (server.max_num_seqs, server.max_model_len, server.prefix_caching) == (128, 4096, True)
    assert server.gpu_memory_utilization * 96 == pytest.approx(16 + 1.5 + 32, abs=1)  # 128 KiB a token
    section = (project.folder / "new/translation.yaml").read_text().partition("draft:")[2].partition("\n\n")[0]
    assert all(" # " in line for line in re.findall(r".*: .*", section))


@pytest.mark.parametrize(
    ("template", "family"),
    [
        (None, "few-shot"),
        ("{{ item.source_lang_code }}", "translategemma"),
        ("reasoning_effort <|channel|>", "llm-jp-thinking"),
    ],
)
def test_the_chat_template_tells_the_family(project, init, template, family):
    init("--model", weights(project, 1, template))

    assert load_settings("translation.yaml").draft.prompt == family


def test_the_launcher_is_what_is_installed(project, init, containers):
    init("--model", weights(project, 1))

    assert load_settings("translation.yaml").draft.server.launcher == "podman"


def test_a_model_that_cannot_fit_is_refused_with_the_numbers(project, init):
    result = init("--model", weights(project, 130))

    assert result.exit_code == 2 and not list((project.folder / "new").iterdir())
    assert re.search(r"needs 132.0 GiB \(130.0 of weights.* 86.4 of its 96.0 GiB", " ".join(result.stderr.split()))


def test_plan_makes_the_same_check_for_any_settings(project, init):
    project.set(draft={"model": str(weights(project, 60)), "server": {"gpu_memory_utilization": 0.5}})
    project.shard("a.parquet", sentences(1))

    (obstacle,) = json.loads(call(project, "plan", "--json").stdout)["obstacles"]

    assert "60.0 of weights" in obstacle and "give it 48.0 GiB" in obstacle
    project.set_server(gpu_memory_utilization=0.7)
    assert not ask(project, "plan")["obstacles"]


def test_a_server_is_asked_for_its_model(project, init, resident):
    project.shard("a.parquet", sentences(2))

    assert init("--url", f"{resident()}/v1", "--input", project.input).exit_code == 0

    assert load_settings("translation.yaml").draft.model == "test/drafter"
    assert ask(project, "run", "--config", "translation.yaml", "--limit", 2)["stages"]["draft"]["requests"]


def test_a_server_that_is_not_there_is_named(init, free_port):
    result = init("--url", f"http://127.0.0.1:{free_port}")

    assert result.exit_code and f"{free_port} lists no model" in " ".join(result.stderr.split())
