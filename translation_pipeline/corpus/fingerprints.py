"""Fingerprints of content, remembered for as long as a file stays untouched."""

import hashlib
import io
import json
import zlib
from array import array
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import pyarrow as pa

from translation_pipeline.corpus.folder import File, Folder
from translation_pipeline.errors import StorageError

REPLACED = "it was replaced during the run; the next run takes it"
_CACHE = "fingerprints.json"
_BLOCK, _BLOCKS_KEPT = 256 << 10, 8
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
        key = _key(folder, file)
        known = file.fingerprint or self._used.get(key) or self._known.get(key)
        fingerprint = known or _digest(folder, file, sampled)
        if known or folder.is_unchanged(file):
            self._used[key] = fingerprint
        return fingerprint

    def assume(self, folder: Folder, file: File, fingerprint: str) -> None:
        """Unless it is known. Only for a reader, which saves none."""
        self._known.setdefault(_key(folder, file), fingerprint)

    def forget(self, folder: Folder, file: File) -> None:
        """For a file whose content turned out to differ, whatever its stamp says."""
        self._used.pop(_key(folder, file), None)
        self.save()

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
            self._known = dict(self._used)


class Checksums:
    """Those of each block of a file, taken in the same pass as its fingerprint."""

    def __init__(self, stream: pa.NativeFile) -> None:
        digest = hashlib.sha256()
        self.blocks, self.size = array("L"), 0
        while block := stream.read(_BLOCK):
            digest.update(block)
            self.blocks.append(zlib.crc32(block))
            self.size += len(block)
        self.fingerprint = digest.hexdigest()[:32]


class VerifiedFile(io.RawIOBase):
    """Gives the bytes that were fingerprinted, or raises. Dates cannot tell that, and Parquet is not read in order."""

    def __init__(self, stream: pa.NativeFile, checksums: Checksums) -> None:
        self._stream, self._checksums, self._position = stream, checksums, 0
        self._block = lru_cache(_BLOCKS_KEPT)(self._read_block)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = (0, self._position, self._checksums.size)[whence] + offset
        return self._position

    def read(self, size: int | None = -1) -> bytes:
        end = self._checksums.size if size is None or size < 0 else min(self._position + size, self._checksums.size)
        parts = []
        while self._position < end:
            number, start = divmod(self._position, _BLOCK)
            parts.append(self._block(number)[start : start + end - self._position])
            self._position += len(parts[-1])
        return b"".join(parts)

    def close(self) -> None:
        self._block.cache_clear()
        self._stream.close()
        super().close()

    def _read_block(self, number: int) -> bytes:
        start = number * _BLOCK
        size = min(_BLOCK, self._checksums.size - start)
        block: bytes = self._stream.read_at(size, start) if start + size <= self._stream.size() else b""
        if len(block) < size or zlib.crc32(block) != self._checksums.blocks[number]:
            raise OSError(REPLACED)
        return block


def _key(folder: Folder, file: File) -> str:
    return f"{folder.location}/{file.name}:{file.stamp}"


def _is_part_of_model(file: File) -> bool:
    return "/." not in f"/{file.name}" and not file.name.lower().endswith(_NOT_THE_MODEL)


def _digest(folder: Folder, file: File, sampled: bool) -> str:
    with folder.open(file.name) as stream:
        if not sampled:
            return Checksums(stream).fingerprint
        digest = hashlib.sha256(str(file.size).encode())
        for sample in range(_SAMPLES + 1):
            digest.update(stream.read_at(_SAMPLE_BYTES, (file.size - _SAMPLE_BYTES) * sample // _SAMPLES))
    return digest.hexdigest()[:32]
