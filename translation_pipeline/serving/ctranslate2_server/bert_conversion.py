"""Describes a BERT checkpoint, such as LaBSE, to CTranslate2."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import Activation, EmbeddingsMerge, TransformerEncoderModelSpec, TransformerEncoderSpec
from safetensors.numpy import load_file

from translation_pipeline.serving.ctranslate2_server.conversion import Weights, vocabulary_of


def bert_spec(source: Path) -> Any:
    config = json.loads((source / "config.json").read_bytes())
    kind = (config.get("model_type"), config.get("hidden_act"), config.get("position_embedding_type", "absolute"))
    if kind != ("bert", "gelu", "absolute"):
        raise SystemExit(f"{source} holds a {kind[0]} model, not a standard BERT such as LaBSE. Serve it with vLLM.")
    weights = {name.removeprefix("bert."): value for name, value in load_file(source / "model.safetensors").items()}
    encoder = TransformerEncoderSpec(
        config["num_hidden_layers"],
        config["num_attention_heads"],
        pre_norm=False,
        activation=Activation.GELU,
        layernorm_embedding=True,
        num_source_embeddings=2,
        embeddings_merge=EmbeddingsMerge.ADD,
    )
    encoder.scale_embeddings = False
    encoder.embeddings[0].weight = words = weights["embeddings.word_embeddings.weight"]
    encoder.embeddings[1].weight = weights["embeddings.token_type_embeddings.weight"]
    encoder.position_encodings.encodings = weights["embeddings.position_embeddings.weight"]
    _fill_norm(encoder.layernorm_embedding, weights, "embeddings")
    for index, layer in enumerate(encoder.layer):
        part, attention = f"encoder.layer.{index}", layer.self_attention
        inputs = (f"{part}.attention.self.{name}" for name in ("query", "key", "value"))
        _fill_linear(attention.linear[0], weights, *inputs)
        _fill_linear(attention.linear[1], weights, f"{part}.attention.output.dense")
        _fill_norm(attention.layer_norm, weights, f"{part}.attention.output")
        _fill_linear(layer.ffn.linear_0, weights, f"{part}.intermediate.dense")
        _fill_linear(layer.ffn.linear_1, weights, f"{part}.output.dense")
        _fill_norm(layer.ffn.layer_norm, weights, f"{part}.output")
    spec = TransformerEncoderModelSpec(encoder)
    spec.register_vocabulary(vocabulary_of(source, len(words)))
    spec.config.layer_norm_epsilon = config["layer_norm_eps"]
    return spec


def _fill_linear(linear: Any, weights: Weights, *fused: str) -> None:
    linear.weight = np.concatenate([weights[f"{part}.weight"] for part in fused])
    linear.bias = np.concatenate([weights[f"{part}.bias"] for part in fused])


def _fill_norm(norm: Any, weights: Weights, part: str) -> None:
    norm.gamma, norm.beta = weights[f"{part}.LayerNorm.weight"], weights[f"{part}.LayerNorm.bias"]
