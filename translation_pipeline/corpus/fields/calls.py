"""The strings in a row's tool calls and results, in any form: objects, JSON text, or JSON within a message's text."""

import json
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import accumulate, islice
from typing import Any, NamedTuple

from translation_pipeline.corpus.fields.paths import (
    CALL_KEYS,
    TEXT_KEYS,
    TOOL_COLUMNS,
    FieldSelector,
    Keys,
    below,
    embedded_json,
    role_name,
    role_of,
)
from translation_pipeline.corpus.json_values import MAX_NESTING, is_too_deep, json_text

_CALLS = frozenset({"tool_call", "tool_calls", "tool_use", "function_call"})
_RESULTS = frozenset(
    {"tool", "tool_result", "tool_response", "ipython", "observation"}
    | {"function", "function_call_output", "function_response"}
)
_ARGUMENT_KEYS, _RESULT_KEYS = ("arguments", "parameters", "input", "args"), (*TEXT_KEYS, "output")
_IN_TEXT = re.compile(
    r"""(?P<fence>```) | <function=(?P<function>[^<>\n]{1,80})>
      | <parameter=(?P<key>\w+)>\s*+(?P<value>[^<]*?)(?=\s{0,9}</parameter>)
      | (?: (?P<call><tool_calls?>|<function_?call>|\[TOOL_CALLS\]
              |^(?=[\[\s]{0,20}\{\s*"name":\s*"[^"\n]*",\s*"arguments"))
          | (?P<result><(?:tool_responses?|tool_results?|function_response)>|FUNCTION[ ]RESPONSE:|^Observation:)
          | ^Action:[ ]*+(?P<action>[^\r\n]*+)\s++Action[ ]Input: )\s*+(?=[{\[])""",
    re.VERBOSE | re.MULTILINE,
)
_TOKEN = re.compile(r'(?P<string>"(?:[^"\\\n]|\\.)*+")(?P<is_key>\s*:)?|[{}\[\]]')
_NAME = re.compile(r'"name"\s*:\s*"([^"\n]*)"')
_RUNS = re.compile(r"bash|shell|terminal|python|interpreter|editor|(?:^|_)(?:exec|execute|run|grep|cat)(?:_|$)", re.I)
_COMMAND_KEYS = ("command", "cmd", "script")
_SCHEMA_VALUES = re.compile(r'"(?:enum|const|default)"\s*:\s*')
_NAMING_KEYS = ("name", "enum", "const", "default", "required")
_decode = json.JSONDecoder().raw_decode


class ToolValue(NamedTuple):
    text: str
    keys: Keys  # from the column's name down
    own: Keys  # those within the arguments or the result; none for a result that is one text
    tool: str
    is_result: bool
    is_run: bool  # a shell or an interpreter takes it, or wrote it
    role: str | None

    def is_named_by(self, paths: Iterable[str]) -> bool:
        """Whether one of these leads into its arguments or its result, and to it."""
        rests = accumulate(self.keys, below, initial=paths)
        return any("" in own for own in islice(rests, len(self.keys) - len(self.own) + 1, None))

    def is_kept_by(self, selector: FieldSelector, roles: Iterable[str]) -> bool:
        """`keep.fields` may give its whole path, or one from its tool's name down."""
        paths = (".".join(keys) for keys in (self.keys, (self.tool, *self.own)))
        return self.role in map(role_name, roles) or any(map(selector.keeps, paths))


def tool_values(column: str, cell: Any) -> list[ToolValue]:
    """In the cell's order."""
    found: list[ToolValue] = []

    def note(value: ToolValue) -> str:
        found.append(value)
        return value.text

    if not isinstance(cell, str) or _may_hold_calls(cell):
        _Walk(note).cell(cell, (column,))
    return found


def with_values(cell: Any, translations: Mapping[str, str]) -> Any:
    """Puts translations in the place of these values. Every other byte stays."""
    return _Walk(lambda one: translations.get(one.text, one.text)).cell(cell, ()) if translations else cell


def paired_values(column: str, cell: Any, translation: Any) -> Iterator[tuple[ToolValue, str]]:
    """Each value, with the one that stands in its place in a translation of the cell."""
    sides: defaultdict[Keys, tuple[list[ToolValue], list[str]]] = defaultdict(lambda: ([], []))
    for one in tool_values(column, cell):
        sides[one.keys][0].append(one)
    for one in tool_values(column, translation) if sides else ():
        sides[one.keys][1].append(one.text)
    for ours, theirs in sides.values():
        yield from zip(ours, theirs, strict=True) if len(ours) == len(theirs) else ()


class _Place(NamedTuple):
    keys: Keys
    start: int | None = None  # where the arguments or the result begin among the keys
    is_result: bool = False

    def at(self, key: str) -> "_Place":
        keys = (*self.keys, key)
        return _Place(keys, len(keys) if self.start is None and key in _ARGUMENT_KEYS else self.start, self.is_result)


class _Walk:
    def __init__(self, change: Callable[[ToolValue], str]) -> None:
        self._change = change
        self._tool, self._is_run = "", False  # of the latest call
        self._role: str | None = None

    def cell(self, value: Any, keys: Keys) -> Any:
        if isinstance(value, str):
            return self._text(value, keys) if _may_hold_calls(value) and self._role != "system" else value
        if isinstance(value, list):
            return [self.cell(item, keys) for item in value]
        if not isinstance(value, dict):
            return value
        role, kind, outer = role_of(value), role_name(value.get("type")), self._role
        self._role, changed = role or outer, {}
        is_call = role in _CALLS or kind in _CALLS or (value.get("name") and value.get("arguments") is not None)
        is_result = role in _RESULTS or (kind in _RESULTS and kind != "function")
        if is_call or is_result:
            self._name(value.get("name"))
        for key, item in value.items():
            own = (*keys, key)
            if is_result:
                changed[key] = self._data(item, _Place(own, len(own), True)) if key in _RESULT_KEYS else item
            elif is_call or key in CALL_KEYS:
                changed[key] = self._data(item, _Place(keys).at(key))
            else:
                changed[key] = self.cell(item, own)
        self._role = outer
        return changed

    def _name(self, tool: object) -> None:
        if isinstance(tool, str) and tool and tool != self._tool:
            self._tool, self._is_run = tool, bool(_RUNS.search(tool))

    def _data(self, value: Any, place: _Place) -> Any:
        if len(place.keys) > 2 * MAX_NESTING:
            return value
        if isinstance(value, list):
            return [self._data(item, place) for item in value]
        if isinstance(value, tuple):  # an entry of a map
            return value[0], self._data(value[1], place.at(str(value[0])))
        if isinstance(value, dict):
            self._name(value.get("name") if place.start is None else None)
            return {key: self._data(item, place.at(key)) for key, item in value.items()}
        if not isinstance(value, str):
            return value
        if embedded_json(value) is not None:
            return self._json(value, 0, place)[0]
        if place.start is None or _IN_TEXT.match(value):
            return self._text(value, place.keys)
        own = place.keys[place.start :]
        self._is_run |= not place.is_result and bool(own) and own[-1] in _COMMAND_KEYS
        return self._change(ToolValue(value, place.keys, own, self._tool, place.is_result, self._is_run, self._role))

    def _text(self, text: str, keys: Keys) -> str:
        parts, end, is_fenced = list[str](), 0, False
        for found in _IN_TEXT.finditer(text):
            if found.start() < end:
                continue
            is_fenced ^= bool(found["fence"])
            self._name(found["action"] or found["function"])
            if found["key"]:
                changed = self._data(found["value"], _Place((*keys, found["key"]), len(keys)))
                parts += text[end : found.start("value")], changed
                end = found.end()
            elif not (is_fenced or found["fence"] or found["function"]):
                place = _Place(keys, None if found["call"] is not None else len(keys), bool(found["result"]))
                changed, stop = self._json(text, found.end(), place)
                parts += text[end : found.end()], changed
                end = stop
        return "".join(parts) + text[end:]

    def _json(self, text: str, start: int, place: _Place) -> tuple[str, int]:
        """The array or object that begins there, changed, and its end. Some datasets' calls are not quite JSON."""
        parts, end, stack = list[str](), start, list[_Place]()
        for token in _TOKEN.finditer(text, start):
            if token[0] in "{[":
                stack.append(place)
            elif token[0] in "}]":
                place = stack.pop()
                if not stack:
                    stop = token.end() if start else len(text)
                    return "".join(parts) + text[end:stop], stop
            elif len(stack) <= MAX_NESTING:
                with suppress(ValueError):
                    string = json.loads(token["string"])
                    if token["is_key"]:
                        place = stack[-1].at(string)
                        if place.start is None and (name := _NAME.match(text, token.start())):
                            self._name(name[1])
                    elif (changed := self._data(string, place)) != string:
                        parts += text[end : token.start()], json_text(changed)
                        end = token.end()
        return text[start:], len(text)


def _may_hold_calls(text: str) -> bool:
    return "{" in text or "<function=" in text


def schemas(cells: Mapping[str, Any]) -> str:
    """All that the row's definitions of tools say, in lower case."""
    own = (cell for column, cell in cells.items() if column.lower() in (*TOOL_COLUMNS, "function"))
    return "\n".join(text for cell in own for _, text in strings(cell)).lower()


def schema_words(value: Any) -> Iterator[str]:
    """The names of tools and parameters, and the values that a schema allows."""
    if isinstance(value, str) and '"' in value:
        inner = embedded_json(value)
        listed = _values_after(_SCHEMA_VALUES, value)
        yield from schema_words(inner) if inner else (text for one in listed for _, text in strings(one))
    if isinstance(value, dict) and {role_of(value), role_name(value.get("type"))} & (_RESULTS - {"function"}):
        return
    for key, item in _items(value):
        if key in _NAMING_KEYS and not isinstance(item, dict):
            yield from (text for _, text in strings(item))
        elif key not in ("arguments", "input"):
            yield from [own for own, one in _items(item) if one is not None] if key == "properties" else ()
            yield from schema_words(item)


def strings(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Each with the key that is nearest to it."""
    if isinstance(value, str):
        yield key, value
    for own, item in _items(value):
        yield from strings(item, own or key)


def _values_after(label: re.Pattern[str], text: str) -> Iterator[Any]:
    end = 0
    for found in label.finditer(text):
        with suppress(ValueError, RecursionError):
            if found.start() >= end:
                value, end = _decode(text, found.end())
                yield from () if is_too_deep(value) else [value]


def _items(value: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        yield from value.items()
    elif isinstance(value, list):
        yield from (item if isinstance(item, tuple) else ("", item) for item in value)
