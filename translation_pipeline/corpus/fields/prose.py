"""Finds the fields that hold prose but are not chosen."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import pyarrow as pa
import regex

from translation_pipeline.corpus.fields.paths import (
    CALL_KEYS,
    TOOL_COLUMNS,
    FieldSelector,
    cells,
    embedded_json,
    is_message,
    is_tool,
    text_keys,
)
from translation_pipeline.errors import TextError
from translation_pipeline.settings.source import KeepSettings

FieldKind = Literal["prose", "offsets"]  # only earlier footers have offsets

_LEAST_SHARE = 0.05  # of a field's values that are not empty
_HEAD_CHARS, _SAMPLE_CHARS, _MOST_FIELDS = 300, 1000, 1000
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
_WORD, _SMALL_WORD = r"[\p{L}\p{M}'’]++", r"[\p{Ll}\p{Lo}\p{M}'’]++"
# Three words in a row, which are not all capitalised as those of a name are.
_PHRASE = regex.compile(rf"(?<!\S){_WORD},? {_SMALL_WORD},? {_SMALL_WORD}(?![\w(])|{_UNSPACED}{{8}}")
_ONE_WORD = regex.compile(rf"(?<!\S)\p{{L}}[\p{{L}}\p{{M}}]{{2,}}+[.,:;?!]?(?!\S)|{_UNSPACED}{{2}}")
# Trainers read these, so one word is enough.
_TEXT_NAME = re.compile(
    r"(?:^|\.)(?:messages|conversations?|prompt|completion|chosen|rejected|instruction|input|output|response|question"
    r"|choices|options|answer|text|title|system|context|tools|functions)$",
    re.I,
)


@dataclass(slots=True)
class _Tally:
    values: int = 0
    prose: int = 0
    sample: str = ""


class ProseFinder:
    def __init__(self, selectors: Mapping[str, FieldSelector], keep: KeepSettings) -> None:
        self._selectors = selectors
        self._keep = keep
        self._tallies: defaultdict[str, _Tally] = defaultdict(_Tally)

    def columns(self, schema: pa.Schema) -> list[str]:
        """Those that are worth reading."""
        return [
            field.name
            for field in schema
            if schema.names.count(field.name) == 1
            and _may_tell(field)
            and (field.name not in self._selectors or _may_hold_more(field))
        ]

    def add(self, batch: pa.RecordBatch) -> None:
        for name in self.columns(batch.schema):
            chosen, selector = self._selectors.get(name), FieldSelector(name, keep=self._keep)
            for cell in cells(batch.column(name)):
                with suppress(TextError):  # its row fails
                    for path, value in _leaves(chosen.map(cell, lambda _: None) if chosen else cell, name, selector):
                        self._count(path, value)

    def found(self, is_source_language: Callable[[str, bool], bool]) -> dict[str, FieldKind]:
        """By the path that `columns` would take. The test is told whether the field has a usual name for text."""
        prose = [
            path
            for path, tally in self._tallies.items()
            if tally.prose >= tally.values * _LEAST_SHARE
            and is_source_language(tally.sample, bool(_TEXT_NAME.search(path)))
        ]
        return dict.fromkeys(prose, "prose")

    def _count(self, path: str, value: object) -> None:
        if isinstance(value, str) and value.strip() and (path in self._tallies or len(self._tallies) < _MOST_FIELDS):
            tally, head = self._tallies[path], value[:_HEAD_CHARS]
            tally.values += 1
            if (_ONE_WORD if _TEXT_NAME.search(path) else _PHRASE).search(head):
                tally.prose += 1
                if len(tally.sample) < _SAMPLE_CHARS:
                    tally.sample += f"{head}\n"


def _leaves(value: Any, path: str, selector: FieldSelector, is_said: bool = False) -> Iterator[tuple[str, Any]]:
    """Each scalar with the shortest path that chooses it. Calls of tools and their results are passed over.

    What a message says is one text, even if it is JSON.
    """
    if value is None or selector.keeps(path):
        return
    if isinstance(value, str) and not is_said and (inner := embedded_json(value)) is not None:
        value = inner
    if isinstance(value, list):
        for item in value:
            yield from _leaves(item, path, selector, is_said)
    elif isinstance(value, tuple):
        yield from _leaves(value[1], f"{path}.{value[0]}", selector)
    elif not isinstance(value, dict):
        yield path, value
    elif path.rpartition(".")[2] in TOOL_COLUMNS or is_tool(value):
        yield from ((path, text.value) for text in FieldSelector(path).texts(value))
    elif not selector.leaves_alone(value):
        own = text_keys(value) if is_message(value) else ()
        for key, item in value.items():
            if key not in CALL_KEYS and not selector.keeps(f"{path}.{key}"):
                yield from _leaves(item, path if key in own else f"{path}.{key}", selector, key in own)


def _may_tell(field: pa.Field) -> bool:
    kind = field.type.value_type if pa.types.is_dictionary(field.type) else field.type
    is_text = kind in (pa.string(), pa.large_string(), pa.string_view()) or isinstance(kind, pa.JsonType)
    return is_text or any(map(_may_tell, map(kind.field, range(kind.num_fields))))


def _may_hold_more(field: pa.Field) -> bool:
    return bool(pa.types.is_nested(field.type) or isinstance(field.type, pa.JsonType) or field.name in TOOL_COLUMNS)
