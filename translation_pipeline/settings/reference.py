"""Every key with its meaning and default, for the `settings` command and the manual."""

from collections.abc import Iterator

from pydantic import BaseModel
from pydantic_core import to_json

from translation_pipeline.settings.file import sections
from translation_pipeline.settings.pipeline import Settings
from translation_pipeline.settings.stage import StageSettings


def described(model: type[BaseModel] = Settings, prefix: str = "") -> Iterator[tuple[str, str]]:
    """What another stage shares with `draft` is described only there."""
    below = sections(model)
    for key, field in model.model_fields.items():
        shared = StageSettings.model_fields.get(key) if prefix in ("refine.", "judge.") else None
        if shared and shared.description == field.description:
            continue
        if field.description:
            has_default = isinstance(field.default, str | int | float | list) and "Default" not in field.description
            default = f" Default: {to_json(field.default).decode()}." if has_default else ""
            yield prefix + key, field.description + (" Required." if field.is_required() else default)
        if key in below and prefix != "score.":
            yield from described(below[key], f"{prefix}{key}.")
