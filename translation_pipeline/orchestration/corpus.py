"""The corpora of a deployment: one for each settings file."""

import os
import re
from dataclasses import dataclass
from pathlib import Path

import dagster as dg

from translation_pipeline.errors import SettingsError
from translation_pipeline.settings import Settings, load_settings, settings_path


@dataclass(frozen=True)
class Corpus:
    path: Path
    prefix: str | None = None  # only where there are several

    def settings(self) -> Settings | None:
        """None if the file is wrong. The assets still load, and a run says what is wrong."""
        try:
            return load_settings(self.path)
        except SettingsError:
            return None

    def key(self, asset: str) -> dg.AssetKey:
        return dg.AssetKey([self.prefix, asset] if self.prefix else asset)

    def name(self, thing: str) -> str:
        """Of its resource, job or sensor."""
        return f"{self.prefix}_{thing}" if self.prefix else thing


def corpora() -> list[Corpus]:
    """`$TRANSLATION_CONFIG` may list several files, as `$PATH` lists folders."""
    paths = [Path(path).expanduser().absolute() for path in str(settings_path()).split(os.pathsep) if path]
    if len(paths) == 1:
        return [Corpus(paths[0])]
    found = [Corpus(path, _prefix(path)) for path in paths]
    if len({corpus.prefix for corpus in found}) < len(found):
        raise SettingsError("The files in TRANSLATION_CONFIG name their assets, so their names must differ in ASCII.")
    return found


def _prefix(path: Path) -> str:
    name = Path(os.path.normpath(path)).parent.name if path.stem == "translation" else path.stem
    # A resource's key must be a Python identifier.
    return re.sub(r"^(?=\d)", "corpus_", re.sub(r"\W", "_", name, flags=re.ASCII))
