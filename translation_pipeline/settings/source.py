"""The sections on the input: how it is read, what is left as it is, and where an existing translation is."""

import codecs
import re
from typing import Annotated, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from translation_pipeline.settings.values import Location, OneOrMore, Section, Word


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"{text!r} is not a regular expression: {error}") from None
    return text


Pattern = Annotated[str, Field(min_length=1), AfterValidator(_pattern)]


class CsvSettings(Section):
    column_names: Annotated[list[str], OneOrMore] | None = Field(None, min_length=1)
    """The columns of CSV and TSV files that have no header."""
    delimiter: str | None = None
    """One character, or `tab`. Default: the comma, semicolon or tab that the header uses."""
    encoding: str = "utf-8"
    """Such as `cp932`, which Excel writes on Japanese Windows."""
    quoted: bool = True
    """`false` takes quotation marks as text, for files that have one row on each line."""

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
    """The key, or dotted path, of the array of rows in `.json` files that wrap it in an object."""


class ExistingSettings(Section):
    columns: dict[str, str] = Field(default_factory=dict)
    """For each source column, the column that holds its translation. With `input`, the default is its own name."""
    input: Location | None = Field(None, min_length=1)
    """The folder or file of the translations. Default: they are in the same rows."""
    key: str | None = Field(None, min_length=1)
    """The column, or dotted path, that joins the rows of `input` to the source's. Default: their order."""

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
    """The roles whose messages are not translated, such as `system`."""
    fields: Annotated[list[str], OneOrMore] = Field(default_factory=list)
    """Names or dotted paths of fields that are exported as they are, such as `reasoning_content`. `*` is any key."""
    patterns: Annotated[list[Pattern], OneOrMore] = Field(default_factory=list)
    """Regular expressions whose matches never reach the model."""


class SkipRule(Section):
    column: str
    """A column, or a dotted path."""
    matches: Pattern | None = None
    """A regular expression that is searched for in the value."""
    equals: list[Word] | None = None
    """A value, or several."""

    @field_validator("equals", mode="before")
    @classmethod
    def _listed(cls, value: object) -> object:
        return [one if isinstance(one, bool) else str(one) for one in (value if isinstance(value, list) else [value])]

    @model_validator(mode="after")
    def _one_test(self) -> Self:
        if (self.matches is None) == (self.equals is None):
            raise ValueError("give either matches or equals")
        return self
