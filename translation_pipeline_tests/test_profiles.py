import json
import os
import re
import shutil
import subprocess
import tarfile
from dataclasses import replace
from pathlib import Path

import pytest

from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.profiles import profiles
from translation_pipeline.settings import load_settings
from translation_pipeline_tests.real_vllm import environment

PARSE = """
import json, sys
import vllm.envs
from vllm.entrypoints.cli.serve import ServeSubcommand
from vllm.utils.argparse_utils import FlexibleArgumentParser
parser, serve, found = FlexibleArgumentParser(), ServeSubcommand(), []
serve.subparser_init(parser.add_subparsers(dest="subparser"))
for words in json.load(sys.stdin):
    serve.validate(flags := parser.parse_args(words))
    found.append([flags.model_tag, flags.max_num_seqs, flags.enable_prefix_caching, flags.api_key])
print(json.dumps([vllm.__version__, found, str(vllm.envs.compile_factors())]))
"""


@pytest.fixture(autouse=True)
def _a_96_gib_gpu_is_not_needed(monkeypatch):
    monkeypatch.setattr("translation_pipeline.serving.gpu_lease.gpu_memory", lambda _: None)


def deployments(name, folder, overrides=None):
    """The profile's stages, given empty folders for weights."""
    text = profiles()[name]
    for weights in re.findall(r"model: (\./\S+)", text):
        (folder / weights).mkdir(parents=True, exist_ok=True)
    (folder / "translation.yaml").write_text(text)
    return [stage.deployment for stage in Pipeline(load_settings(folder / "translation.yaml", overrides)).stages]


def command(deployment, replica=0):
    """All that is run for one replica, as one text."""
    spec = deployment.launch_spec(deployment.placement(replica, port=9000))
    return " ".join(word for program in spec.all_programs for word in program.argv) + " "


@pytest.mark.parametrize("name", profiles())
def test_a_profiles_settings_reach_its_command(name, tmp_path):
    for deployment in deployments(name, tmp_path):
        server, last = deployment.server, deployment.server.replicas - 1
        words = command(deployment, last)

        assert re.search("port[ =]9000 ", words) and " ".join(server.args) in words
        assert not server.image or f"{server.image.removeprefix('./')} " in words
        if server.engine == "vllm":
            share = server.gpu_memory_utilization or (server.gpu_memory_gib or 0) / (server.gpu_total_gib or 1) or 0.9
            assert f"--max-num-seqs {server.max_num_seqs} --max-model-len {server.max_model_len} " in words
            assert f"--no-enable-prefix-caching --gpu-memory-utilization {round(share, 4)} " in words
        if server.launcher == "podman":
            assert "podman run --rm " in words and "--pull=never --ipc=host " in words
            assert f"--device nvidia.com/gpu={server.gpus[last]} " in words
            assert f"-v {deployment.stage.weights}:/hf/hub/{deployment.stage.weights.name}:ro " in words
            assert "-e HF_HOME=/hf " in words and "-e HF_HUB_OFFLINE=1 " in words
        if server.launcher == "slurm":
            assert "apptainer exec " in words and ("nats-server " in words) == (server.slurm.nodes > 1)


def test_the_shared_gpu_profile_fixes_a_kv_cache_that_holds_every_sequence(tmp_path):
    deployment, _ = deployments("shared-gpu", tmp_path)
    tokens, bytes_per_token = deployment.server.max_num_seqs * deployment.server.max_model_len, 64 * 1024

    assert f"--kv-cache-memory-bytes {tokens * bytes_per_token} " in command(deployment)


def test_every_profile_gives_a_model_what_it_needs(tmp_path):
    stages = [one.stage for name in profiles() for one in deployments(name, tmp_path)]

    assert {stage.server.image.rpartition(":")[2] for stage in stages if "NVFP4" in stage.model} == {"v0.18.0-cu130"}
    triton = [stage.server.image.rpartition(":")[2] for stage in stages if stage.server.engine == "triton"]
    assert min(triton) >= "26.06", "the first whose vLLM loads TranslateGemma"
    thinking = [stage.sampling for stage in stages if stage.prompt == "llm-jp-thinking"]
    assert {(sampling.temperature, sampling.top_p) for sampling in thinking} == {(0.7, 0.9)}


@pytest.mark.vllm
@pytest.mark.parametrize("version", ["0.18", "0.32", "0.35"])
def test_the_real_vllm_parses_every_profiles_flags_and_keeps_the_key_out_of_its_compile_cache(version, tmp_path):
    (tmp_path / "adapter").mkdir()
    (tmp_path / "adapter/adapter_config.json").write_text('{"r": 32}')
    stages = [one for name in profiles() for one in deployments(name, tmp_path) if one.server.engine == "vllm"]
    stages += deployments("llm-jp-thinking", tmp_path, {"draft": {"lora": "adapter"}})
    served, expected = [], []
    for number, one in enumerate(stages):
        placement = replace(one.placement(0, port=9000), folder=str(tmp_path / str(number)))
        Path(placement.folder).mkdir()
        for name, text in one.engine.files(placement).items():
            Path(placement.folder, name).write_text(text)
        (program,) = one.engine.programs(placement)
        served.append(program.argv[1:])
        expected.append([placement.model, one.server.max_num_seqs, False, [placement.key]])

    parsed = subprocess.run(
        [environment.BIN / "python", "-c", PARSE],
        input=json.dumps(served),
        env=os.environ | environment.ENV | program.env | {"PYTHONPATH": str(environment.PARSERS / version)},
        capture_output=True,
        text=True,
    )

    assert parsed.returncode == 0, parsed.stderr
    used, found, cache_key = json.loads(parsed.stdout.splitlines()[-1])
    assert used.startswith(version), "`make test-vllm` installs it"
    assert found == expected
    assert placement.key not in cache_key


@pytest.mark.vllm
def test_the_real_podman_takes_the_command_line_and_the_cleanup(tmp_path, monkeypatch):
    assert shutil.which("podman"), "install podman"
    storage = f'[storage]\ndriver = "vfs"\ngraphroot = "{tmp_path}/graph"\nrunroot = "{tmp_path.parent}/run"\n'
    (tmp_path / "storage.conf").write_text(storage)
    monkeypatch.setenv("CONTAINERS_STORAGE_CONF", str(tmp_path / "storage.conf"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    deployment, _ = deployments("llm-jp-nvfp4", tmp_path)
    with tarfile.open(tmp_path / "image.tar", "w") as image:
        image.add(tmp_path / "storage.conf", "file")
    subprocess.run(["podman", "import", tmp_path / "image.tar", deployment.server.image], check=True)
    deployment.check()
    for folder in deployment.launcher.cache_folders:
        folder.mkdir(parents=True, exist_ok=True)
    placement = replace(deployment.placement(0), folder=str(tmp_path / "files"))
    spec = deployment.launch_spec(placement)
    (program,) = spec.programs
    (tmp_path / "files").mkdir()

    create = ["podman", "create", "--cgroups=disabled", *program.argv[2:]]
    subprocess.run(create, env=os.environ | program.env, check=True)

    (made,) = json.loads(subprocess.check_output(["podman", "inspect", placement.name]))
    assert [made["Path"], *made["Args"][:2]] == ["vllm", "serve", "/hf/hub/llm-jp-4-32b-a3b-base-NVFP4"]
    assert made["Args"][made["Args"].index("--config") + 1] == f"{placement.folder}/key.yaml"
    assert (placement.folder, False) in [(mount["Destination"], mount["RW"]) for mount in made["Mounts"]]
    assert "HF_HUB_OFFLINE=1" in made["Config"]["Env"] and placement.key not in json.dumps(made)
    assert [binding[0]["HostIp"] for binding in made["HostConfig"]["PortBindings"].values()] == ["127.0.0.1"]
    assert subprocess.check_output(spec.cleanup.remains)
    for cleanup in spec.cleanup.commands:
        subprocess.run(cleanup, check=True)
    assert not subprocess.check_output(spec.cleanup.remains)
