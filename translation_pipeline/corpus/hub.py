"""A dataset on the Hugging Face Hub, as a folder. A file is downloaded when it is first read, and then kept."""

import hashlib
import json
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from translation_pipeline.corpus.folder import File, Folder
from translation_pipeline.errors import SettingsError, StorageError

PREFIX = "hf://datasets/"
LICENCE_FILE = re.compile(r"(licen[cs]e|copying|notice)([-_][\w.-]+|\.md|\.txt)?", re.I | re.ASCII)
_COMMIT = re.compile("[0-9a-f]{40}")
_ADDRESS = re.compile(
    rf"{PREFIX}(?P<name>[\w.-]+/[\w.-]+)(?:@(?P<revision>refs/(?:convert/\w+|pr/\d+)|[^/]+))?(?:/(?P<path>.*))?"
)


def open_folder(location: str) -> Folder:
    return HubFolder(location) if location.startswith("hf://") else Folder(location)


class _Entry(NamedTuple):
    address: str
    size: int
    blob: str
    sha256: str | None  # the Hub knows a large file's, so that it need not be read for its fingerprint


class HubFolder(Folder):
    def __init__(self, location: str, depth: int | None = None) -> None:
        from huggingface_hub import HfFileSystem

        if not (address := _ADDRESS.fullmatch(location)):
            raise SettingsError(
                f"Cannot open {location}: write {PREFIX}OWNER/NAME, then perhaps @REVISION and /FOLDER."
            )
        self.location, self.is_local = location, False
        self.dataset, self.revision, self.path = address["name"], address["revision"], address["path"] or ""
        self._hub = HfFileSystem(skip_instance_cache=True)  # a shared one would keep its listings for ever
        self._depth, self._is_pinned = depth, bool(_COMMIT.fullmatch(self.revision or ""))

    @property
    def top(self) -> "HubFolder":
        """The files at the dataset's root, such as its card."""
        return HubFolder(self.location.removesuffix(f"/{self.path}") if self.path else self.location, depth=1)

    def commit(self) -> str:
        from huggingface_hub import HfApi

        if self._is_pinned:
            return str(self.revision)
        with self._asking():
            return str(HfApi().dataset_info(self.dataset, revision=self.revision).sha)

    def exists(self) -> bool:
        return "" not in self._entries

    def parent(self) -> tuple[Folder, str]:
        above, _, name = self.location.rpartition("/")
        return (HubFolder(above), name) if self.path else (self, "")

    def find(self, name: str) -> File | None:
        if not (entry := self._entries.get(name)):
            return None
        return File(name, entry.size, 0, f"{entry.blob}:0", entry.sha256 and entry.sha256[:32])

    def list(self, below: str = "") -> list[File]:
        return [file for name in sorted(self._entries) if name.startswith(below) and (file := self.find(name))]

    def is_unchanged(self, file: File) -> bool:
        return True  # its stamp is its content's

    def open(self, name: str) -> pa.NativeFile:
        if not (entry := self._entries.get(name)):
            raise FileNotFoundError(name)
        kept = self._cache / re.sub(r"\W", "", entry.blob)
        if not kept.exists():
            unfinished = kept.with_name(f".{uuid.uuid4().hex}")
            try:
                with self._asking():
                    self._hub.get_file(entry.address, str(unfinished))
                if unfinished.stat().st_size != entry.size:
                    raise OSError("it changed on the Hub during the run; pin a revision")
                unfinished.rename(kept)
            finally:
                unfinished.unlink(missing_ok=True)
        return pa.OSFile(str(kept))

    @property
    def _cache(self) -> Path:
        from huggingface_hub import cached_assets_path

        return Path(cached_assets_path("translation-pipeline", self.dataset))

    @cached_property
    def _entries(self) -> dict[str, _Entry]:
        """A commit never changes, so its listing is kept, and it can be read with no network."""
        if not self._is_pinned:
            return self._listing()
        kept = f"{hashlib.sha256(f'{self.location} {self._depth}'.encode()).hexdigest()[:32]}.json"
        with suppress(OSError, ValueError, TypeError):
            return {name: _Entry(*one) for name, one in json.loads((self._cache / kept).read_bytes()).items()}
        entries = self._listing()
        if not self._depth:
            self._fetch_card_and_licence()
        Folder(str(self._cache)).write(kept, json.dumps(entries))
        return entries

    def _fetch_card_and_licence(self) -> None:
        """`export` needs them, perhaps where there is no network."""
        top = self.top
        for file in top.list():
            if file.name == "README.md" or LICENCE_FILE.fullmatch(file.name):
                top.open(file.name).close()

    def _listing(self) -> dict[str, _Entry]:
        """By the name below this location, which is empty if the location is itself a file."""
        with self._asking():
            found: Any = self._hub.find(self.location.removeprefix("hf://"), maxdepth=self._depth, detail=True)
            if not found:
                self._hub.info(self.location.removeprefix("hf://"))  # it raises the cause
            found = {path: one or self._hub.info(path) for path, one in found.items()}  # empty for a lone file in 0.30
            resolve: Any = self._hub.resolve_path
            return {
                resolve(path).path_in_repo.removeprefix(self.path).lstrip("/"): _Entry(
                    one["name"], one["size"], one["blob_id"], one["lfs"] and one["lfs"]["sha256"]
                )
                for path, one in found.items()
            }

    @contextmanager
    def _asking(self) -> Iterator[None]:
        import httpx2

        try:
            yield
        except (OSError, httpx2.HTTPError) as error:
            status = getattr(getattr(error, "response", None), "status_code", None)
            if isinstance(error, FileNotFoundError) or status in (401, 403, 404):
                raise SettingsError(
                    f"input: the Hub does not give {self.location}. Check the name and the revision. For a gated or "
                    "private dataset, accept its terms on its page, and set HF_TOKEN or use `hf auth login`."
                ) from None
            raise StorageError(f"Cannot reach {self.location}: {str(error).splitlines()[0]}") from None
