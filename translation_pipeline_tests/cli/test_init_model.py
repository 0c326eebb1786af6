"""What is worked out from a model's files: the same for `init`, `plan` and a run."""

import json
import os
import re

import pytest
import yaml

from translation_pipeline.locks import Lock
from translation_pipeline.serving import nvml
from translation_pipeline.serving.footprint import footprint
from translation_pipeline.serving.gpu_lease import lease_folder
from translation_pipeline.serving.model_files import ModelFiles
from translation_pipeline.settings import StageSettings, load_settings
from translation_pipeline_tests.cli.commands import ask, call
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.scripted.nvml import ScriptedNvml

CONFIG = {"num_hidden_layers": 32, "num_attention_heads": 32, "num_key_value_heads": 8, "hidden_size": 4096}


@pytest.fixture
def gpus(monkeypatch, tmp_path):
    (tmp_path / "claims").mkdir()
    monkeypatch.setattr(nvml, "pynvml", scripted := ScriptedNvml(tmp_path / "claims"))
    return scripted


@pytest.fixture
def init(project, monkeypatch, gpus):
    monkeypatch.setattr("translation_pipeline.inspection.starting.writing.find_spec", lambda _: None)  # no LaBSE
    (project.folder / "new").mkdir()
    monkeypatch.chdir(project.folder / "new")
    return lambda *flags: call(project, "init", *flags)


def sparse(path, gib):
    with path.open("wb") as file:
        file.truncate(gib << 30)


def weights(project, gib, template="{{ messages }}", **config):
    (folder := project.folder / "weights").mkdir()
    (folder / "config.json").write_text(json.dumps(CONFIG | {"max_position_embeddings": 32768} | config))
    (folder / "tokenizer_config.json").write_text(json.dumps({"chat_template": template}))
    sparse(folder / "model.safetensors", gib)
    return folder


def by_hand(project, folder, **server):
    project.set(draft={"model": str(folder), "server": {"gpu_memory_utilization": None} | server})
    project.shard("a.parquet", sentences(1))


def flags_of(words):
    return dict(re.findall(r"--(max-num-seqs|max-model-len|gpu-memory-utilization|tensor-parallel-size) (\S+)", words))


def test_init_writes_a_short_file_and_plan_and_run_work_out_the_rest(project, init):
    folder = weights(project, 16, "{% if enable_thinking %}")
    # 128 KiB a token: 16 GiB of weights, 3.8 of working space and 32 of cache are 54% of 96.
    expected = {"max-num-seqs": "128", "max-model-len": "4096", "gpu-memory-utilization": "0.54"}

    printed = init("--model", folder, "--target-lang", "ko").stdout

    assert "thinking off by enable_thinking" in printed and "gpu_memory_utilization 0.54" in printed
    written = yaml.safe_load((project.folder / "new/translation.yaml").read_text())
    assert written["target_lang"] == "ko" and written["draft"].keys() <= {"model", "server"}
    assert written["draft"].get("server", {}).keys() <= {"launcher", "image", "pull"}
    by_hand(project, folder)
    planned = ask(project, "plan")["stages"]["draft"]
    assert flags_of(planned["commands"][0]) == expected and "--enable-prefix-caching" in planned["commands"][0]
    assert planned["sample_request"]["chat_template_kwargs"] == {"enable_thinking": False}
    assert project.run().stages["draft"].slots == 128
    assert flags_of(" ".join(project.server.events("start")[0]["argv"])) == expected
    assert [one["body"]["chat_template_kwargs"] for one in project.server.events("request")] == [
        {"enable_thinking": False}
    ]


@pytest.mark.parametrize(
    ("gib", "server", "expected"),
    [
        (16, {"max_num_seqs": 8}, ["8", "4096", "0.23"]),
        (16, {"gpu_memory_gib": 24}, ["16", "4096", "0.25"]),
        (16, {"max_model_len": 32768}, ["32", "32768", "0.88"]),
        (16, {"args": "--quantization fp8"}, ["8", "4096", "0.9"]),
        (130, {}, ["64", "4096", "0.83", "2"]),
    ],
)
def test_what_the_user_sets_stays_and_the_rest_follows_it(project, gpus, gib, server, expected):
    gpus.count = 4
    by_hand(project, weights(project, 1), **server)
    (project.folder / "weights/model.safetensors.index.json").write_text(
        json.dumps({"metadata": {"total_size": gib << 30}})
    )

    plan = ask(project, "plan")

    assert list(flags_of(plan["stages"]["draft"]["commands"][0]).values()) == expected and not plan["obstacles"]


def test_the_share_is_of_what_is_free_once_the_run_before_has_given_the_gpu_back(project, gpus, monkeypatch):
    by_hand(project, weights(project, 16))
    (claim := gpus.folder / str(os.getpid())).symlink_to(str(80 << 30))
    assert flags_of(ask(project, "plan")["stages"]["draft"]["commands"][0])["max-num-seqs"] == "2"
    take = Lock.try_take

    def after_the_other_run(lock, holder):
        if lock.path.parent == lease_folder():
            claim.unlink(missing_ok=True)
        return take(lock, holder)

    monkeypatch.setattr(Lock, "try_take", after_the_other_run)

    assert project.run().stages["draft"].slots == 128


@pytest.mark.parametrize(
    ("template", "config", "family"),
    [
        (None, {}, "few-shot"),
        ("{{ item.source_lang_code }}", {}, "translategemma"),
        ("reasoning_effort <|channel|>", {}, "llm-jp-thinking"),
        (None, {"model_type": "t5"}, "t5"),
    ],
)
def test_the_files_tell_the_family(project, init, template, config, family):
    folder = weights(project, 1, template, **config)
    by_hand(project, folder)
    project.set(draft={"template": None})
    project.shard("a.parquet", ["It rains all day today."])
    project.server.script({"reply": "今日は一日中雨が降ります。"})

    assert f"prompt {family}," in init("--model", folder).stdout
    assert project.run().stages["draft"].model["prompt"] == family
    assert len(project.server.events("start")) == len(project.server.asked()) == 1


@pytest.mark.parametrize(("limit", "context"), [(32768, "8192"), (4096, "4096")])
def test_a_judge_gets_its_longer_context_within_the_models_limit(project, limit, context):
    project.add_judge(model=str(weights(project, 1, max_position_embeddings=limit)))
    project.shard("a.parquet", sentences(1))

    assert flags_of(ask(project, "plan")["stages"]["judge"]["commands"][0])["max-model-len"] == context


def test_a_second_copy_of_the_weights_and_a_nested_config_are_read_rightly(project):
    nested = {"model_type": "gemma3_text", "hidden_size": 2560, "num_hidden_layers": 34}
    folder = weights(project, 8)
    (folder / "config.json").write_text(json.dumps({"model_type": "gemma3", "text_config": nested}))
    sparse(folder / "consolidated.safetensors", 8)

    found = footprint(ModelFiles(StageSettings(model=str(folder))))

    assert (found.weights_gib, found.token_gib * (1 << 20), found.most_tokens) == (8, 136, 131072)


def test_a_models_own_code_runs_only_if_the_user_says_so(project, init):
    folder = weights(project, 1, auto_map={"AutoModel": "own.Model"})
    by_hand(project, folder)

    refused = init("--model", folder)

    assert refused.exit_code == 2 and "--trust-remote-code" in refused.stderr
    assert not list((project.folder / "new").iterdir())
    assert "trust" not in ask(project, "plan")["stages"]["draft"]["commands"][0].replace(str(project.folder), "")
    assert init("--model", folder, "--trust-remote-code").exit_code == 0
    assert load_settings("translation.yaml").draft.server.args == ["--trust-remote-code"]


def test_the_launcher_is_what_is_installed(project, init, containers):
    init("--model", weights(project, 1))

    assert load_settings("translation.yaml").draft.server.launcher == "podman"


def test_a_model_that_cannot_fit_is_refused_with_the_numbers(project, init):
    result = init("--model", weights(project, 130))

    assert result.exit_code == 2 and not list((project.folder / "new").iterdir())
    assert re.search(
        r"needs 132.5 GiB \(130.0 of weights.* 86.4 GiB \(90% of 1 × 96.0", " ".join(result.stderr.split())
    )


def test_plan_makes_the_same_check_for_any_settings(project, init):
    by_hand(project, weights(project, 60), gpu_memory_utilization=0.5)

    (obstacle,) = json.loads(call(project, "plan", "--json").stdout)["obstacles"]

    assert "60.0 of weights" in obstacle and "give it 48.0 GiB" in obstacle
    project.set_server(gpu_memory_utilization=0.7)
    assert not ask(project, "plan")["obstacles"]


def test_a_server_is_asked_for_its_model(project, init, resident):
    project.shard("a.parquet", sentences(2))

    assert init("--url", f"{resident()}/v1", "--input", project.input).exit_code == 0

    assert load_settings("translation.yaml").draft.model == "test/drafter" and not project.server.asked()
    assert ask(project, "run", "--config", "translation.yaml", "--limit", 2)["stages"]["draft"]["requests"]


def test_a_model_or_a_server_gets_no_sample_corpus(project, init, resident):
    assert "put your dataset into corpus/" in init("--url", resident()).stdout
    assert init("--model", weights(project, 1)).exit_code == 0

    assert not (project.folder / "new/corpus").exists()


def test_a_server_that_is_not_there_is_named(init, free_port):
    result = init("--url", f"http://127.0.0.1:{free_port}")

    assert result.exit_code and f"{free_port} lists no model" in " ".join(result.stderr.split())
