"""Kinds of value that several settings share, accepted as people type them."""

import os
import re
import shlex
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, ValidationInfo, model_validator

from translation_pipeline import languages


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", coerce_numbers_to_str=True, hide_input_in_errors=True, use_attribute_docstrings=True
    )

    @model_validator(mode="before")
    @classmethod
    def _blank_means_default(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        return {key: value for key, value in values.items() if value is not None or key not in cls.model_fields}


def settings_folder(info: ValidationInfo) -> Path:
    return Path(info.context["folder"]) if info.context else Path.cwd()


def resolve(path: str | Path, info: ValidationInfo) -> Path:
    return Path(os.path.normpath(settings_folder(info) / Path(path).expanduser()))


def _location(value: str, info: ValidationInfo) -> str:
    if re.match(r"\w+://[^/]*:[^@]*@", value):
        raise ValueError("keep keys out of the address, which is logged; put them in the environment")
    return value.rstrip("/") if "://" in value else str(resolve(value, info))


def _language(value: object) -> str:
    # YAML reads Norwegian's `no` as false.
    return languages.normalise("no" if value is False else str(value))


def _listed(value: object) -> object:
    return [value] if isinstance(value, str | int) else value


def _words(value: object) -> object:
    # A line pasted from a web page, or typed with a Japanese keyboard, may have other spaces.
    return shlex.split(re.sub(r"\s", " ", value)) if isinstance(value, str) else value


def _word(value: object) -> object:
    return str(value).lower() if isinstance(value, bool) else value


def _keyword(value: object) -> object:
    return value.strip().lower().replace("_", "-") if isinstance(value, str) else value


Language = Annotated[str, BeforeValidator(_language)]
LocalPath = Annotated[Path, AfterValidator(resolve)]
Location = Annotated[str, AfterValidator(_location)]
Word = Annotated[str, BeforeValidator(_word)]
Words = Annotated[list[Word], BeforeValidator(_words)]
OneOrMore = BeforeValidator(_listed)
AnyCase = BeforeValidator(_keyword)
