"""Finds a checkpoint and converts it once. CTranslate2's own converter would need PyTorch."""

import hashlib
import shutil
import tempfile
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import ctranslate2
import huggingface_hub
import platformdirs
from tokenizers import Tokenizer

_CHECKPOINT = ("config.json", "tokenizer.json", "model.safetensors")
_CONVERTED = ("model.bin", "*vocabulary.json")
Weights = dict[str, Any]


def checkpoint(model: str, revision: str | None, more_files: Sequence[str] = ()) -> Path:
    """The model's folder. Of a model on the hub, only the files that are read are downloaded."""
    source = Path(model) if Path(model).is_dir() else _download(model, revision, more_files)
    if not (source / "tokenizer.json").is_file():
        raise SystemExit(f"{model} has no tokenizer.json; copy it from the original model.")
    if not (source / "model.bin").is_file() and not (source / "model.safetensors").is_file():
        raise SystemExit(f"{model} has neither model.safetensors nor CTranslate2's model.bin.")
    return source


def converted(source: Path, spec_of: Callable[[Path], Any]) -> Path:
    """A folder with a CTranslate2 model and its tokenizer.json, made once for each checkpoint."""
    if (source / "model.bin").is_file():
        return source
    stats = [(source / name).stat() for name in _CHECKPOINT]
    stamp = [ctranslate2.__version__, *((stat.st_ino, stat.st_size, stat.st_ctime_ns) for stat in stats)]
    cache = platformdirs.user_cache_path("translation-pipeline") / "ctranslate2"
    target = cache / hashlib.sha256(repr(stamp).encode()).hexdigest()[:16]
    if not target.is_dir():
        cache.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=cache) as scratch:
            _save(spec_of(source), source, Path(scratch, "model"))
            with suppress(OSError):  # another server was first
                Path(scratch, "model").rename(target)
    return target


def tokenizer_of(folder: Path) -> Tokenizer:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    tokenizer.encode_special_tokens = True  # `</s>` in a text stays text
    return tokenizer


def vocabulary_of(folder: Path, size: int) -> list[str]:
    tokenizer = tokenizer_of(folder)
    return [tokenizer.id_to_token(index) or f"<unused_{index}>" for index in range(size)]


def _download(model: str, revision: str | None, more_files: Sequence[str]) -> Path:
    files = [*_CHECKPOINT, *_CONVERTED, *more_files]
    with suppress(OSError):
        cached = Path(
            huggingface_hub.snapshot_download(model, revision=revision, allow_patterns=files, local_files_only=True)
        )
        if all(any(cached.glob(name)) for name in (*_CHECKPOINT, *more_files[:1])):
            return cached
    return Path(huggingface_hub.snapshot_download(model, revision=revision, allow_patterns=files))


def _save(spec: Any, source: Path, target: Path) -> None:
    spec.validate()
    spec.optimize(quantization="int8")
    target.mkdir()
    spec.save(str(target))
    shutil.copyfile(source / "tokenizer.json", target / "tokenizer.json")
