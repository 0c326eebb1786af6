"""Reads the settings file, and says in one message all that is wrong with it."""

import difflib
import os
from collections.abc import Hashable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from translation_pipeline.errors import SettingsError
from translation_pipeline.settings.pipeline import Settings

T = TypeVar("T")
SettingsSource = str | os.PathLike[str] | Mapping[str, Any]


def settings_path() -> Path:
    return Path(os.environ.get("TRANSLATION_CONFIG") or "translation.yaml")


def load_settings(
    path: SettingsSource | None = None,
    overrides: Mapping[str, Any] | None = None,
    defaults: Mapping[str, Any] | None = None,
) -> Settings:
    """The settings in `path` (default: `$TRANSLATION_CONFIG`, else translation.yaml), with `overrides` on top.

    A mapping serves in place of a file. Its paths are relative to the working folder.
    """
    if not isinstance(path, str | os.PathLike | Mapping | None):
        raise SettingsError(f"The settings must be a path or a mapping, not {type(path).__name__}.")
    file = None if isinstance(path, Mapping) else Path(path or settings_path()).expanduser().absolute()
    values = _merge(defaults or {}, _read(file) if file else _plain(path))
    merged = _merge(values, overrides or {})
    try:
        return Settings.model_validate(merged, context={"folder": file.parent if file else Path.cwd()})
    except ValidationError as error:
        if file and not defaults:
            raise SettingsError(_blamed(error, file, values)) from None
        problems = "".join(f"\n  {_describe(problem)}" for problem in error.errors())
        raise SettingsError(f"Bad settings{f' in {file}' if file else ''}:{problems}") from None


def _plain(value: Any) -> Any:
    """As a file would give it."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _read(file: Path) -> dict[str, Any]:
    try:
        with file.open("rb") as stream:
            values = yaml.load(stream, _NoRepeatedKeys)
    except OSError as error:
        raise SettingsError(
            f"Cannot read the settings in {file}: {error.strerror}. "
            "Set TRANSLATION_CONFIG, or write them with `translation-pipeline init`."
        ) from None
    except yaml.YAMLError as error:
        raise SettingsError(f"{file} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(values, dict):
        raise SettingsError(f"{file} must hold keys and values, such as `input: corpus`.")
    if values.get("redo"):
        raise SettingsError(f"redo: in {file} it would apply to every run. Use `run --redo`, or the launchpad.")
    return values


def choose(table: Mapping[str, T], name: str, key: str) -> T:
    """The entry of `table` that the setting `key` names."""
    if name not in table:
        raise SettingsError(f"{key}: {name!r} is unknown{suggestion(name, table)}. Choose from {', '.join(table)}.")
    return table[name]


def suggestion(typed: str, known: Iterable[str]) -> str:
    by_lower_case = {name.lower(): name for name in known}
    nearest = [by_lower_case[name] for name in difflib.get_close_matches(typed.lower(), by_lower_case, n=1)]
    return f" (did you mean {nearest[0]!r}?)" if nearest else ""


def sections(model: type[BaseModel]) -> dict[str, type[BaseModel]]:
    """The keys of `model` that hold further keys."""
    return {
        key: kind
        for key, field in model.model_fields.items()
        for kind in (field.annotation, *get_args(field.annotation))
        if isinstance(kind, type) and issubclass(kind, BaseModel)
    }


class _NoRepeatedKeys(yaml.SafeLoader):
    """YAML lets the last of two equal keys win in silence."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"the key {key.value!r} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


def _merge(values: Mapping[str, Any], overrides: Mapping[str, Any]) -> dict[str, Any]:
    merged = dict(values)
    for key, value in overrides.items():
        below = merged.get(key)
        merged[key] = _merge(below, value) if isinstance(below, Mapping) and isinstance(value, Mapping) else value
    return merged


def _blamed(error: ValidationError, file: Path, values: Mapping[str, Any]) -> str:
    """What the file does not get wrong by itself is the overrides' doing."""
    own = []
    try:
        Settings.model_validate(values, context={"folder": file.parent})
    except ValidationError as alone:
        own = [(problem["loc"], problem["msg"]) for problem in alone.errors()]
    places = {True: f"Bad settings in {file}:", False: f"Bad values in the launchpad, which overrides {file.name}:"}
    for problem in error.errors():
        places[(problem["loc"], problem["msg"]) in own] += f"\n  {_describe(problem)}"
    return "\n".join(place for place in places.values() if "\n  " in place)


def _describe(problem: ErrorDetails) -> str:
    path = [str(part) for part in problem["loc"]]
    if problem["type"] == "extra_forbidden":
        cause = f"unknown key{_nearest_key(path)}"
    elif problem["type"] == "missing":
        cause = "this key is required"
    elif problem["type"] == "model_type":
        cause = "must hold keys and values"
    else:
        cause = problem["msg"].removeprefix("Value error, ")
    return f"{'.'.join(path)}: {cause}" if path else cause


def _nearest_key(path: list[str]) -> str:
    """A misspelt key's right spelling, or a misplaced key's right place."""
    *parents, key = path
    model: type[BaseModel] = Settings
    for parent in parents:
        model = sections(model).get(parent, model)
    homes = [".".join(home) for home in _homes(Settings, key)]
    homes.sort(key=lambda home: not home.startswith(path[0]))
    return f" (it belongs at {homes[0]})" if homes else suggestion(key, model.model_fields)


def _homes(model: type[BaseModel], key: str) -> list[list[str]]:
    below = [[name, *home] for name, section in sections(model).items() for home in _homes(section, key)]
    return ([[key]] if key in model.model_fields else []) + below
