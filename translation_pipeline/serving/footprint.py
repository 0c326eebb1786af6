"""How much memory a model needs, from its config and the size of its weights. No weights are downloaded."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import huggingface_hub

from translation_pipeline.errors import SettingsError
from translation_pipeline.serving.gpu_lease import memory_share
from translation_pipeline.serving.nvml import GIB, gpu_memory
from translation_pipeline.settings import StageSettings

WORKING_GIB = 1.5  # activations, CUDA graphs and the engine's own
_BYTES_OF_A_VALUE = 2


class ModelFiles:
    """Those of a folder, or of a model on the Hub."""

    def __init__(self, model: str, folder: Path | None, offline: bool = False) -> None:
        self.name, self._folder, self._offline = model, folder, offline

    def text(self, name: str) -> str | None:
        with suppress(OSError, ValueError):
            path = (
                self._folder / name
                if self._folder
                else huggingface_hub.hf_hub_download(self.name, name, local_files_only=self._offline)
            )
            return Path(path).read_text("utf-8")
        return None

    def values(self, name: str) -> dict[str, Any]:
        with suppress(ValueError, TypeError):
            return dict(json.loads(self.text(name) or "{}"))
        return {}

    def weights_bytes(self) -> int | None:
        if self._folder:
            kinds = (
                [file.stat().st_size for file in self._folder.glob(pattern) if file.exists()]
                for pattern in ("*.safetensors", "*.bin")
            )
            return next(filter(None, map(sum, kinds)), None)
        with suppress(OSError, ValueError):
            if total := self.values("model.safetensors.index.json").get("metadata", {}).get("total_size"):
                return int(total)
            return (
                None
                if self._offline
                else huggingface_hub.get_hf_file_metadata(
                    huggingface_hub.hf_hub_url(self.name, "model.safetensors")
                ).size
            )
        return None


@dataclass(frozen=True)
class Footprint:
    weights_gib: float
    token_gib: float  # of the KV cache
    most_tokens: int | None

    def least_gib(self, context: int) -> float:
        """With one sequence."""
        return self.weights_gib + WORKING_GIB + context * self.token_gib

    def needs(self, context: int) -> str:
        return (
            f"{self.least_gib(context):.1f} GiB ({self.weights_gib:.1f} of weights, {context * self.token_gib:.1f} of "
            f"KV cache for {context:,} tokens, and {WORKING_GIB} of working space)"
        )


def footprint(files: ModelFiles) -> Footprint | None:
    """None where the files do not tell."""
    whole = files.values("config.json")
    config = whole | (whole.get("text_config") or {})
    if not config or not (weights := files.weights_bytes()):
        return None
    heads = config.get("num_attention_heads") or 1
    width = (config.get("num_key_value_heads") or heads) * (
        config.get("head_dim") or config.get("hidden_size", 0) // heads
    )
    per_token = 2 * config.get("num_hidden_layers", 0) * width * _BYTES_OF_A_VALUE
    return Footprint(weights / GIB, per_token / GIB, config.get("max_position_embeddings"))


def check_fit(name: str, stage: StageSettings, gpus: tuple[int, ...], local_gpus: tuple[int | str, ...]) -> None:
    """Raises SettingsError if the memory that the settings ask for cannot hold the model."""
    server, sizes = stage.server, [memory.total / GIB for gpu in local_gpus if (memory := gpu_memory(gpu))]
    total = min(sizes, default=server.gpu_total_gib)
    # These flags make it smaller than its files, by an amount that only the engine knows.
    is_shrunk = any(
        word.startswith(("--cpu-offload", "--kv-cache-dtype")) or word.endswith(("fp8", "bitsandbytes"))
        for word in server.args
    )
    if not (gpus and total) or is_shrunk:
        return
    is_offline = server.env.get("HF_HUB_OFFLINE", "").lower() in ("1", "true")
    model, share = footprint(ModelFiles(stage.model, stage.weights, is_offline)), memory_share(server, local_gpus) or 1
    if model and model.least_gib(server.max_model_len) > share * total * len(gpus):
        raise SettingsError(
            f"{name}.model: {stage.model} needs {model.needs(server.max_model_len)}, and the settings give it "
            f"{share * total * len(gpus):.1f} GiB ({share:.0%} of {len(gpus)} × {total:.1f}). "
            "Raise gpu_memory_utilization, lower max_model_len, or take a smaller or quantized model."
        )
