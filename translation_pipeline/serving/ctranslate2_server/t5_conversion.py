"""Describes a T5 checkpoint to CTranslate2."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import Activation, TransformerSpec
from safetensors.numpy import load_file

from translation_pipeline.serving.ctranslate2_server.conversion import Weights, checkpoint, converted, vocabulary_of


def converted_t5(model: str, revision: str | None = None) -> Path:
    return converted(checkpoint(model, revision), _spec)


def _spec(source: Path) -> Any:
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

    vocabulary = vocabulary_of(source, len(embeddings))
    spec.register_source_vocabulary(vocabulary)
    spec.register_target_vocabulary(vocabulary)
    spec.config.bos_token = spec.config.decoder_start_token = "<pad>"
    return spec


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
