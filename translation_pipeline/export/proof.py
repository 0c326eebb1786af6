"""Shows that a trainer gets every translated text of a row."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from translation_pipeline.corpus.fields.paths import FieldSelector, SourceText, embedded_json
from translation_pipeline.errors import TextError
from translation_pipeline.export.chats import Row


class ExportedRow(NamedTuple):
    place: str  # for a message
    texts: list[SourceText]  # the translations
    translated: Row  # in the source's shape
    written: Row


def translated_texts(row: Row, selectors: Mapping[str, FieldSelector]) -> list[SourceText]:
    found: list[SourceText] = []
    for column, selector in selectors.items():
        with suppress(TextError):  # a flagged row may hold an existing translation of any shape
            found += selector.texts(row[column])
    return found


def require_all(texts: list[SourceText], read: Any) -> None:
    """Raises TextError unless each text is within a string of what the trainer reads."""
    strings = set(_strings(read))
    for text in texts:
        wanted = text.value.strip()
        if wanted and text.value not in strings and not any(wanted in one for one in strings):
            raise TextError(f"a text of {text.path} would be lost")


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
        value = embedded_json(value)
    for item in value.values() if isinstance(value, dict) else value if isinstance(value, list | tuple) else ():
        yield from _strings(item)
