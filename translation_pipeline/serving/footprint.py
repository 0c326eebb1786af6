"""How much memory a model needs, from its config and the size of its weights."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from translation_pipeline.serving.model_files import ModelFiles
from translation_pipeline.serving.nvml import GIB

_LEAST_WORKING_GIB = 2  # on each GPU: the CUDA context, activations and graphs
_AMPLE_WORKING_GIB, _WORKING_SHARE = 3, 0.05  # for a full batch, and a share of the weights on top
_BYTES_OF_A_VALUE = 2
_OTHER_NAMES = {
    "n_layer": "num_hidden_layers",
    "n_head": "num_attention_heads",
    "n_embd": "hidden_size",
    "n_positions": "max_position_embeddings",
}
# A nested config is saved without the values that equal its class's defaults.
_OMITTED = {
    "gemma3_text": {
        "num_hidden_layers": 26,
        "num_attention_heads": 8,
        "num_key_value_heads": 4,
        "head_dim": 256,
        "max_position_embeddings": 131072,
    }
}


@dataclass(frozen=True)
class Footprint:
    weights_gib: float
    token_gib: float  # of the KV cache; 0 where the config does not tell
    most_tokens: int | None
    heads: int  # which the GPUs of one server divide among them

    def least_gib(self, context: int, gpus: int = 1) -> float:
        """With one sequence. Below this it will not start."""
        return self.weights_gib + gpus * _LEAST_WORKING_GIB + context * self.token_gib

    def fixed_gib(self, gpus: int) -> float:
        """What to allow for all but the KV cache."""
        return self.weights_gib * (1 + _WORKING_SHARE) + gpus * _AMPLE_WORKING_GIB

    def needs(self, context: int, gpus: int = 1) -> str:
        return (
            f"{self.least_gib(context, gpus):.1f} GiB ({self.weights_gib:.1f} of weights, "
            f"{context * self.token_gib:.1f} of KV cache for {context:,} tokens, and {gpus * _LEAST_WORKING_GIB} of "
            "working space)"
        )

    def widened(self) -> "Footprint":
        """In float32."""
        return Footprint(2 * self.weights_gib, 2 * self.token_gib, self.most_tokens, self.heads)


def footprint(files: ModelFiles) -> Footprint | None:
    """None where the files do not tell."""
    with suppress(TypeError, ValueError):
        if (config := _text_config(files.values("config.json"))) and (weights := files.weights_bytes()):
            heads = int(config.get("num_attention_heads") or 1)
            each = config.get("head_dim") or config.get("hidden_size", 0) // heads
            width = 2 * int(config.get("num_key_value_heads") or heads) * each  # keys and values
            if rank := config.get("kv_lora_rank"):  # DeepSeek's attention keeps one short vector for all heads
                width = rank + config.get("qk_rope_head_dim", 0)
            token_bytes = int(config.get("num_hidden_layers", 0)) * width * _BYTES_OF_A_VALUE
            return Footprint(
                weights / GIB, token_bytes / GIB, int(config.get("max_position_embeddings", 0)) or None, heads
            )
    return None


def _text_config(whole: dict[str, Any]) -> dict[str, Any]:
    """Of a model that also sees or hears, that of the part that writes."""
    config = whole | dict(whole.get("text_config") or whole.get("llm_config") or {})
    given = {_OTHER_NAMES.get(key, key): value for key, value in config.items() if value is not None}
    return _OMITTED.get(str(config.get("model_type")), {}) | given
