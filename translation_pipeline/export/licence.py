"""What the source says of its own licence."""

from dataclasses import dataclass, field
from typing import Any

from translation_pipeline.corpus.folder import Folder, storing
from translation_pipeline.corpus.hub import LICENCE_FILE, HubFolder
from translation_pipeline.corpus.listing import input_files
from translation_pipeline.corpus.source_card import card_fields

_KEYS = ("license", "license_name", "license_link")


@dataclass(frozen=True)
class Licence:
    fields: dict[str, Any] = field(default_factory=dict)  # as a dataset card's front matter has them
    files: dict[str, bytes] = field(default_factory=dict)

    @property
    def name(self) -> str | None:
        named = self.fields.get("license_name") or self.fields.get("license") or []
        return ", ".join(map(str, named if isinstance(named, list) else [named])) or None


def find_licence(location: str, stated: str | None) -> Licence:
    """`stated` is the user's word, which wins over the source's card."""
    source, listed = input_files(location)
    if isinstance(source, HubFolder):  # a subset's folder has neither the card nor the licence
        source = source.top
        listed = source.list()
    with storing(location):
        files = {file.name: _read(source, file.name) for file in listed if LICENCE_FILE.fullmatch(file.name)}
    if stated:
        return Licence({"license": _hub_id(stated)}, files)
    parent, name = source.parent()
    # In a copy from the Hub, the shards lie in `data` and the card beside it.
    return Licence(_card_fields(source) or (_card_fields(parent) if name == "data" else {}), files)


def _card_fields(folder: Folder) -> dict[str, Any]:
    values = card_fields(folder)
    return {key: _hub_id(values[key]) if key == "license" else values[key] for key in _KEYS if values.get(key)}


def _hub_id(name: Any) -> Any:
    """The Hub takes `apache-2.0`, and refuses `Apache 2.0`."""
    return list(map(_hub_id, name)) if isinstance(name, list) else "-".join(str(name).lower().split())


def _read(folder: Folder, name: str) -> bytes:
    with folder.open(name) as stream:
        return bytes(stream.read())
