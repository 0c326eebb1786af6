"""Field selection: where the texts are in a cell: a string, a list of strings, or a chat."""

from collections.abc import Callable, Container, Iterable
from typing import Any

import pyarrow as pa

from translation_pipeline.corpus.json_values import holds_json, is_list, parsed
from translation_pipeline.errors import TextError

TEXT_KEYS = ("content", "value", "text")
_READ_BY_TRAINERS = ("messages", "conversations", "prompt", "completion", "chosen", "rejected")
_ROLE_KEYS = ("role", "from", "type")
_MACHINE_ROLES = frozenset(
    {"tool", "tool_call", "tool_calls", "tool_use", "tool_result", "tool_response", "ipython", "observation"}
    | {"function", "function_call", "function_call_output", "function_response", "image", "image_url", "audio"}
)


def translated_type(kind: pa.DataType) -> pa.DataType | None:
    """The type of a column's translation, or None if it holds no text."""
    if isinstance(kind, pa.JsonType):
        return kind
    if pa.types.is_dictionary(kind):
        return translated_type(kind.value_type)
    if kind in (pa.large_string(), pa.large_binary()):
        return pa.large_string()
    if kind in (pa.string(), pa.binary(), pa.string_view(), pa.binary_view(), pa.null()):
        return pa.string()
    if is_list(kind):
        item = translated_type(kind.value_type)
        container = pa.large_list if pa.types.is_large_list(kind) else pa.list_
        return None if item is None else container(kind.value_field.with_type(item))
    if pa.types.is_struct(kind) and (key := _text_key(kind.names)):
        text = translated_type(kind[key].type)
        return None if text is None else pa.struct([f.with_type(text) if f.name == key else f for f in kind])
    return None


def left_for_trainers(schemas: Iterable[pa.Schema], translated: Container[str]) -> list[str]:
    """The columns of text that a trainer would read in the source's language."""
    fields = (field for schema in schemas for field in schema if field.name in _READ_BY_TRAINERS)
    with_text = {field.name for field in fields if field.type != pa.null() and translated_type(field.type) is not None}
    return [name for name in _READ_BY_TRAINERS if name in with_text and name not in translated]


def cells(column: pa.Array) -> list[Any]:
    """A column's values. One that cannot be read comes as the error, which `map_texts` raises."""
    try:
        values = list(column.to_pylist())
        return [parsed(value, column.type, TEXT_KEYS) for value in values] if holds_json(column.type) else values
    except (UnicodeDecodeError, TextError) as error:
        if len(column) == 1:
            return [error]
        return [value for row in range(len(column)) for value in cells(column.slice(row, 1))]


def map_texts(cell: Any, change: Callable[[str], Any]) -> Any:
    """The cell in its own shape, with each text changed. Tool calls and their results are not texts."""
    if isinstance(cell, str):
        return change(cell)
    if isinstance(cell, list):
        return [map_texts(item, change) for item in cell]
    if isinstance(cell, dict):
        if any(str(cell.get(key)).lower().replace("-", "_") in _MACHINE_ROLES for key in _ROLE_KEYS):
            return cell
        if not _is_known(cell):
            raise TextError(f"an object has none of the keys {', '.join(TEXT_KEYS)}; it has {list(cell)[:5]!a}")
        # Where a file mixes two kinds of chat, each message has both kinds' keys, and some are null.
        key = _text_key([name for name, value in cell.items() if value is not None])
        return {name: map_texts(value, change) if name == key else value for name, value in cell.items()}
    if isinstance(cell, bytes):
        try:
            cell = cell.decode()
        except UnicodeDecodeError as error:
            cell = error
        return map_texts(cell, change)
    if isinstance(cell, UnicodeDecodeError):
        raise TextError(f"byte {cell.start} is not UTF-8")
    if isinstance(cell, TextError):
        raise cell
    return cell


def role_of(item: Any) -> str | None:
    """Who speaks, if it is a chat's message."""
    return (item.get("role") or item.get("from")) if isinstance(item, dict) else None


def _is_known(cell: dict[str, Any]) -> bool:
    """JSON may have any shape, and prose under an unknown key must not pass for translated."""
    has_known_key = any(key in cell for key in (*TEXT_KEYS, "tool_calls", "function_call"))
    return has_known_key or any(medium in str(cell.get("type")) for medium in ("image", "audio", "video", "file"))


def _text_key(keys: Container[str]) -> str | None:
    return next((key for key in TEXT_KEYS if key in keys), None)
