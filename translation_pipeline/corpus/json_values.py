"""Values of Arrow's JSON type, which `datasets` uses wherever rows differ in shape, as chats with tool calls do."""

import json
from collections.abc import Callable
from typing import Any

import pyarrow as pa

from translation_pipeline.errors import TextError

MAX_NESTING = 30


def is_list(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def holds_json(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.JsonType) or any(holds_json(kind.field(n).type) for n in range(kind.num_fields))


def parsed(value: Any, kind: pa.DataType) -> Any:
    """The value with each JSON text within it read. Raises TextError."""
    return _change_json(value, kind, parse_json)


def array_of(values: list[Any], kind: pa.DataType) -> pa.Array:
    """The way back from `parsed`."""
    if holds_json(kind):
        values = [_change_json(value, kind, json_text) for value in values]
    try:
        return pa.array(values, kind)
    except pa.ArrowNotImplementedError:  # pyarrow builds no extension type within another type
        return pa.array(values, _storage(kind)).cast(kind)


def with_dicts(value: Any, kind: pa.DataType) -> Any:
    """Arrow gives a map as a list of pairs."""
    if isinstance(value, list) and pa.types.is_map(kind):
        return {key: with_dicts(item, kind.item_type) for key, item in value}
    if isinstance(value, list) and is_list(kind):
        return [with_dicts(item, kind.value_type) for item in value]
    if isinstance(value, dict) and pa.types.is_struct(kind):
        return {key: with_dicts(item, kind[key].type) for key, item in value.items()}
    return value


def as_written(value: Any, source: Any, kind: pa.DataType) -> Any:
    """Wherever the value is to be JSON, it gets the source's keys and types back, and keeps its translations."""
    if is_json := isinstance(kind, pa.JsonType):
        if isinstance(value, str) and isinstance(source, dict | list):  # it was stored as text
            value = parse_json(value)
        elif isinstance(value, list) and isinstance(source, dict):  # or as a map
            value = dict(value)
        if not isinstance(source, str | dict | list):
            return source
    if isinstance(value, list) and isinstance(source, list) and len(value) == len(source):
        return [as_written(*pair, kind if is_json else kind.value_type) for pair in zip(value, source, strict=True)]
    if isinstance(value, dict) and isinstance(source, dict):
        keys = source if is_json else value
        return {key: as_written(value.get(key), source.get(key), kind if is_json else kind[key].type) for key in keys}
    return value


def _change_json(value: Any, kind: pa.DataType, change: Callable[[Any], Any]) -> Any:
    if value is None:
        return None
    if isinstance(kind, pa.JsonType):
        return change(value)
    if is_list(kind):
        return [_change_json(item, kind.value_type, change) for item in value]
    if pa.types.is_struct(kind):
        return {key: _change_json(item, kind[key].type, change) for key, item in value.items()}
    return value


def parse_json(text: str) -> Any:
    try:
        value = json.loads(text)
    except ValueError as error:
        raise TextError(f"it is not valid JSON: {error}") from None
    except RecursionError:
        raise TextError(f"its JSON is nested more than {MAX_NESTING} deep") from None
    if is_too_deep(value):
        raise TextError(f"its JSON is nested more than {MAX_NESTING} deep")
    return value


def is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        nested = (one.values() if isinstance(one, dict) else one for one in level if isinstance(one, dict | list))
        if not (level := [item for items in nested for item in items]):
            return False
    return True


def json_text(value: Any) -> str:
    # Half a surrogate pair goes back to the escape that it came as.
    return json.dumps(value, ensure_ascii=False, default=_text).encode(errors="backslashreplace").decode()


def _text(value: object) -> str:
    return value.decode() if isinstance(value, bytes) else str(value)


def _storage(kind: pa.DataType) -> pa.DataType:
    if isinstance(kind, pa.BaseExtensionType):
        return kind.storage_type
    if is_list(kind):
        return pa.list_(_storage(kind.value_type))
    return pa.struct([field.with_type(_storage(field.type)) for field in kind]) if pa.types.is_struct(kind) else kind
