"""The launchpad's typed run config, made from the settings' models. Every key is optional and overrides the file's."""

from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import dagster as dg
from pydantic import BaseModel

from translation_pipeline.settings import Settings

# The UI shows run config to everybody, and tokens live in `env`. The partitions are made before any run.
_NOT_OFFERED = {"env", "parts"}


def config_schema(model: type[BaseModel] = Settings) -> dict[str, dg.Field]:
    return {
        key: dg.Field(_config_type(field.annotation), is_required=False, description=field.description)
        for key, field in model.model_fields.items()
        if key not in _NOT_OFFERED
    }


def _config_type(annotation: Any) -> Any:
    origin, parts = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        first, *others = (part for part in parts if part is not NoneType)
        return dg.Any if others else dg.Noneable(_config_type(first))
    if origin is Annotated:
        return _config_type(parts[0])
    if origin is list:
        return dg.Array(_config_type(parts[0]))
    if origin is dict:
        return dict
    if origin is Literal or annotation is Path:
        return str
    return config_schema(annotation) if issubclass(annotation, BaseModel) else annotation
