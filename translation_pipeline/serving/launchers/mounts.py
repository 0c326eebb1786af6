"""What a container sees of the host's files."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

import huggingface_hub.constants

from translation_pipeline.errors import SettingsError
from translation_pipeline.serving.launch_spec import Placement
from translation_pipeline.settings import StageSettings

HF_HOME = "/hf"
_HUB = f"{HF_HOME}/hub"


class Mounts:
    """The user's mounts, and a read-only one for each of the stage's paths that they do not cover."""

    def __init__(self, name: str, stage: StageSettings) -> None:
        self._name = name
        self._given = stage.server.mounts
        self.specs = list(stage.server.mounts)
        self._model = self._inside(stage.weights, _HUB) if stage.weights else stage.model
        self._lora = self._inside(stage.lora, "/lora") if stage.lora else None
        self._chat_template = self._inside(stage.chat_template, "/templates") if stage.chat_template else None
        self.cache_folders: list[Path] = []
        if not stage.weights and not any(spec.split(":")[1] in (HF_HOME, _HUB) for spec in self.specs):
            self.cache_folders.append(hub_cache := Path(huggingface_hub.constants.HF_HUB_CACHE))
            self.specs.append(f"{hub_cache}:{_HUB}")

    def check(self) -> None:
        for mount in self._given:
            if not Path(host := mount.partition(":")[0]).exists():
                raise SettingsError(f"{self._name}.server.mounts: {host} does not exist.")

    def seen(self, placement: Placement) -> Placement:
        return replace(placement, model=self._model, lora=self._lora, chat_template=self._chat_template)

    def _inside(self, path: Path, parent: str) -> str:
        for spec in self.specs:
            host, inside = spec.split(":")[:2]
            if path.is_relative_to(host):
                return str(PurePosixPath(inside, path.relative_to(host)))
        real = path.resolve()
        # Links, as in the hub's cache, lead somewhere only if all that they pass through keeps its host path.
        if linked := set(_linked_below(real, set())):
            needed = [one for one in sorted({real, *linked}) if {real, *linked}.isdisjoint(one.parents)]
            self.specs += [f"{folder}:{folder}:ro" for folder in needed]
            return str(real)
        self.specs.append(f"{real}:{parent}/{path.name}:ro")
        return f"{parent}/{path.name}"


def _linked_below(folder: Path, above: set[Path]) -> Iterator[Path]:
    for entry in folder.glob("*") if folder not in above else ():
        yield from _linked_folders(entry)
        if entry.is_dir():
            yield from _linked_below(entry.resolve(), above | {folder})


def _linked_folders(file: Path) -> Iterator[Path]:
    while file.is_symlink() and file.exists():
        file = Path(os.path.normpath(file.parent / file.readlink()))
        yield file if file.is_dir() and not file.is_symlink() else file.parent
