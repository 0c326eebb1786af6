"""The files of a sentence-transformers model. vLLM skips a missing layer without a word, and then scores wrongly."""

import json
from collections.abc import Iterator
from pathlib import Path

from translation_pipeline.errors import SettingsError

_WEIGHTS = ("model.safetensors", "pytorch_model.bin")


def check_modules(stage: str, folder: Path) -> None:
    listing = folder / "modules.json"
    try:
        missing = list(_missing(folder, json.loads(listing.read_bytes()))) if listing.exists() else []
    except (OSError, ValueError, LookupError, TypeError):
        raise SettingsError(f"{stage}.model: {listing} is not a list of modules. Download the model again.") from None
    if missing:
        raise SettingsError(
            f"{stage}.model: {folder} lacks {', '.join(missing)}, which its modules.json needs. "
            "Download the whole model, with its subfolders."
        )


def _missing(folder: Path, modules: list[dict[str, str]]) -> Iterator[str]:
    for module in modules:
        path, kind = module["path"], str(module["type"]).rpartition(".")[2]
        if kind in ("Pooling", "Dense") and not (folder / path / "config.json").is_file():
            yield f"{path}/config.json"
        if kind == "Dense" and not any((folder / path / name).is_file() for name in _WEIGHTS):
            yield f"{path}/{_WEIGHTS[0]}"
