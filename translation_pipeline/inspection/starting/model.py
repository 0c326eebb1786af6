"""The `draft` section for any model or server: only what a run cannot work out, with a reason for each value."""

import math
import os
import shutil
import sys
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from translation_pipeline.errors import ServerError, SettingsError
from translation_pipeline.pipeline.fitting.fitting import Fitting
from translation_pipeline.pipeline.scan.untranslated import in_one_line
from translation_pipeline.prompts import FAMILIES
from translation_pipeline.serving.allowed_gpus import allowed_gpus
from translation_pipeline.serving.footprint import Footprint
from translation_pipeline.serving.listing import served_models
from translation_pipeline.serving.model_files import ModelFiles
from translation_pipeline.serving.nvml import GIB
from translation_pipeline.serving.sizing import MOST_SHARE, USED_SHARE, check_fit
from translation_pipeline.settings import ServerSettings, StageSettings

_IMAGE = "docker.io/vllm/vllm-openai:v0.32.0"
_TRUST = "--trust-remote-code"


class Choice(NamedTuple):
    key: str
    value: Any
    reason: str


def for_model(name: str, trusts_code: bool) -> str:
    folder, has_gpu = Path(name).expanduser().absolute(), bool(allowed_gpus())
    name = str(folder) if folder.is_dir() else name
    fitting = _fitting({"model": name, "server": {} if has_gpu else {"gpus": []}})
    if not (model := fitting.footprint):
        raise SettingsError(
            f"--model: cannot read config.json and the size of the weights of {name}. Name a folder or a model on the "
            "Hub, in safetensors. For a gated one, accept its terms on its page and set HF_TOKEN."
        )
    own = Choice("model", name, f"{model.weights_gib:.1f} GiB of weights")
    if not fitting.deployment.engine.uses_gpu:
        return _section(own, [], fitting)
    check_fit(fitting.deployment, model)
    server, flags = ([], {}) if has_gpu else _on_cpu(name, model.widened(), fitting.own.server)
    if trusts_code:
        flags[_TRUST] = "vLLM runs the code that the model brings, as you allowed"
    elif _brings_code(ModelFiles(fitting.own, fitting.own.commit, may_download=False)):
        raise SettingsError(
            f"--model: {name} brings Python code of its own, which vLLM would run with your rights. "
            f"If you have read it or trust its publisher, add {_TRUST} to this command."
        )
    server += [Choice("args", " ".join(flags), "; ".join(flags.values()))] if flags else []
    return _section(own, [*_launcher(has_gpu), *server], fitting)


def for_url(url: str, model: str | None) -> str:
    try:
        root = str(ServerSettings.model_validate({"url": url}).url)
    except ValueError:
        raise SettingsError(f"--url: {url!r} is not an address such as http://127.0.0.1:8000, without a key.") from None
    key = os.environ.get("VLLM_API_KEY", "").strip()
    try:
        listed = list(served_models(root, key, [key] if key else []))
    except ServerError as error:
        raise ServerError(f"--url: {error} If it needs a key, set VLLM_API_KEY.") from None
    if not listed:
        raise ServerError(f"--url: {root} lists no model: its list is empty.")
    if (name := model or listed[0]) not in listed:
        raise SettingsError(f"--model: {root} serves {', '.join(listed)}, and not {name}.")
    others = f"; --model chooses among its {len(listed)}" if len(listed) > 1 else ""
    return _section(
        Choice("model", name, f"as the server lists it{others}"),
        [Choice("url", root, "it is neither started nor stopped")],
        _fitting({"model": name, "server": {"url": root}}),
    )


def _fitting(values: dict[str, Any]) -> Fitting:
    """Nothing that is worked out depends on the languages, so it takes a pair that every family knows."""
    fitting = Fitting(StageSettings.model_validate(values), lambda own: FAMILIES[own.prompt]("draft", own, "en", "de"))
    fitting.work_out()
    return fitting


def _section(model: Choice, server: list[Choice], fitting: Fitting) -> str:
    def line(one: Choice, indent: str) -> str:
        return f"{indent}{in_one_line({one.key: one.value})[1:-1]}".ljust(40) + f"  # {one.reason}"

    found = {key: value for key, value in fitting.facts.items() if key in ("prompt", "thinking")} | fitting.sizes
    return "\n".join(
        [
            "draft:",
            line(model, "  "),
            *["  server:"] * bool(server),
            *(line(one, "    ") for one in server),
            "  # A run works out the keys that are left out. Just now it would begin with:",
            f"  # {', '.join(f'{key} {str(value).lower()}' for key, value in found.items())}",
        ]
    )


def _brings_code(files: ModelFiles) -> bool:
    return any(files.values(name).get("auto_map") for name in ("config.json", "tokenizer_config.json"))


def _launcher(has_gpu: bool) -> list[Choice]:
    if shutil.which("vllm") or Path(sys.executable).with_name("vllm").exists():
        return []
    for name in filter(shutil.which, ("podman", "docker", "apptainer", "singularity") if has_gpu else ()):
        is_engine = name in ("podman", "docker")
        image = (
            Choice("image", _IMAGE, "vLLM's own")
            if is_engine
            else Choice("image", "./vllm.sif", f"{name} pull vllm.sif docker://{_IMAGE}")
        )
        return [
            Choice("launcher", name, "it is installed, and vllm is not"),
            image,
            *[Choice("pull", "missing", "the image is about 10 GB")] * is_engine,
        ]
    return [Choice("launcher", "process", "install vllm first: nothing that can start it was found")]


def _on_cpu(name: str, model: Footprint, server: ServerSettings) -> tuple[list[Choice], dict[str, str]]:
    context, total = server.max_model_len, psutil.virtual_memory().total / GIB
    if (spare := MOST_SHARE * total - model.least_gib(context)) < 0:
        raise SettingsError(
            f"--model: NVML shows no GPU. On the CPU {name} needs {model.needs(context)}, "
            f"and this machine has {total:.1f} GiB."
        )
    one = context * model.token_gib
    env = {
        "VLLM_CPU_KVCACHE_SPACE": str(math.ceil(min(server.max_num_seqs * USED_SHARE * one, one + spare)) or 1),
        "VLLM_CPU_OMP_THREADS_BIND": "nobind",
        "VLLM_HOST_IP": "127.0.0.1",
    }
    choices = [
        Choice("gpus", [], "NVML shows no GPU, so this needs vLLM's CPU build"),
        Choice("env", env, "GiB of KV cache; any cores; this machine only"),
    ]
    return choices, {"--dtype float32": "every CPU has it", "--enforce-eager": "no compiler is needed"}
