"""The `draft` section for any model or server, with a reason for each value."""

import math
import os
import shutil
import sys
from pathlib import Path
from typing import Any, NamedTuple

import httpx2
import psutil

from translation_pipeline.errors import ServerError, SettingsError
from translation_pipeline.pipeline.scan.untranslated import in_one_line
from translation_pipeline.prompts import FAMILIES
from translation_pipeline.serving.footprint import WORKING_GIB, Footprint, ModelFiles, footprint
from translation_pipeline.serving.nvml import GIB, gpu_memory
from translation_pipeline.serving.sockets import is_loopback
from translation_pipeline.settings import ServerSettings, StageSettings

_IMAGE = "docker.io/vllm/vllm-openai:v0.32.0"
_CONTEXTS = {"translategemma": 2048, "llm-jp-thinking": 8192}
_USUAL_CONTEXT, _MOST_SEQUENCES, _MOST_SHARE = 4096, 128, 0.9
_USED_SHARE = 0.5  # of its context, by an average request


class Choice(NamedTuple):
    key: str
    value: Any
    reason: str


def section(own: list[Choice], server: list[Choice]) -> str:
    def lines(choices: list[Choice], indent: str) -> list[str]:
        return [f"{indent}{in_one_line({one.key: one.value})[1:-1]}".ljust(40) + f"  # {one.reason}" for one in choices]

    return "\n".join(["draft:", *lines(own, "  "), "  server:", *lines(server, "    ")])


def for_model(name: str) -> str:
    folder = Path(name).expanduser().absolute()
    files = ModelFiles(name, folder if folder.is_dir() else None)
    if not (model := footprint(files)):
        raise SettingsError(
            f"--model: cannot read config.json and the size of the weights of {name}. Name a folder or a model on the "
            "Hub, in safetensors. For a gated one, accept its terms on its page and set HF_TOKEN."
        )
    config = files.values("config.json")
    template = files.text("chat_template.jinja") or str(
        files.values("tokenizer_config.json").get("chat_template") or ""
    )
    family = _family(config, template)
    own = [
        Choice("model", str(folder) if folder.is_dir() else name, f"{model.weights_gib:.1f} GiB of weights"),
        *_prompting(family),
    ]
    if family.value == "t5":
        return section(
            own,
            [
                Choice("engine", "ctranslate2", "vLLM cannot serve T5"),
                Choice("max_num_seqs", 256, "it batches on the CPU"),
            ],
        )
    if "enable_thinking" in template:
        own.append(
            Choice(
                "sampling",
                {"extra": {"chat_template_kwargs": {"enable_thinking": False}}},
                "reasoning costs many tokens",
            )
        )
    context = min(_CONTEXTS.get(family.value, _USUAL_CONTEXT), model.most_tokens or _USUAL_CONTEXT)
    server, flags = _on_gpu(name, model, context) or _on_cpu(name, model, context)
    flags |= (
        {"--trust-remote-code": "the model brings its own code, which vLLM will run"} if config.get("auto_map") else {}
    )
    server += [
        Choice("max_model_len", context, "room for a request and its reply, within the model's limit"),
        Choice("prefix_caching", True, "all requests begin alike"),
    ]
    return section(
        own, [*_launcher(), *server, *([Choice("args", " ".join(flags), "; ".join(flags.values()))] if flags else [])]
    )


def for_url(url: str, model: str | None) -> str:
    try:
        root = str(ServerSettings.model_validate({"url": url}).url)
    except ValueError:
        raise SettingsError(f"--url: {url!r} is not an address such as http://127.0.0.1:8000, without a key.") from None
    key = os.environ.get("VLLM_API_KEY", "").strip()
    try:
        with httpx2.Client(
            base_url=root, headers={"Authorization": f"Bearer {key}"} if key else {}, trust_env=not is_loopback(root)
        ) as client:
            listed = {one["id"]: one for one in client.get("/v1/models").raise_for_status().json()["data"]}
            name = model or next(iter(listed))
            is_llama_cpp = listed.get(name, {}).get("owned_by") == "llamacpp"
            properties = client.get("/props").json() if is_llama_cpp else {}
    except (httpx2.HTTPError, ValueError, LookupError, TypeError, StopIteration) as error:
        why = str(error).partition("\n")[0] or "its list is empty"
        raise ServerError(f"--url: {root} lists no model: {why}. If it needs a key, set VLLM_API_KEY.") from None
    if name not in listed:
        raise SettingsError(f"--model: {root} serves {', '.join(listed)}, and not {name}.")
    by_name = StageSettings.model_validate({"model": listed[name].get("root") or name, "server": {"url": root}}).prompt
    family = (
        _family({}, properties["chat_template"])
        if properties.get("chat_template")
        else Choice("prompt", by_name, "by the model's name")
    )
    context = listed[name].get("max_model_len") or properties.get("default_generation_settings", {}).get("n_ctx")
    slots = properties.get("total_slots")
    server = [Choice("url", root, "it is neither started nor stopped")]
    server += [Choice("max_model_len", context, "as the server says")] if context else []
    server += [
        Choice(
            "max_num_seqs", slots or 16, "the server's slots" if slots else "requests in flight; `tune` finds the best"
        )
    ]
    others = f"; --model chooses among its {len(listed)}" if len(listed) > 1 else ""
    return section([Choice("model", name, f"as the server lists it{others}"), *_prompting(family)], server)


def _family(config: dict[str, Any], template: str) -> Choice:
    if config.get("model_type") in ("t5", "mt5"):
        return Choice("prompt", "t5", "the model is a T5")
    if "source_lang_code" in template:
        return Choice("prompt", "translategemma", "its chat template takes language codes")
    if "<|channel|>" in template and "reasoning_effort" in template:
        return Choice("prompt", "llm-jp-thinking", "its chat template has channels and a reasoning effort")
    return (
        Choice("prompt", "chat", "it has a chat template")
        if template
        else Choice("prompt", "few-shot", "it has no chat template")
    )


def _prompting(family: Choice) -> list[Choice]:
    usual = [
        Choice("pack", "row", "a row's texts share a request"),
        Choice("inline", "visible", "the model sees short math and code"),
    ]
    return [family, *(one for one in usual if one.key in FAMILIES[family.value].takes)]


def _launcher() -> list[Choice]:
    if shutil.which("vllm") or Path(sys.executable).with_name("vllm").exists():
        return [Choice("launcher", "process", "vllm is installed")]
    for name in filter(shutil.which, ("podman", "docker", "apptainer", "singularity") if gpu_memory(0) else ()):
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


def _on_gpu(name: str, model: Footprint, context: int) -> tuple[list[Choice], dict[str, str]] | None:
    if not (memory := gpu_memory(0)):
        return None
    total, free, least = memory.total / GIB, memory.free / GIB, model.least_gib(context)
    if least > _MOST_SHARE * total:
        raise SettingsError(
            f"--model: {name} needs {model.needs(context)}, and GPU 0 can give {_MOST_SHARE * total:.1f} of its "
            f"{total:.1f} GiB. Take a smaller or quantized model."
        )
    room = min(_MOST_SHARE * total, free - 1) if least <= free - 1 else min(_MOST_SHARE * total, least + 2)
    sequences, cache = _sequences(model, context, room - model.weights_gib - WORKING_GIB, _MOST_SEQUENCES)
    share = min(math.ceil(100 * (model.weights_gib + WORKING_GIB + cache) / total) / 100, _MOST_SHARE)
    waits = f"; only {free:.1f} are free now, so a run waits" * (least > free - 1)
    reason = f"{share * total:.1f} of {total:.1f} GiB: the weights, {cache:.1f} of KV cache and working space{waits}"
    return [
        Choice("gpu_memory_utilization", share, reason),
        Choice("max_num_seqs", sequences, "as many as that cache holds"),
    ], {}


def _on_cpu(name: str, model: Footprint, context: int) -> tuple[list[Choice], dict[str, str]]:
    wide, total = (
        Footprint(2 * model.weights_gib, 2 * model.token_gib, model.most_tokens),
        psutil.virtual_memory().total / GIB,
    )
    if wide.least_gib(context) > _MOST_SHARE * total:
        raise SettingsError(
            f"--model: NVML shows no GPU. On the CPU {name} needs {wide.needs(context)}, "
            f"and this machine has {total:.1f} GiB."
        )
    sequences, cache = _sequences(wide, context, _MOST_SHARE * total - wide.weights_gib - WORKING_GIB, 8)
    env = {
        "VLLM_CPU_KVCACHE_SPACE": str(math.ceil(cache)),
        "VLLM_CPU_OMP_THREADS_BIND": "nobind",
        "VLLM_HOST_IP": "127.0.0.1",
    }
    server = [
        Choice("gpus", [], "NVML shows no GPU, so this needs vLLM's CPU build"),
        Choice("max_num_seqs", sequences, "more would not be faster on a CPU"),
        Choice("env", env, "GiB of KV cache; any cores; this machine only"),
    ]
    return server, {"--dtype float32": "every CPU has it", "--enforce-eager": "no compiler is needed"}


def _sequences(model: Footprint, context: int, room_gib: float, most: int) -> tuple[int, float]:
    """A power of two, and the GiB of their cache."""
    each = max(context * _USED_SHARE * model.token_gib, 1e-6)
    count = min(2 ** int(math.log2(max(room_gib / each, 1))), most)
    return count, max(count * each, context * model.token_gib)
