"""What the user chose about a shard's translations. While it holds, they stand."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from translation_pipeline.units import shortened

Values = dict[str, Any]  # by the settings' key; one that has its default is left out

_FINGERPRINTS = {"model": "fingerprint", "lora": "lora_fingerprint"}  # a folder is known by its content, not its name


class Recipe(BaseModel):
    source_lang: str = ""
    target_lang: str = ""
    stages: dict[str, Values] = {}  # by the settings' section

    @property
    def languages(self) -> Values:
        return self.model_dump(include={"source_lang", "target_lang"})


def stage_changes(section: str, before: Values | None, now: Values | None) -> list[str]:
    if before is None or now is None:
        return [f"{section} was {'added' if before is None else 'removed'}"] * (before != now)
    before, now, found = dict(before), dict(now), []
    for key, fingerprint in _FINGERPRINTS.items():
        old, new = before.pop(fingerprint, None), now.pop(fingerprint, None)
        if old and old == new:
            before[key] = now[key]
        elif old != new and before.get(key) == now.get(key):
            found.append(f"{section}.{key} has other weights")
    return [*found, *changes(before, now, f"{section}.")]


def changes(before: Mapping[str, Any], now: Mapping[str, Any], prefix: str = "") -> Iterator[str]:
    """A phrase for each value that differs."""
    for key in {**before, **now}:
        old, new = before.get(key), now.get(key)
        if old != new and all(isinstance(value, dict | None) for value in (old, new)) and (old or new):
            yield from changes(old or {}, new or {}, f"{prefix}{key}.")
        elif old != new:
            yield f"{prefix}{key} changed from {_shown(old)} to {_shown(new)}"


def _shown(value: object) -> str:
    return "its default" if value is None else shortened(json.dumps(value, ensure_ascii=False), 60)
