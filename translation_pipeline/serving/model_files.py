"""A model's small files and the size of its weights, from its folder or from one commit on the Hub."""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import huggingface_hub

from translation_pipeline.serving.launchers.mounts import HF_HOME
from translation_pipeline.settings import ServerSettings, StageSettings

_HUB_SECONDS = 10
_HUB_PROGRAMS = {"vllm", "trtllm-serve", "tritonserver"}
_INDEXES = ("model.safetensors.index.json", "pytorch_model.bin.index.json")
_SINGLE_FILES = ("model.safetensors", "consolidated.safetensors", "pytorch_model.bin")


class ModelFiles:
    """No weights are downloaded. What cannot be read is None or empty."""

    def __init__(self, stage: StageSettings, revision: str | None = None, may_download: bool = True) -> None:
        """`revision` is a branch or a commit on the Hub. The server's own cache, mirror and token are used."""
        env = stage.server.env
        self._name, self._cache = stage.model, _cache_folder(stage.server)
        self._endpoint, self._token = env.get("HF_ENDPOINT"), env.get("HF_TOKEN")
        self._is_online = False
        self._may_be_fetched = not stage.weights and _downloads(stage.server)
        self.commit: str | None = None
        self.folder = stage.weights
        if stage.weights:
            return
        if may_download and self._may_be_fetched and self._size("config.json", revision):
            self._is_online = bool(self._download("config.json", revision))  # and the cache learns of the branch
        with suppress(OSError, ValueError):
            found = huggingface_hub.try_to_load_from_cache(self._name, "config.json", self._cache, revision)
            if isinstance(found, str):
                self.folder = Path(found).parent
                self.commit = self.folder.name

    def text(self, name: str) -> str | None:
        if self.folder and self._is_online and not (self.folder / name).exists():
            self._download(name, self.commit)
        with suppress(OSError, ValueError):
            return (self.folder / name).read_text("utf-8") if self.folder else None
        return None

    def values(self, name: str) -> dict[str, Any]:
        with suppress(ValueError, TypeError):
            return dict(json.loads(self.text(name) or "{}"))
        return {}

    def chat_template(self) -> str | None:
        """Empty if the tokenizer has none."""
        tokenizer = self.values("tokenizer_config.json")
        found = (
            self.text("chat_template.jinja")
            or tokenizer.get("chat_template")
            or self.values("chat_template.json").get("chat_template")
        )
        return str(found) if found else "" if tokenizer else None

    def weights_bytes(self) -> int | None:
        """Of the one copy that an engine loads. Mistral's models come with a second, called `consolidated`."""
        for index in _INDEXES:
            with suppress(LookupError, TypeError, ValueError):
                return int(self.values(index)["metadata"]["total_size"]) or None
        for files in map(self.folder.glob, ("*.safetensors", "*.bin")) if self.folder else ():
            sizes = {file.name: file.stat().st_size for file in files if file.exists()}
            if size := sum(size for name, size in sizes.items() if "consolidated" not in name) or sum(sizes.values()):
                return size
        return next(filter(None, (self._size(name, self.commit) for name in _SINGLE_FILES if self._is_online)), None)

    @property
    def must_download(self) -> bool:
        """Whether the server will fetch the weights when it starts."""
        patterns = ("*.safetensors", "*.bin")
        return self._may_be_fetched and not (self.folder and any(any(self.folder.glob(one)) for one in patterns))

    def _size(self, name: str, revision: str | None) -> int | None:
        """One try, where a download would try for a long time with no network."""
        with suppress(Exception):  # the Hub's client lets through the errors of whichever HTTP library it has
            url = huggingface_hub.hf_hub_url(self._name, name, revision=revision, endpoint=self._endpoint)
            return huggingface_hub.get_hf_file_metadata(url, self._token, timeout=_HUB_SECONDS).size
        return None

    def _download(self, name: str, revision: str | None) -> str | None:
        with suppress(Exception):
            return huggingface_hub.hf_hub_download(
                self._name, name, revision=revision, cache_dir=self._cache, token=self._token, endpoint=self._endpoint
            )
        return None


def _downloads(server: ServerSettings) -> bool:
    """Whether the server would ask a hub. A program of the user's own may mean anything by a model's name."""
    if server.env.get("HF_HUB_OFFLINE", "").lower() in ("1", "true"):
        return False
    is_known = not server.command or any(Path(word).name in _HUB_PROGRAMS for word in server.command)
    return is_known or "HF_ENDPOINT" in os.environ | server.env


def _cache_folder(server: ServerSettings) -> Path | None:
    """On this machine, where it is not the usual one."""
    env = server.env
    home = env.get("HF_HOME") or (HF_HOME if server.image else None)
    if not (seen := env.get("HF_HUB_CACHE") or (home and f"{home}/hub")):
        return None
    for host, inside, *_ in (mount.split(":") for mount in server.mounts):
        if Path(seen).is_relative_to(inside):
            return Path(host, Path(seen).relative_to(inside))
    return None if server.image else server.folder / seen
