"""A dataset on the Hugging Face Hub, as a folder. A file is downloaded when it is first read, and then kept."""

import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import Any

import pyarrow as pa
import yaml

from translation_pipeline.corpus.folder import File, Folder
from translation_pipeline.errors import SettingsError, StorageError

PREFIX = "hf://datasets/"
_FRONT_MATTER = re.compile(r"---\s*\n(.*?)\n---\s*$", re.S | re.M)
_ADDRESS = re.compile(
    rf"{PREFIX}(?P<name>[\w.-]+/[\w.-]+)(?:@(?P<revision>refs/(?:convert/\w+|pr/\d+)|[^/]+))?(?:/(?P<path>.*))?"
)


def open_folder(location: str) -> Folder:
    return HubFolder(location) if location.startswith("hf://") else Folder(location)


def card_fields(folder: Folder) -> dict[str, Any]:
    """The front matter of a dataset's README, if it has any."""
    with suppress(OSError, UnicodeError, yaml.YAMLError), folder.open("README.md") as stream:
        front = _FRONT_MATTER.match(stream.read().decode("utf-8-sig"))
        if front and isinstance(values := yaml.safe_load(front[1]), dict):
            return values
    return {}


class HubFolder(Folder):
    def __init__(self, location: str) -> None:
        from huggingface_hub import HfFileSystem

        if not (address := _ADDRESS.fullmatch(location)):
            raise SettingsError(
                f"Cannot open {location}: write {PREFIX}OWNER/NAME, then perhaps @REVISION and /FOLDER."
            )
        self.location, self.is_local = location, False
        self.dataset, self.revision, self.path = address["name"], address["revision"], address["path"] or ""
        self._hub = HfFileSystem(skip_instance_cache=True)  # a shared one would keep its listings for ever

    @property
    def root(self) -> "HubFolder":
        return HubFolder(self.location.removesuffix(f"/{self.path}") if self.path else self.location)

    def commit(self) -> str:
        from huggingface_hub import HfApi

        with self._asking():
            return str(HfApi().dataset_info(self.dataset, revision=self.revision).sha)

    def subsets(self) -> dict[str, list[str]]:
        """The globs of each one's files, as the dataset's card lists them."""
        found = {}
        with suppress(LookupError, TypeError):
            for config in card_fields(self)["configs"]:
                files = config.get("data_files") or f"{config['data_dir']}/**"
                paths = (one["path"] if isinstance(one, dict) else one for one in _listed(files))
                found[str(config["config_name"])] = [str(path) for own in paths for path in _listed(own)]
        return found

    def exists(self) -> bool:
        return "" not in self._entries

    def parent(self) -> tuple[Folder, str]:
        above, _, name = self.location.rpartition("/")
        return (HubFolder(above), name) if self.path else (self, "")

    def find(self, name: str) -> File | None:
        if not (entry := self._entries.get(name)):
            return None
        # The Hub knows a large file's SHA-256, so that it need not be read for its fingerprint.
        return File(name, entry["size"], 0, f"{entry['blob_id']}:0", entry["lfs"] and entry["lfs"]["sha256"][:32])

    def list(self, below: str = "") -> list[File]:
        return [file for name in sorted(self._entries) if name.startswith(below) and (file := self.find(name))]

    def is_unchanged(self, file: File) -> bool:
        return True  # its stamp is its content's

    def open(self, name: str) -> pa.NativeFile:
        from huggingface_hub import cached_assets_path

        if not (entry := self._entries.get(name)):
            raise FileNotFoundError(name)
        kept = cached_assets_path("translation-pipeline", self.dataset) / re.sub(r"\W", "", entry["blob_id"])
        if not kept.exists():
            unfinished = kept.with_name(f".{uuid.uuid4().hex}")
            try:
                with self._asking():
                    self._hub.get_file(entry["name"], str(unfinished))
                if unfinished.stat().st_size != entry["size"]:
                    raise OSError("it changed on the Hub during the run; pin a revision")
                unfinished.rename(kept)
            finally:
                unfinished.unlink(missing_ok=True)
        return pa.OSFile(str(kept))

    @cached_property
    def _entries(self) -> dict[str, Any]:
        """By the name below this location, which is empty if the location is itself a file."""
        with self._asking():
            found: Any = self._hub.find(self.location.removeprefix("hf://"), detail=True)
            if not found:
                self._hub.info(self.location.removeprefix("hf://"))  # it raises the cause
            resolve: Any = self._hub.resolve_path
            return {resolve(path).path_in_repo.removeprefix(self.path).lstrip("/"): one for path, one in found.items()}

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


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]
