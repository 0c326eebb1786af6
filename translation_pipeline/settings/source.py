"""The sections on the input: how it is read, what is left as it is, and where an existing translation is."""

import codecs
import hashlib
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator, model_validator

from translation_pipeline.settings.values import Location, OneOrMore, Section, Word, resolve


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from None
    return text


def _not_yes_or_no(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a number")
    return value


Pattern = Annotated[str, Field(min_length=1), AfterValidator(_pattern)]
Number = Annotated[float, Field(allow_inf_nan=False), BeforeValidator(_not_yes_or_no)]
Length = Annotated[int, Field(ge=0), BeforeValidator(_not_yes_or_no)]


@dataclass(frozen=True)
class Function:
    """One of the user's. Its file is read with the settings, so that a footer names the very code that ran."""

    file: Path
    name: str
    code: bytes = field(repr=False)

    @classmethod
    def read(cls, key: str, named: str, info: ValidationInfo) -> Self:
        file, _, name = named.rpartition(":")
        if not (file and name.isidentifier()):
            raise ValueError(f"{key}: name a file and a function in it, such as checks.py:verify")
        try:
            return cls(path := resolve(file, info), name, path.read_bytes())
        except OSError as error:
            raise ValueError(f"{key}: {error.filename} cannot be read: {error.strerror}") from None

    def __str__(self) -> str:
        return f"{self.file.name}:{self.name} ({hashlib.sha256(self.code).hexdigest()[:12]})"


class CsvSettings(Section):
    column_names: Annotated[list[str], OneOrMore] | None = Field(None, min_length=1)
    """The columns of files that have no header."""
    delimiter: str | None = None
    """One character, or `tab`. Default: the header's comma, semicolon or tab."""
    encoding: str = "utf-8"
    """Such as `cp932`, which Excel writes on Japanese Windows."""
    quoted: bool = True
    """`false` reads quotation marks as text."""

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, delimiter: str) -> str:
        delimiter = "\t" if delimiter.lower() in ("tab", r"\t") else delimiter
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise ValueError("must be one character other than a quotation mark, or tab")
        return delimiter

    @field_validator("encoding")
    @classmethod
    def _known(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except LookupError:
            raise ValueError(f"{encoding!r} is not a known encoding, such as utf-8 or cp932") from None
        return codecs.lookup(encoding).name


class JsonSettings(Section):
    field: str | None = Field(None, min_length=1)
    """The dotted path to the rows, if an object wraps them."""


class ExistingSettings(Section):
    columns: dict[str, str] = Field(default_factory=dict)
    """Maps source columns to translated ones. Default with `input`: the same names."""
    input: Location | None = Field(None, min_length=1)
    """The folder or file of the translations. Default: the source's rows."""
    key: str | None = Field(None, min_length=1)
    """The column or dotted path that joins the rows. Default: their order."""

    @model_validator(mode="after")
    def _one_place(self) -> Self:
        if self.input is None:
            if self.key:
                raise ValueError("key joins other files; name them in input")
            if not self.columns:
                raise ValueError("give columns, such as {question: question_ja}, or input")
            if same := [column for column, holder in self.columns.items() if column == holder]:
                raise ValueError(f"columns names {same[0]} as its own translation")
        return self


class KeepSettings(Section):
    roles: Annotated[list[str], OneOrMore] = Field(default_factory=list)
    """Roles whose messages are not translated."""
    fields: Annotated[list[str], OneOrMore] = Field(default_factory=list)
    """Names or dotted paths of fields that are not translated."""
    patterns: Annotated[list[Pattern], OneOrMore] = Field(default_factory=list)
    """Regular expressions whose matches never reach the model."""
    reasoning: bool = False
    """Leaves `<think>` blocks and reasoning fields in the source language."""


class SampleSettings(Section):
    share: Number = Field(gt=0, le=1)
    """The share of rows to translate. A larger share includes a smaller one."""
    seed: int = 0
    """Chooses the sample."""


class SkipRule(Section):
    column: str
    """A column, or a dotted path."""
    matches: Pattern | None = None
    """A regular expression to search for."""
    equals: list[Word] | None = None
    """A value, or several."""
    below: Number | None = None
    """Skips smaller numbers."""
    above: Number | None = None
    """Skips larger numbers."""
    longer_than: Length | None = None
    """Skips texts with more characters. A chat or list counts as one text."""
    shorter_than: Length | None = None
    """Skips texts with fewer characters."""

    @field_validator("equals", mode="before")
    @classmethod
    def _listed(cls, value: object) -> object:
        return [one if isinstance(one, bool) else str(one) for one in (value if isinstance(value, list) else [value])]

    @model_validator(mode="after")
    def _one_test(self) -> Self:
        if len(self.model_dump(exclude={"column"}, exclude_none=True)) != 1:
            raise ValueError("give either matches or equals, or one of below, above, longer_than and shorter_than")
        return self
