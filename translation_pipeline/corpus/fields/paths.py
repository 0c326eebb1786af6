"""Where the texts are in a cell: dotted paths, and the shapes of strings, lists, chats and tools."""

import re
from collections.abc import Callable, Collection, Container, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import pyarrow as pa

from translation_pipeline.corpus.json_values import holds_json, is_list, json_text, parse_json, parsed
from translation_pipeline.errors import TextError
from translation_pipeline.settings import suggestion
from translation_pipeline.settings.source import KeepSettings
from translation_pipeline.units import shortened, some

TEXT_KEYS = ("content", "value", "text")
REASONING_KEYS = ("reasoning_content", "reasoning", "thinking")
_REASONING_NAME = re.compile(
    r"(?:^|[._])(?:reasoning|thinking|thoughts?|cot)(?:_(?:content|text|trace|trajectory|process|steps?))?(?:\.|$)",
    re.I,
)
TOOL_COLUMNS = ("tools", "functions")
CALL_KEYS = ("tool_calls", "function_call")
_SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema")
_IN_A_SCHEMA = re.compile(rf"\.(?:{'|'.join(_SCHEMA_KEYS)})\.")  # a parameter may be named `thought`
_SCHEMA_VALUES = ("enum", "const", "default", "examples")  # of a tool's parameter
_ROLE_NAMES = {"human": "user", "gpt": "assistant", "model": "assistant", "developer": "system"}
_MACHINE_ROLES = frozenset(
    {"tool", "tool_call", "tool_calls", "tool_use", "tool_result", "tool_response", "ipython", "observation"}
    | {"function", "function_call", "function_call_output", "function_response", "image", "image_url", "audio"}
)
_WHOLE = ""  # the rest of a path that ends here
_DESCRIPTIONS = "**.description"  # at any depth of a tool's definition
Keys = tuple[str, ...]  # from a column's name down, passing through lists; a key may hold dots


@dataclass(frozen=True, slots=True)
class SourceText:
    """One string that is chosen for translation."""

    value: str
    keys: Keys
    role: str | None = None  # in a chat; ShareGPT's names are given as `user` and `assistant`
    is_tool: bool = False  # a description within a tool's definition
    is_value: bool = False  # free text in a tool's call or result, which no `FieldSelector` gives

    @property
    def column(self) -> str:
        return self.keys[0]

    @property
    def path(self) -> str:
        """Such as `messages.content`."""
        return ".".join(self.keys)

    def is_under(self, paths: Iterable[str]) -> bool:
        return any({_WHOLE, _DESCRIPTIONS} & set(rests) for rests in accumulate(self.keys, below, initial=paths))


class FieldSelector:
    """Finds the chosen texts of one column's cells."""

    def __init__(self, column: str, paths: Iterable[str] = (), keep: KeepSettings | None = None) -> None:
        """With no `paths`, the whole column is chosen."""
        self.column = column
        self.rests = frozenset(path[len(column) + 1 :] for path in paths) or frozenset([_WHOLE])
        self._keep = keep or KeepSettings()
        named = (re.escape(field).replace(r"\*", "[^.]+") for field in self._keep.fields)
        self._kept_fields = re.compile(rf"\.(?:{'|'.join(named)})\.") if self._keep.fields else None
        self._kept_roles = {role_name(role) for role in self._keep.roles}

    def texts(self, cell: Any) -> list[SourceText]:
        """In the cell's order. Raises TextError."""
        found: list[SourceText] = []
        self.map(cell, found.append)
        return found

    def map(self, cell: Any, change: Callable[[SourceText], Any]) -> Any:
        if isinstance(cell, TextError):
            raise cell
        return self._value(cell, self.rests, (self.column,), None, change)

    def keeps(self, path: str) -> bool:
        if self._keep.reasoning and _REASONING_NAME.search(path) and not _IN_A_SCHEMA.search(path):
            return True
        return bool(self._kept_fields and self._kept_fields.search(f".{path}."))

    def leaves_alone(self, item: dict[str, Any], by_type: bool = True) -> bool:
        """Whether it is a tool's turn, call or result, or a message or part that `keep` names."""
        role, kind = role_of(item), role_name(item.get("type")) if by_type else None
        is_kept = role in self._kept_roles or (kind in REASONING_KEYS and kind in self._keep.fields)
        is_kept |= self._keep.reasoning and (kind in REASONING_KEYS or item.get("channel") == "analysis")
        return is_kept or role in _MACHINE_ROLES or kind in _MACHINE_ROLES

    def _value(
        self, value: Any, rests: Collection[str], path: Keys, role: str | None, change: Callable[..., Any]
    ) -> Any:
        if value is None or not rests or ((self._keep.fields or self._keep.reasoning) and self.keeps(".".join(path))):
            return value
        if isinstance(value, list):
            return [self._value(item, rests, path, role, change) for item in value]
        if isinstance(value, tuple):  # an entry of a map
            return value[0], self._value(value[1], below(rests, str(value[0])), (*path, str(value[0])), role, change)
        if isinstance(value, dict):
            role = role_of(value) or role
            chosen = self._keys(value, rests, path)
            return {
                key: self._value(item, chosen.get(key, ()), (*path, key), role, change) for key, item in value.items()
            }
        if not isinstance(value, str | bytes):
            return value
        text = _decoded(value)
        holds_more = _WHOLE not in rests or path[-1] in TOOL_COLUMNS
        may_be_tools = path[-1] not in TEXT_KEYS and '"description"' in text
        if (
            (holds_more or may_be_tools)
            and (inner := embedded_json(text)) is not None
            and (holds_more or is_tool(inner))
        ):
            changed = self._value(inner, rests, path, role, change)
            return text if changed == inner else json_text(changed)
        if _WHOLE in rests:
            return change(SourceText(text, path, role, _DESCRIPTIONS in rests))
        if text.strip() and not any("*" in rest for rest in (*rests, *self.rests)):
            raise TextError(f"{'.'.join(path)} holds text where an object with {min(rests)} is expected")
        return text

    def _keys(self, item: dict[str, Any], rests: Collection[str], path: Keys) -> dict[str, Collection[str]]:
        """What is chosen below each key."""
        if self.leaves_alone(item, by_type=False):
            return {}
        chosen: dict[str, Collection[str]] = {key: below(rests, key) for key in item}
        if _WHOLE in rests and (path[-1] in TOOL_COLUMNS or is_tool(item)):
            rests = [_DESCRIPTIONS]
        if _DESCRIPTIONS in rests:
            is_schema = path[-1] != "properties"
            for key, value in item.items():
                if is_schema and key == "description" and isinstance(value, str):
                    chosen[key] = [_WHOLE, _DESCRIPTIONS]
                elif not (is_schema and key in _SCHEMA_VALUES):
                    chosen[key] = [_DESCRIPTIONS]
        elif _WHOLE in rests and not self.leaves_alone(item):
            if not _is_known(item) and len(rests) == 1:
                raise TextError(f"an object has none of the keys {', '.join(TEXT_KEYS)}; it has {list(item)[:5]!a}")
            chosen |= {key: {*chosen[key], _WHOLE} for key in text_keys(item)}
        return chosen


def top_column(path: str, names: Container[str]) -> str | None:
    """The column that a path begins with. A name may hold dots itself."""
    while path and path not in names:
        path = path.rpartition(".")[0]
    return path or None


def missing_column(shard: str, path: str, names: list[str]) -> str:
    return f"{shard} has no column {path!r}{suggestion(path, names)}; it has {listed(names)}"


def listed(names: list[str]) -> str:
    """The first row of a CSV file without a header makes long names."""
    return some([shortened(" ".join(name.split()), 40) for name in names], 30)


def below(rests: Iterable[str], key: str) -> set[str]:
    """What is left of the paths that go through this key. `*` stands for any key."""
    return {
        rest[len(step) + 1 :] for rest in rests for step in (key, "*") if rest and f"{rest}.".startswith(f"{step}.")
    }


def text_keys(item: dict[str, Any]) -> list[str]:
    """Those of a message, or of a part of one."""
    # Where a file mixes two kinds of chat, each message has both kinds' keys, and some are null.
    keys = [key for key in TEXT_KEYS if item.get(key) is not None][:1]
    return keys + [key for key in REASONING_KEYS if is_message(item) and isinstance(item.get(key), str | bytes | list)]


def is_message(item: dict[str, Any]) -> bool:
    return bool(role_of(item) or item.get("type") in (*REASONING_KEYS, "text"))


def is_tool(value: Any) -> bool:
    """Whether it is a tool's definition, or a list of them."""
    if isinstance(value, list):
        return bool(value) and all(map(is_tool, value))
    return isinstance(value, dict) and (_are_a_tools(value) or is_tool(value.get("function")))


def _are_a_tools(keys: Container[str]) -> bool:
    return "name" in keys and "description" in keys and any(key in keys for key in _SCHEMA_KEYS)


def role_of(item: dict[str, Any]) -> str | None:
    return role_name(item.get("role") or item.get("from"))


def role_name(role: object) -> str | None:
    name = role.lower().replace("-", "_") if isinstance(role, str) else None
    return name and _ROLE_NAMES.get(name, name)


def embedded_json(text: str) -> Any:
    """The object or array that a string holds, as `tools` often does; else None."""
    with suppress(TextError):
        return parse_json(text) if text.lstrip().startswith(("{", "[")) else None
    return None


def values_at(value: Any, rest: str) -> Iterator[Any]:
    """Every scalar at or below the path."""
    if isinstance(value, list):
        for item in value:
            yield from values_at(item, rest)
    elif isinstance(value, dict | tuple):
        for key, item in value.items() if isinstance(value, dict) else [value]:
            for more in below([rest], str(key)) if rest else [rest]:
                yield from values_at(item, more)
    elif rest and isinstance(value, str):
        yield from values_at(embedded_json(value), rest)
    elif not rest and value is not None and not isinstance(value, TextError):
        yield value


def cells(column: pa.Array) -> list[Any]:
    """A column's values, with JSON read. One that cannot be read comes as the error, which `FieldSelector` raises."""
    try:
        values = list(column.to_pylist())
        return [parsed(value, column.type) for value in values] if holds_json(column.type) else values
    except (UnicodeDecodeError, TextError) as error:
        if len(column) == 1:
            return [error if isinstance(error, TextError) else _not_utf8(error)]
        return [value for row in range(len(column)) for value in cells(column.slice(row, 1))]


def translated_type(kind: pa.DataType) -> pa.DataType:
    """The type of a column's translation: its own, with plain strings for text."""
    if pa.types.is_dictionary(kind):
        return translated_type(kind.value_type)
    if kind in (pa.large_string(), pa.large_binary()):
        return pa.large_string()
    if _is_text(kind):
        return pa.string()
    if is_list(kind):
        container = pa.large_list if pa.types.is_large_list(kind) else pa.list_
        return container(kind.value_field.with_type(translated_type(kind.value_type)))
    if pa.types.is_struct(kind) and (key := next((key for key in TEXT_KEYS if key in kind.names), None)):
        return pa.struct([one.with_type(translated_type(one.type)) if one.name == key else one for one in kind])
    return kind


def has_text(kind: pa.DataType, rest: str = _WHOLE, name: str = "") -> bool:
    """Whether the rest of a path can lead to text in a field of this type and name."""
    if pa.types.is_map(kind):
        return bool(rest) or name in TOOL_COLUMNS
    if pa.types.is_dictionary(kind) or is_list(kind):
        return has_text(kind.value_type, rest, name)
    if not pa.types.is_struct(kind):
        return _is_text(kind) or isinstance(kind, pa.JsonType)
    if rest:
        return any(has_text(one.type, more, one.name) for one in kind for more in below([rest], one.name))
    is_tools = name in TOOL_COLUMNS or _are_a_tools(kind.names)
    return is_tools or any(has_text(one.type) for one in kind if one.name in (*TEXT_KEYS, "function"))


def text_paths(kind: pa.DataType, path: str) -> list[str]:
    """Those that a message can offer in place of a wrong one."""
    if is_list(kind):
        return text_paths(kind.value_type, path)
    if pa.types.is_struct(kind):
        return [found for one in kind for found in text_paths(one.type, f"{path}.{one.name}")]
    return [path] * has_text(kind)


def _is_text(kind: pa.DataType) -> bool:
    plain = (pa.string(), pa.binary(), pa.large_string(), pa.large_binary(), pa.string_view(), pa.binary_view())
    return kind in (*plain, pa.null())


def _is_known(item: dict[str, Any]) -> bool:
    """JSON may have any shape, and prose under an unknown key must not pass for translated."""
    has_known_key = any(key in item for key in (*TEXT_KEYS, *CALL_KEYS)) or bool(text_keys(item))
    return has_known_key or any(
        word in str(item.get("type")) for word in ("image", "audio", "video", "file", "redacted")
    )


def _decoded(value: str | bytes) -> str:
    try:
        return value if isinstance(value, str) else value.decode()
    except UnicodeDecodeError as error:
        raise _not_utf8(error) from None


def _not_utf8(error: UnicodeDecodeError) -> TextError:
    return TextError(f"byte {error.start} is not UTF-8")
