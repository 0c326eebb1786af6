"""`.json` shards: an array of objects, perhaps within an object, or JSON Lines. Rows are decoded one at a time."""

import codecs
import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import count, islice
from typing import IO

from translation_pipeline.corpus.fields.paths import role_of
from translation_pipeline.corpus.formats.json_lines import JsonLinesShard, record_of
from translation_pipeline.corpus.formats.json_types import is_whole
from translation_pipeline.corpus.formats.shard import COMPRESSED, MAX_ROW_BYTES, NoRowsError, TextRow
from translation_pipeline.units import some

_FIRST_ROWS = 10_000
_READ_CHARS = 1 << 18
_NOT_SPACE = re.compile(r"[^ \t\r\n\ufeff]")


class JsonArrayShard(JsonLinesShard):
    suffix = re.compile(rf"\.json{COMPRESSED}", re.I)
    missing_column_hint = "If the rows are wrapped in an object, set json.field"

    @property
    def is_always_data(self) -> bool:
        return not self.name.lower().endswith(".json")

    def first_names(self) -> list[str]:
        """Raises NoRowsError only for text that holds something else than rows."""
        names: dict[str, object] = {}
        rows = 0
        with self.reading():
            with self._decompressed() as stream:
                head = stream.read(_READ_CHARS)
            for record in islice(self._records(), _FIRST_ROWS):
                is_new, rows = not names.keys() >= record.values.keys(), rows + 1
                names |= record.values
                if is_new and self.options.columns and not self.options.missing_columns(names):
                    break
        if names or (not rows and b"[" in head):  # `[]` suits any settings
            return list(names or self.options.columns)
        if b"\0" in head or not is_whole(codecs.getincrementaldecoder("utf-8")("surrogateescape").decode(head)):
            raise self._unreadable("it is not UTF-8; save it as UTF-8")
        raise NoRowsError(f"{self.name} is neither an array of JSON objects nor JSON Lines")

    def _records(self) -> Iterator[TextRow]:
        with self._decompressed() as stream:
            text = _Text(io.TextIOWrapper(stream, "utf-8", "surrogateescape"))
            if text.take("["):
                yield from self._elements(text)
            elif (field := self.options.json_field) and text.peek() == "{":
                yield from self._wrapped(text, field)
            else:
                yield from super()._records()
                return
            if text.peek():
                raise self._unreadable(f"there is more text after the array, in line {text.line}")

    def _wrapped(self, text: "_Text", field: str) -> Iterator[TextRow]:
        found = []
        try:
            for path in text.arrays():
                found.append(path)
                if path == field:
                    text.take("[")
                    yield from self._elements(text)
                else:
                    text.skip_array()
        except (ValueError, RecursionError) as error:
            raise self._unreadable(f"it {_describe(error, text)}") from None
        if field not in found:
            others = f"; it has {some(found)}" if found else ""
            raise NoRowsError(f"json.field: {self.name} has no array {field!r}{others}")

    def field_of_rows(self) -> str | None:
        """Where the file is one object: the path of its longest array of objects."""
        counts: dict[str, int] = {}
        with self.reading(), self._decompressed() as stream, suppress(ValueError, RecursionError):
            text = _Text(io.TextIOWrapper(stream, "utf-8", "surrogateescape"))
            for path in text.arrays() if text.peek() == "{" else ():
                counts[path] = text.skip_array()
            if not text.peek() and any(counts.values()):
                return max(counts, key=counts.__getitem__)
        return None

    def _elements(self, text: "_Text") -> Iterator[TextRow]:
        for number in () if text.take("]") else count(1):
            try:
                value, source = text.value()
            except (ValueError, RecursionError) as error:
                raise self._unreadable(f"row {number} {_describe(error, text)}") from None
            if is_whole(source):
                yield record_of(f"row {number}", value, len(source))
            else:
                yield TextRow(f"row {number}", {}, damage="is not UTF-8")
            if text.take("]"):
                break
            if not text.take(","):
                raise self._unreadable(f"{'a comma is missing' if text.peek() else 'it is cut off'} after row {number}")


class _Text:
    """A window on a stream for the standard decoder.

    In ijson and json-stream one bad byte ends the file, and ijson turns half a surrogate pair into `?`.
    """

    def __init__(self, stream: IO[str]) -> None:
        self._stream, self._window, self._position = stream, "", 0
        self._decode = json.JSONDecoder().raw_decode
        self.lines_before = 0

    @property
    def line(self) -> int:
        return self.lines_before + self._window.count("\n", 0, self._position) + 1

    def peek(self) -> str:
        """The next character that is not a space; empty at the end."""
        while not (found := _NOT_SPACE.search(self._window, self._position)):
            self._position = len(self._window)
            if not self._extend():
                return ""
        self._position = found.start()
        return found[0]

    def take(self, mark: str) -> bool:
        is_next = self.peek() == mark
        self._position += is_next
        return is_next

    def arrays(self, above: str = "") -> Iterator[str]:
        """Walks through the next object. Stops before each array with its dotted path; the caller must read that."""
        self._expect("{")
        while not self.take("}"):
            path = f"{above}{self.value()[0]}"
            self._expect(":")
            if self.peek() == "[":
                yield path
            elif self.peek() == "{":
                yield from self.arrays(f"{path}.")
            else:
                self.value()
            if self.peek() != "}":
                self._expect(",")

    def skip_array(self) -> int:
        """Returns how many objects it has, not counting a chat's turns."""
        self._expect("[")
        objects = 0
        while not self.take("]"):
            objects += isinstance(value := self.value()[0], dict) and not role_of(value)
            if self.peek() != "]":
                self._expect(",")
        return objects

    def _expect(self, mark: str) -> None:
        if not self.take(mark):
            raise ValueError(f"lacks a {mark!r} in line {self.line}" if self.peek() else "is cut off")

    def value(self) -> tuple[object, str]:
        """The next value, and its text."""
        self.peek()
        while True:
            try:
                value, end = self._decode(self._window, self._position)
            except json.JSONDecodeError as error:
                if not _is_at_end(error):
                    raise
                if not self._extend():
                    raise ValueError("is cut off") from None
            else:
                start = self._position
                if end + 8 < len(self._window) or not self._extend():  # a number may go on
                    self._position = end
                    return value, self._window[start:end]

    def _extend(self) -> bool:
        pending = len(self._window) - self._position
        if pending >= MAX_ROW_BYTES:
            raise ValueError(f"is longer than {MAX_ROW_BYTES >> 20} MiB")
        if more := self._stream.read(max(_READ_CHARS, pending)):
            self.lines_before = self.line - 1
            self._window, self._position = self._window[self._position :] + more, 0
        return bool(more)


def _is_at_end(error: json.JSONDecodeError) -> bool:
    """Whether more text may mend it."""
    rest = error.doc[error.pos : error.pos + 10]
    return error.msg.startswith("Unterminated string") or (len(rest) < 10 and "]" not in rest)


def _describe(error: Exception, text: _Text) -> str:
    if isinstance(error, json.JSONDecodeError):
        return f"is not valid JSON: {error.msg.removesuffix(' at')} in line {text.lines_before + error.lineno}"
    return "is nested too deeply" if isinstance(error, RecursionError) else str(error)
