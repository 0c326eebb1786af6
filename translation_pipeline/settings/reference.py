"""Every key with its meaning and default, for the `settings` command and the manual."""

from collections.abc import Iterator

from pydantic import BaseModel
from pydantic_core import to_json

from translation_pipeline.settings.file import sections
from translation_pipeline.settings.pipeline import Settings


def described(model: type[BaseModel] = Settings, prefix: str = "") -> Iterator[tuple[str, str]]:
    """`refine` is left out, since it has the keys of `draft`."""
    below = sections(model)
    for key, field in model.model_fields.items():
        if field.description:
            has_default = isinstance(field.default, str | int | float | list) and "Default" not in field.description
            default = f" Default: {to_json(field.default).decode()}." if has_default else ""
            yield prefix + key, field.description + (" Required." if field.is_required() else default)
        if key in below and key != "refine":
            yield from described(below[key], f"{prefix}{key}.")
