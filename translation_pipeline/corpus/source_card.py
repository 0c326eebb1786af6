"""The source's dataset card: its front matter, and which files it gives to each config and split."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from wcmatch import glob

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.hub import HubFolder
from translation_pipeline.errors import SettingsError

_FRONT_MATTER = re.compile(r"---\s*\n(.*?)\n---\s*$", re.S | re.M)
_SPLIT_NAME = re.compile(r"\w+(\.\w+)*")  # what `datasets` takes


@dataclass(frozen=True)
class Config:
    """The part of a config that is among the given files. Names are relative to the input."""

    name: str
    is_default: bool
    splits: dict[str | None, list[str]]  # under None, the card leaves the splits to the files' names
    globs: list[str]

    @property
    def files(self) -> list[str]:
        return list(dict.fromkeys(name for names in self.splits.values() for name in names))


def card_fields(folder: Folder) -> dict[str, Any]:
    """The front matter of a folder's README, if it has any."""
    front = None
    with suppress(OSError), folder.open("README.md") as stream:
        front = _FRONT_MATTER.match(stream.read().decode("utf-8-sig", "replace"))
    try:
        values = front and yaml.safe_load(front[1])
    except yaml.YAMLError as error:
        if front and re.search("^configs:", front[1], re.M):
            raise _unreadable(folder, " ".join(str(error).split())) from None
        return {}
    return values if isinstance(values, dict) else {}


def card_configs(folder: Folder, names: Iterable[str]) -> list[Config]:
    """Those that have any of these files, with the default first. The input may be a folder within the dataset."""
    names = list(names)
    for holder, below in _places(folder):
        if listed := card_fields(holder).get("configs"):
            try:
                configs = [_config(one, len(listed) == 1, below, names) for one in listed]
            except (LookupError, TypeError, AttributeError):
                raise _unreadable(holder, "give each a config_name, and its data_files as split and path") from None
            except ValueError as error:
                raise _unreadable(holder, str(error)) from None
            return sorted((one for one in configs if one.splits), key=lambda one: not one.is_default)
    return []


def _places(folder: Folder) -> Iterator[tuple[Folder, str]]:
    """Where the card may be, and the way from there to the input."""
    if isinstance(folder, HubFolder):
        yield folder.top, folder.path
        return
    yield folder, ""
    if folder.is_local and "://" not in folder.location:
        own = Path(folder.location)
        yield from ((Folder(str(above)), str(own.relative_to(above))) for above in own.parents)
    else:
        yield folder.parent()


def _config(config: dict[str, Any], is_alone: bool, below: str, names: list[str]) -> Config:
    name, given = str(config["config_name"]), config.get("data_files")
    paths: dict[str | None, list[str]] = {} if given else {None: ["**"]}
    for one in _listed(given or []):
        split, own = (str(one["split"]), one["path"]) if isinstance(one, dict) else ("train", one)
        if not _SPLIT_NAME.fullmatch(split):
            raise ValueError(f"{split!r} cannot be a split's name")
        paths.setdefault(split, []).extend(_listed(own))
    base, prefix = str(config.get("data_dir") or ""), f"{below}/" * bool(below)
    splits, globs = {}, list[str]()
    for key, own in paths.items():
        patterns = [posixpath.normpath(posixpath.join(base, path)) for path in own]
        matches = glob.compile(patterns, flags=glob.GLOBSTAR).match
        if files := [one for one in names if matches(prefix + one)]:
            splits[key] = files
            are_below = all(one.startswith(prefix) for one in patterns)
            globs += [one.removeprefix(prefix) for one in patterns] if are_below else map(glob.escape, files)
    return Config(name, is_alone or name == "default" or bool(config.get("default")), splits, globs)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _unreadable(folder: Folder, why: str) -> SettingsError:
    return SettingsError(f"The configs in {folder.location}/README.md cannot be read, so no split is known: {why}.")
