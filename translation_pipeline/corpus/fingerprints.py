"""Fingerprints of content, remembered for as long as a file stays untouched."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

from translation_pipeline.corpus.folder import File, Folder
from translation_pipeline.errors import StorageError

_CACHE = "fingerprints.json"
_BLOCK = 1 << 20
_SAMPLED_ABOVE = 256 << 20
_SAMPLES, _SAMPLE_BYTES = 1024, 16 << 10
_NOT_THE_MODEL = (".md", ".png", ".jpg", ".log", ".pyc", ".lock")


class Fingerprints:
    def __init__(self, cache_folder: Path) -> None:
        self._cache = Folder(str(cache_folder))
        self._known: dict[str, str] = {}
        self._used: dict[str, str] = {}
        with suppress(OSError, ValueError):
            self._known = json.loads((cache_folder / _CACHE).read_bytes())

    def of_file(self, folder: Folder, file: File, sampled: bool = False) -> str:
        key = f"{folder.location}/{file.name}:{file.stamp}"
        self._used[key] = self._used.get(key) or self._known.get(key) or _digest(folder, file, sampled)
        return self._used[key]

    def of_weights(self, path: Path) -> str:
        """Names and content, but neither place nor dates. Training changes a large file all over, so samples tell."""
        folder = Folder(str(path))
        files = [file for file in folder.list() if _is_part_of_model(file)]
        parts = [(file.name, self.of_file(folder, file, sampled=file.size > _SAMPLED_ABOVE)) for file in files]
        return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]

    def save(self) -> None:
        if self._used != self._known:
            with suppress(StorageError):  # it only saves time
                self._cache.write(_CACHE, json.dumps(self._used))


def _is_part_of_model(file: File) -> bool:
    return "/." not in f"/{file.name}" and not file.name.lower().endswith(_NOT_THE_MODEL)


def _digest(folder: Folder, file: File, sampled: bool) -> str:
    digest = hashlib.sha256()
    with folder.open(file.name) as stream:
        if sampled:
            digest.update(str(file.size).encode())
            for sample in range(_SAMPLES + 1):
                digest.update(stream.read_at(_SAMPLE_BYTES, (file.size - _SAMPLE_BYTES) * sample // _SAMPLES))
        else:
            while block := stream.read(_BLOCK):
                digest.update(block)
    return digest.hexdigest()[:32]
