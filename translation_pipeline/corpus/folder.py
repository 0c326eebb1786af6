"""A folder of files, on a disk or in object storage."""

import os
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from pyarrow import fs

from translation_pipeline.errors import SettingsError, StorageError

_UNFINISHED = "_unfinished"
_COARSE_SECONDS = 2


@dataclass(frozen=True, slots=True)
class File:
    name: str  # relative to its folder
    size: int
    modified: float
    stamp: str  # differs whenever the content may differ
    fingerprint: str | None = None  # where the store knows it


class Folder:
    def __init__(self, location: str, writer: object = None) -> None:
        """Where several runs write at once, `writer` tells their unfinished files apart."""
        self.location = location
        self._unfinished = f"{_UNFINISHED}-{writer}." if writer else f"{_UNFINISHED}-"
        self._root: str
        try:
            self._files, self._root = (
                fs.FileSystem.from_uri(location) if "://" in location else (fs.LocalFileSystem(), location)
            )
        except (OSError, ValueError) as error:
            raise SettingsError(f"Cannot open {location}: {error}") from None
        self.is_local = isinstance(self._files, fs.LocalFileSystem)

    def exists(self) -> bool:
        with storing(self.location):
            return bool(self._files.get_file_info(self._root).type == fs.FileType.Directory)

    def parent(self) -> tuple["Folder", str]:
        """The folder that this location is in, and its name there."""
        address, mark, query = self.location.partition("?") if "://" in self.location else (self.location, "", "")
        return Folder((address.rpartition("/")[0] or "/") + mark + query), self._root.rpartition("/")[2]

    def find(self, name: str) -> File | None:
        """As `list` would give it."""
        with storing(f"{self.location}/{name}"), suppress(FileNotFoundError, NotADirectoryError):
            if self.is_local:
                return _local_file(name, Path(self._path(name)).stat())
            if (info := self._files.get_file_info(self._path(name))).is_file:
                return _bucket_file(name, info)
        return None

    def list(self, below: str = "") -> list[File]:
        """On a disk, hidden folders are not entered."""
        with storing(self.location):
            found = self._on_disk(self._path(below), set()) if self.is_local else self._in_bucket(below)
            return sorted(found, key=lambda file: file.name)

    def open(self, name: str) -> pa.NativeFile:
        path = self._path(name)
        if self.is_local and os.path.lexists(path) and not Path(path).is_file():  # opening a FIFO waits for ever
            raise OSError("it is not a regular file" if Path(path).exists() else "it is a broken link")
        return self._files.open_input_file(path)

    def is_unchanged(self, file: File) -> bool:
        """Whether its stamp still holds, and is old enough that any further change would give another."""
        changed = int(file.stamp.rpartition(":")[2]) / 1e9  # on a disk, which may date by the second too
        is_fresh = changed.is_integer() and abs(time.time() - changed) < _COARSE_SECONDS
        return not is_fresh and self.find(file.name) == file

    @contextmanager
    def create(self, name: str) -> Iterator[pa.NativeFile]:
        """A file that appears under `name` only once it is whole."""
        unfinished, final = self._path(f"{self._unfinished}{uuid.uuid4().hex}"), self._path(name)
        try:
            with storing(f"{self.location}/{name}"):
                self._make_parent(unfinished)
                with self._files.open_output_stream(unfinished, compression=None) as stream:
                    yield stream
                if self.is_local:
                    with Path(unfinished).open("rb") as written:
                        os.fsync(written)
                self._make_parent(final)
                self._files.move(unfinished, final)
        except BaseException:
            with suppress(OSError):
                self._files.delete_file(unfinished)
            raise

    def write(self, name: str, content: str) -> None:
        with self.create(name) as stream:
            stream.write(content.encode())

    def delete(self, name: str) -> None:
        with storing(f"{self.location}/{name}"):
            self._files.delete_file(self._path(name))

    def remove_unfinished(self) -> None:
        """Deletes what a killed run was writing. Only the holder of this writer's lock may call it."""
        with storing(self.location):
            for info in self._files.get_file_info(fs.FileSelector(self._root, allow_not_found=True)):
                if info.base_name.startswith(self._unfinished):
                    self._files.delete_file(info.path)

    def _path(self, name: str) -> str:
        return f"{self._root}/{name}".rstrip("/")

    def _make_parent(self, path: str) -> None:
        if self.is_local:
            Path(path).parent.mkdir(parents=True, exist_ok=True)

    def _on_disk(self, folder: str, above: set[Path]) -> Iterator[File]:
        """pyarrow's listing drops a broken link in silence, and fails on a name that is not UTF-8."""
        real = Path(folder).resolve()
        for entry in os.scandir(folder) if real.is_dir() and real not in above else ():
            if entry.is_dir():
                yield from (
                    () if entry.name.startswith((".", "lost+found")) else self._on_disk(entry.path, above | {real})
                )
                continue
            with suppress(FileNotFoundError):  # it has just been renamed
                stat = entry.stat(follow_symlinks=entry.is_file())
                name = os.fsencode(entry.path[len(self._root) :].lstrip("/")).decode(errors="backslashreplace")
                yield _local_file(name, stat)

    def _in_bucket(self, below: str) -> Iterator[File]:
        for info in self._files.get_file_info(fs.FileSelector(self._path(below), recursive=True, allow_not_found=True)):
            if info.is_file:
                yield _bucket_file(info.path[len(self._root) :].lstrip("/"), info)


def _local_file(name: str, stat: os.stat_result) -> File:
    """No tool can set ctime back, as one can mtime."""
    return File(name, stat.st_size, stat.st_mtime, f"{stat.st_size}:{stat.st_mtime_ns}:{stat.st_ctime_ns}")


def _bucket_file(name: str, info: fs.FileInfo) -> File:
    """A bucket dates by the second, within which the content may change again."""
    is_fresh = abs(time.time() - info.mtime_ns / 1e9) < _COARSE_SECONDS
    return File(
        name, info.size, info.mtime_ns / 1e9, f"{info.size}:{info.mtime_ns}:{time.time_ns() if is_fresh else 0}"
    )


@contextmanager
def storing(place: object) -> Iterator[None]:
    """Turns a failure of the disk into an error that names the place."""
    try:
        yield
    except OSError as error:
        raise StorageError(f"Cannot use {place}: {cause(error)}. What was stored before is kept.") from None


def cause(error: Exception) -> str:
    number = error.errno if isinstance(error, OSError) else None
    return os.strerror(number) if number else str(error).strip().rstrip(".")
