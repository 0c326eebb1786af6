import json
import os
import re
import shutil
import subprocess
import tarfile

import pytest

from translation_pipeline.profiles import profiles
from translation_pipeline.settings import load_settings
from translation_pipeline.stages.recipe import Recipe
from translation_pipeline_tests.real_vllm import environment

PARSE = """
import json, sys
from vllm.entrypoints.launchers.cli_args import make_arg_parser, validate_parsed_serve_args
from vllm.utils.argparse_utils import FlexibleArgumentParser
parsed = [make_arg_parser(FlexibleArgumentParser()).parse_args(words) for words in json.load(sys.stdin)]
for flags in parsed:
    validate_parsed_serve_args(flags)
print(json.dumps([[flags.model_tag, flags.max_num_seqs, flags.enable_prefix_caching] for flags in parsed]))
"""


@pytest.fixture(autouse=True)
def _a_96_gib_gpu_is_not_needed(monkeypatch):
    monkeypatch.setattr("translation_pipeline.serving.gpus.gpu_memory", lambda _: None)


def deployments(name, folder, overrides=None):
    """The profile's stages, given empty folders for weights."""
    text = profiles()[name]
    for weights in re.findall(r"model: (\./\S+)", text):
        (folder / weights).mkdir(parents=True, exist_ok=True)
    (folder / "translation.yaml").write_text(text)
    return [stage.deployment for stage in Recipe(load_settings(folder / "translation.yaml", overrides)).stages]


def command(deployment):
    return deployment.order(deployment.placement(0, port=9000)).programs[0].argv


@pytest.mark.parametrize("name", ["cpu", "llm-jp-nvfp4", "shared-gpu", "llm-jp-thinking", "two-stage"])
def test_a_one_machine_profile_is_valid_and_a_gpu_one_needs_no_network(name, tmp_path):
    for deployment in deployments(name, tmp_path):
        words = " ".join(command(deployment))
        assert "--port 9000" in words
        assert name == "cpu" or (
            "--pull=never" in words and "-e HF_HUB_OFFLINE=1" in words and deployment.stage.weights
        )


def test_the_nvfp4_profile_is_the_reference_deployment(tmp_path):
    words = " ".join(command(*deployments("llm-jp-nvfp4", tmp_path))) + " "

    model = "/hf/hub/llm-jp-4-32b-a3b-base-NVFP4"
    for part in (
        *("podman run --rm", "--device nvidia.com/gpu=0", "--ipc=host", f":{model}:ro", "-e HF_HOME=/hf"),
        *(f"vllm-openai:v0.18.0 serve {model}", "--trust-remote-code", "--quantization compressed-tensors"),
        *("--served-model-name translator", "--dtype bfloat16", "--gpu-memory-utilization 0.8", "--max-num-seqs 8"),
        *("--max-model-len 32678", "--max-num-batched-tokens 1024", "--no-enable-prefix-caching"),
    ):
        assert f"{part} " in words


def test_the_shared_gpu_profile_asks_for_26_gib(tmp_path):
    assert "--gpu-memory-utilization 0.2708" in " ".join(command(*deployments("shared-gpu", tmp_path)))


@pytest.mark.vllm
def test_the_real_vllm_parses_every_profiles_flags(tmp_path):
    (tmp_path / "adapter").mkdir()
    (tmp_path / "adapter/adapter_config.json").write_text('{"r": 32}')
    stages = [one for name in profiles() for one in deployments(name, tmp_path) if one.server.engine == "vllm"]
    stages += deployments("llm-jp-thinking", tmp_path, {"draft": {"lora": "adapter"}})
    served = [one.engine.programs(one.placement(0, port=9000))[0].argv[2:] for one in stages]

    parsed = subprocess.run(
        [environment.BIN / "python", "-c", PARSE],
        input=json.dumps(served),
        env=os.environ | environment.ENV,
        capture_output=True,
        text=True,
    )

    assert parsed.returncode == 0, parsed.stderr
    expected = [[words[0], one.server.max_num_seqs, False] for words, one in zip(served, stages, strict=True)]
    assert json.loads(parsed.stdout.splitlines()[-1]) == expected


@pytest.mark.vllm
def test_the_real_podman_takes_the_command_line_and_the_ending(tmp_path, monkeypatch):
    assert shutil.which("podman"), "install podman"
    storage = f'[storage]\ndriver = "vfs"\ngraphroot = "{tmp_path}/graph"\nrunroot = "{tmp_path.parent}/run"\n'
    (tmp_path / "storage.conf").write_text(storage)
    monkeypatch.setenv("CONTAINERS_STORAGE_CONF", str(tmp_path / "storage.conf"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    (deployment,) = deployments("llm-jp-nvfp4", tmp_path)
    with tarfile.open(tmp_path / "image.tar", "w") as image:
        image.add(tmp_path / "storage.conf", "file")
    subprocess.run(["podman", "import", tmp_path / "image.tar", deployment.server.image], check=True)
    deployment.check()
    deployment.launcher.make_folders()
    placement = deployment.placement(0)
    order = deployment.order(placement)
    (program,) = order.programs

    create = ["podman", "create", "--cgroups=disabled", *program.argv[2:]]
    subprocess.run(create, env=os.environ | program.env, check=True)

    (made,) = json.loads(subprocess.check_output(["podman", "inspect", placement.name]))
    assert [made["Path"], *made["Args"][:2]] == ["vllm", "serve", "/hf/hub/llm-jp-4-32b-a3b-base-NVFP4"]
    assert f"VLLM_API_KEY={placement.key}" in made["Config"]["Env"]
    assert [binding[0]["HostIp"] for binding in made["HostConfig"]["PortBindings"].values()] == ["127.0.0.1"]
    assert subprocess.check_output(order.ending.remains)
    for ending in order.ending.commands:
        subprocess.run(ending, check=True)
    assert not subprocess.check_output(order.ending.remains)
