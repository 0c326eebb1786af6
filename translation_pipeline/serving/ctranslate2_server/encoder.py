"""A sentence-transformers model: BERT, then the pooling and the dense layers that its modules.json lists."""

import json
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file

from translation_pipeline.serving.ctranslate2_server.bert_conversion import bert_spec
from translation_pipeline.serving.ctranslate2_server.conversion import checkpoint, converted, tokenizer_of

_MODULE_FILES = ("modules.json", "*_Pooling/config.json", "*_Dense/config.json", "*_Dense/model.safetensors")
_POOLING = {"pooling_mode_cls_token": slice(1), "pooling_mode_mean_tokens": slice(None)}  # the tokens to average
_ACTIVATIONS = {"Tanh": np.tanh, "Identity": np.positive}


class Encoder:
    def __init__(self, model: str, revision: str | None, max_tokens: int, threads: int) -> None:
        source = checkpoint(model, revision, _MODULE_FILES)
        try:
            self._read_modules(source)
        except (OSError, LookupError, ValueError) as error:
            raise SystemExit(f"{model} is not a complete sentence-transformers model: {error}") from None
        folder = converted(source, bert_spec)
        positions = _json(source / "config.json").get("max_position_embeddings", max_tokens)
        self._tokenizer = tokenizer_of(folder)
        self._tokenizer.enable_truncation(min(max_tokens, positions))
        self._encoder = ctranslate2.Encoder(str(folder), intra_threads=threads)

    def tokens(self, text: str) -> list[int]:
        return list(self._tokenizer.encode(text).ids)

    def embed(self, batch: list[list[int]]) -> NDArray[np.float32]:
        states = np.asarray(self._encoder.forward_batch(batch).last_hidden_state)
        vectors = np.stack([one[: len(ids)][self._pooled].mean(0) for one, ids in zip(states, batch, strict=True)])
        for weights, activation in self._dense:
            vectors = activation(np.inner(vectors, weights["linear.weight"]) + weights.get("linear.bias", 0))
        return np.asarray(vectors / np.linalg.norm(vectors, axis=1, keepdims=True), np.float32)

    def _read_modules(self, source: Path) -> None:
        folders = [(one["type"].rpartition(".")[2], source / one["path"]) for one in _json(source / "modules.json")]
        modes = _json(dict(folders)["Pooling"] / "config.json")
        (mode,) = (name for name, is_on in modes.items() if name.startswith("pooling_mode") and is_on)
        self._pooled = _POOLING[mode]
        self._dense = [
            (
                load_file(folder / "model.safetensors"),
                _ACTIVATIONS[_json(folder / "config.json")["activation_function"].rpartition(".")[2]],
            )
            for kind, folder in folders
            if kind == "Dense"
        ]


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())
