"""How our settings reach each engine, and which it refuses."""

import json
import re

import pytest
import yaml

from translation_pipeline.errors import ServerError, SettingsError
from translation_pipeline_tests.project import sentences
from translation_pipeline_tests.serving.engine_settings import (
    TEMPLATE,
    dynamo_workers,
    launch_spec,
    use_engine,
    use_weights,
)


@pytest.fixture
def project(project, monkeypatch):
    monkeypatch.setattr("translation_pipeline.serving.gpu_lease.gpu_memory", lambda gpu: None)
    monkeypatch.setattr("translation_pipeline.serving.deployment.gpu_memory", lambda gpu: None)
    project.shard("a.parquet", sentences(2))
    return project


def test_tensorrt_llm_gets_our_settings_as_its_flags_and_options(project):
    options = {"kv_cache_config": {"dtype": "fp8"}}
    use_engine(project, "tensorrt-llm", gpus=[0, 1], max_num_seqs=3, engine_options=options, args="--trust_remote_code")

    assert project.run().rows.ok == 2
    command = " ".join(project.server.events("start")[0]["argv"])
    assert "--max_batch_size 3 --max_seq_len 2048" in command and "--tp_size 2 --trust_remote_code" in command
    seen = yaml.safe_load((project.folder / "options-seen.yaml").read_text())
    assert seen == {"kv_cache_config": {"dtype": "fp8", "enable_block_reuse": False}}
    assert "repetition_detection" not in project.server.events("request")[0]["body"]


def test_triton_gets_a_repository_with_our_settings_and_the_adapter(project):
    (project.folder / "tuned").mkdir()
    (project.folder / "tuned/adapter_config.json").write_text('{"r": 24}')
    use_engine(project, "triton", gpus=[0, 1], engine_options={"dtype": "bfloat16"})
    project.set(draft={"lora": "tuned", "sampling": {"top_p": 0.5}})

    draft = project.run().stages["draft"]

    (files,) = project.server.events("files")
    assert files["model.json"] == {
        "model": str(project.folder / "weights"),
        **{"max_num_seqs": 8, "max_model_len": 2048, "enable_prefix_caching": False, "gpu_memory_utilization": 0.001},
        **{"tensor_parallel_size": 2, "enable_lora": True, "max_lora_rank": 32, "dtype": "bfloat16"},
    }
    assert files["multi_lora.json"] == {"adapter": str(project.folder / "tuned")}
    body = project.server.events("request")[0]["body"]
    assert (body["lora_name"], body["top_p"]) == ("adapter", 0.5) and "add_special_tokens" not in body
    assert draft.tokens_counted and draft.generation_tokens == sum(map(len, project.column()))


@pytest.mark.parametrize(
    ("config", "tokenizer", "opening"),
    [
        ({"add_bos_token": True}, {}, "user: "),
        ({}, {"post_processor": {"single": [{"SpecialToken": {"id": "<s>"}}]}}, "user: "),
        ({}, {"post_processor": None}, "<s>user: "),
    ],
)
def test_a_rendered_chat_reaches_the_model_with_one_start_token(project, config, tokenizer, opening):
    use_engine(project, "triton")
    weights = use_weights(project, chat_template="{{ bos_token }}" + TEMPLATE, bos_token="<s>", **config)
    (weights / "tokenizer.json").write_text(json.dumps(tokenizer))
    project.run()

    assert project.server.events("request")[0]["body"]["prompt"].startswith(opening)


@pytest.mark.parametrize(
    ("draft", "adds", "count"),
    [({"route": "completions"}, True, 1), ({"route": "completions"}, False, 1)]
    + [({"prompt": "few-shot", "template": None}, adds, int(adds)) for adds in (True, False)],
)
def test_a_text_for_dynamo_brings_its_own_start_token(project, draft, adds, count):
    use_engine(project, "dynamo", trusted_network=True)
    use_weights(project, chat_template="{{ bos_token }}" + TEMPLATE, bos_token="<s>", add_bos_token=adds)
    project.set(draft=draft)
    project.run()

    body = project.server.events("request")[0]["body"]
    assert body["prompt"].startswith("<s>" * count) and body["prompt"].count("<s>") == count
    assert "add_special_tokens" not in body


@pytest.mark.parametrize("engine", ["vllm", "dynamo", "triton"])
@pytest.mark.parametrize(("gpus", "share"), [([0], "0.9"), ([], None)])
def test_with_no_share_set_the_engine_is_told_the_one_that_is_waited_for(project, engine, gpus, share):
    project.set_server(engine=engine, gpus=gpus, gpu_memory_utilization=None, trusted_network=True)

    spec = launch_spec(project)

    told = re.search(r"gpu.memory.utilization\W+([\d.]+)", f"{spec.programs} {spec.files}")
    assert (told and told[1]) == share


def test_the_report_says_that_pytriton_counts_no_tokens(project):
    use_engine(project, "pytriton")

    report = project.run()

    assert report.rows.ok == 2 and not report.stages["draft"].tokens_counted


@pytest.mark.parametrize(
    ("draft", "message"),
    [
        ({"sampling": {"min_p": 0.1}}, r"sampling\.min_p: the model has no input 'min_p'"),
        ({"server": {"pytriton": {"prompt_tensor": "text"}}}, "no input 'text'. It has prompts"),
        ({"server": {"pytriton": {"response_tensor": "text"}}}, "no output 'text'. It has responses"),
    ],
)
def test_what_a_pytriton_model_has_no_tensor_for_is_refused(project, draft, message):
    use_engine(project, "pytriton")
    project.set(draft=draft)

    with pytest.raises(ServerError, match=message):
        project.run()
    assert not project.server.asked()


@pytest.mark.parametrize(("launcher", "shares"), [("process", {"4,5", "6,7"}), ("docker", {"0,1", "2,3"})])
def test_dynamos_workers_share_the_gpus_and_widen_the_window(project, containers, launcher, shares):
    use_engine(project, "dynamo", gpus=[4, 5, 6, 7], dynamo={"gpus_per_worker": 2}, max_num_seqs=3, launcher=launcher)
    project.set_server(**{"image": "example/vllm:1"} if launcher == "docker" else {"trusted_network": True})
    project.set_server(args=["--note", "$(touch expanded) 'a b'"], env={"HF_TOKEN": "hf_not_real"})
    project.server.script(start=1, delay=0.3)
    project.shard("a.parquet", sentences(12))
    project.run()

    workers = dynamo_workers(project)
    assert {worker["gpu"] for worker in workers} == shares
    assert workers[0]["argv"][-4:] == ["--tensor-parallel-size", "2", "--note", "$(touch expanded) 'a b'"]
    assert max(request["in_flight"] for request in project.server.events("request")) == 6
    assert project.server.events("start")[0]["token"] == "hf_not_real"
    assert launcher == "process" or "hf_not_real" not in json.dumps(containers())


@pytest.mark.parametrize(
    ("engine", "server", "message"),
    [
        ("dynamo", {}, "trusted_network"),
        ("triton", {"launcher": "slurm"}, "trusted_network"),
        ("triton", {"launcher": "docker", "image": "a", "container_args": "--network host"}, "trusted_network"),
        ("dynamo", {"dynamo": {"gpus_per_worker": 2}}, "1 GPUs cannot be divided"),
        ("dynamo", {"dynamo": {"discovery": "file", "etcd_url": "http://127.0.0.1:9"}}, "file is for one node"),
        ("triton", {"end_loops": True}, "end_loops: the triton engine cannot honour"),
        ("triton", {"engine_options": {"max_num_seqs": 1}}, r"set server\.max_num_seqs"),
        ("triton", {"args": "--allow-grpc=true"}, "leave --allow-grpc out"),
        ("triton", {"launcher": "slurm", "slurm": {"nodes": 2}}, "only dynamo spans nodes"),
        ("triton", {"dynamo": {"backend": "mocker"}}, "needs `engine: dynamo`"),
        ("pytriton", {"command": None}, "needs your server's command"),
        ("tensorrt-llm", {"gpu_memory_utilization": 0.5}, "gpu_memory_utilization: the tensorrt-llm engine cannot"),
        ("tensorrt-llm", {"args": "--max_batch_size 4"}, r"set server\.max_num_seqs"),
        ("tensorrt-llm", {"engine_options": {"kv_cache_config": {"enable_block_reuse": True}}}, "prefix_caching"),
    ],
)
def test_what_cannot_be_honoured_is_refused(project, engine, server, message):
    use_engine(project, engine, **server)

    with pytest.raises(SettingsError, match=message):
        project.run()


@pytest.mark.parametrize(("version", "path"), [("0.25.1", "/v1/completions"), ("0.26.0", "/v1/chat/completions")])
def test_translategemma_is_rendered_here_for_a_vllm_that_would_drop_its_fields(project, version, path):
    (weights := project.folder / "weights").mkdir()
    (weights / "chat_template.jinja").write_text(
        "{% set it = messages[0].content[0] %}{{ it.source_lang_code }}>{{ it.target_lang_code }}: {{ it.text }}"
    )
    project.server.script(version=version)
    project.set(draft={"model": "./weights", "prompt": "translategemma", "template": None})
    project.shard("a.parquet", ["Go home."])

    assert project.run().rows.ok == 1

    (request,) = project.server.events("request")
    assert request["path"] == path
    assert request["body"].get("prompt") == ("en>ja: Go home." if version == "0.25.1" else None)
