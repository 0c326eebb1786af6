"""Turns a T5 checkpoint into a CTranslate2 model. The stock converter would need PyTorch."""

import hashlib
import json
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any

import ctranslate2
import huggingface_hub
import numpy as np
import platformdirs
from ctranslate2.specs import Activation, TransformerSpec
from safetensors.numpy import load_file
from tokenizers import Tokenizer

_FILES = ["config.json", "tokenizer.json", "model.safetensors", "model.bin", "shared_vocabulary.json"]
Weights = dict[str, Any]


def converted(model: str) -> Path:
    """A folder with a CTranslate2 model and its tokenizer.json, made once for each checkpoint."""
    source = Path(model) if Path(model).is_dir() else _download(model)
    if not (source / "tokenizer.json").is_file():
        raise SystemExit(f"{model} has no tokenizer.json; copy it from the original model.")
    if (source / "model.bin").is_file():
        return source
    if not (source / "model.safetensors").is_file():
        raise SystemExit(f"{model} has neither model.safetensors nor CTranslate2's model.bin.")
    stats = [(source / name).stat() for name in _FILES[:3]]
    stamp = [ctranslate2.__version__, *((stat.st_ino, stat.st_size, stat.st_ctime_ns) for stat in stats)]
    cache = platformdirs.user_cache_path("translation-pipeline") / "ctranslate2"
    target = cache / hashlib.sha256(repr(stamp).encode()).hexdigest()[:16]
    if not target.is_dir():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            _convert(source, Path(scratch, "model"))
            with suppress(OSError):  # another server was first
                Path(scratch, "model").rename(target)
    return target


def _download(model: str) -> Path:
    with suppress(OSError):
        cached = Path(huggingface_hub.snapshot_download(model, allow_patterns=_FILES, local_files_only=True))
        if all((cached / name).is_file() for name in _FILES[:3]):
            return cached
    return Path(huggingface_hub.snapshot_download(model, allow_patterns=_FILES))


def _convert(source: Path, target: Path) -> None:
    config = json.loads((source / "config.json").read_bytes())
    if config.get("model_type") not in ("t5", "mt5"):
        raise SystemExit(f"{source} holds a {config.get('model_type')} model, not T5.")
    weights = load_file(source / "model.safetensors")
    gated = config.get("feed_forward_proj", "relu").startswith("gated")
    spec = TransformerSpec.from_config(
        (config["num_layers"], config.get("num_decoder_layers") or config["num_layers"]),
        config["num_heads"],
        activation=Activation.GELUTanh if gated else Activation.RELU,
        ffn_glu=gated,
        relative_attention_bias=True,
        rms_norm=True,
    )
    embeddings = weights["shared.weight"]
    spec.encoder.embeddings[0].weight = spec.decoder.embeddings.weight = embeddings
    spec.decoder.projection.weight = weights.get("lm_head.weight", embeddings)
    if config.get("tie_word_embeddings", True):
        spec.decoder.scale_outputs = config["d_model"] ** -0.5
    for side in ("encoder", "decoder"):
        _fill_stack(getattr(spec, side), weights, side, config.get("relative_attention_max_distance", 128))

    tokenizer = Tokenizer.from_file(str(source / "tokenizer.json"))
    vocabulary = [tokenizer.id_to_token(index) or f"<unused_{index}>" for index in range(len(embeddings))]
    spec.register_source_vocabulary(vocabulary)
    spec.register_target_vocabulary(vocabulary)
    spec.config.bos_token = spec.config.decoder_start_token = "<pad>"
    spec.validate()
    spec.optimize(quantization="int8")
    target.mkdir()
    spec.save(str(target))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")


def _fill_stack(stack: Any, weights: Weights, side: str, max_distance: int) -> None:
    stack.scale_embeddings = False
    stack.layer_norm.gamma = weights[f"{side}.final_layer_norm.weight"]
    position_bias = weights[f"{side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight"]
    for index, layer in enumerate(stack.layer):
        part = f"{side}.block.{index}.layer"
        _fill_attention(layer.self_attention, weights, f"{part}.0", "SelfAttention", ("qkv", "o"))
        layer.self_attention.relative_attention_bias = position_bias  # the first layer's serves all
        layer.self_attention.relative_attention_max_distance = np.int32(max_distance)
        if side == "decoder":
            _fill_attention(layer.attention, weights, f"{part}.1", "EncDecAttention", ("q", "kv", "o"))
        last = f"{part}.{2 if side == 'decoder' else 1}"
        layer.ffn.layer_norm.gamma = weights[f"{last}.layer_norm.weight"]
        gated = hasattr(layer.ffn, "linear_0_noact")
        inputs = {"linear_0": "wi_0", "linear_0_noact": "wi_1"} if gated else {"linear_0": "wi"}
        for ours, theirs in (inputs | {"linear_1": "wo"}).items():
            getattr(layer.ffn, ours).weight = weights[f"{last}.DenseReluDense.{theirs}.weight"]


def _fill_attention(attention: Any, weights: Weights, part: str, kind: str, fused: tuple[str, ...]) -> None:
    attention.queries_scale = 1.0
    attention.layer_norm.gamma = weights[f"{part}.layer_norm.weight"]
    for linear, letters in zip(attention.linear, fused, strict=True):
        linear.weight = np.concatenate([weights[f"{part}.{kind}.{letter}.weight"] for letter in letters])
