"""The tool calls and schemas of a row, in any form: objects, JSON text, or JSON within a message's text."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

from translation_pipeline.corpus.fields.paths import CALL_KEYS, embedded_json, is_machine_turn
from translation_pipeline.corpus.json_values import is_too_deep

_ARGUMENTS = re.compile(r"""["']arguments["']\s*:\s*'?""")
_SCHEMA_VALUES = re.compile(r'"(?:enum|const|default)"\s*:\s*')
_JSON_STRING = re.compile(r'"(?:[^"\\\n]|\\.)*+"(?P<is_key>\s*:)?')
_NAMING_KEYS = ("name", "enum", "const", "default", "required")
_NOT_WORDS_KEY = re.compile(
    r"(?i:(?:^|_)(?:id|code|date|time|url|path|sql|currency|symbol|password|email|username)s?$)|Id$"
)
_NOT_WORDS = re.compile(r"[=;{}<>_@\\]|://|^\S*[\d./]\S+$|^[A-Z]{2,6}$|^(?:true|false|null|none)$|\w\(.*\)")
_DATE = re.compile(r"(?i)(?:\d+(?:st|nd|rd|th)?|[ap]m|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*|\W)+")
_LONGEST_ARGUMENT = 1000
_decode = json.JSONDecoder().raw_decode


def arguments(value: Any) -> Iterator[tuple[str, str]]:
    """Each string among the calls' arguments, with its key."""
    if isinstance(value, str):
        for found in _values_after(_ARGUMENTS, value) if "arguments" in value else ():
            yield from _strings((embedded_json(found) if isinstance(found, str) else found), "")
    for key, item in _items(value):
        if key == "arguments" or (key == "input" and isinstance(value, dict) and value.get("type") == "tool_use"):
            yield from _strings(embedded_json(item) if isinstance(item, str) else item, "")
        else:
            yield from arguments(item)


def schema_words(value: Any) -> Iterator[str]:
    """The names of tools and parameters, and the values that a schema allows."""
    if isinstance(value, str) and '"' in value:
        inner = embedded_json(value)
        listed = _values_after(_SCHEMA_VALUES, value)
        yield from schema_words(inner) if inner else (text for one in listed for _, text in _strings(one, ""))
    for key, item in _items(value):
        if key in _NAMING_KEYS and not isinstance(item, dict):
            yield from (text for _, text in _strings(item, ""))
        elif key != "arguments":
            yield from [own for own, one in _items(item) if one is not None] if key == "properties" else ()
            yield from schema_words(item)


def is_words(key: str, argument: str) -> bool:
    """Whether an argument is language, and no id, date or code."""
    is_plain = sum(map(str.isalpha, argument)) > 2 and len(argument) <= _LONGEST_ARGUMENT and argument.isprintable()
    is_date = is_plain and any(map(str.isdigit, argument)) and not _DATE.sub("", argument[:60])
    return is_plain and not (is_date or _NOT_WORDS_KEY.search(key) or _NOT_WORDS.search(argument))


def with_arguments(value: Any, translations: Mapping[str, str], is_machine: bool = False) -> Any:
    """Puts translations in the place of these arguments, in calls and in the tools' results. Keys and names stay."""
    if isinstance(value, list):
        return [with_arguments(item, translations, is_machine) for item in value]
    if isinstance(value, tuple):
        return value[0], with_arguments(value[1], translations, is_machine)
    if isinstance(value, dict):
        is_own = is_machine or is_machine_turn(value)
        is_frame = is_machine_turn(value) or "arguments" in value or "function" in value
        kept = ("role", "from", "type", "id", "tool_call_id", "name") if is_frame else ()
        return {
            key: item if key in kept else with_arguments(item, translations, is_own or key in (*CALL_KEYS, "arguments"))
            for key, item in value.items()
        }
    if not isinstance(value, str):
        return value
    if "{" in value or value.lstrip().startswith("["):
        return _JSON_STRING.sub(lambda found: _in_json(found, translations, is_machine), value)
    return _echoed(value, translations) if is_machine else value


def _in_json(found: re.Match[str], translations: Mapping[str, str], is_machine: bool) -> str:
    before, after = found.string[max(found.start() - 20, 0) : found.start()], found.string[found.end() :][:40]
    is_tools_name = re.search(r'"name"\s*:\s*$', before) and re.match(
        r'\s*,\s*"(?:arguments|parameters|description)"', after
    )
    with suppress(ValueError):
        if not (found["is_key"] or is_tools_name) and (is_machine or before.rstrip().endswith((":", "[", ","))):
            text = json.loads(found[0])
            changed = with_arguments(text, translations, True)
            return found[0] if changed == text else json.dumps(changed, ensure_ascii=False)
    return found[0]


def _echoed(text: str, translations: Mapping[str, str]) -> str:
    pattern = "|".join(map(re.escape, sorted(translations, key=len, reverse=True)))
    return re.sub(rf"(?<![\w/@.-])(?:{pattern})(?![\w/@-]|\.\w)", lambda found: translations[found[0]], text)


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


def _strings(value: Any, key: str) -> Iterator[tuple[str, str]]:
    if isinstance(value, str):
        yield key, value
    for own, item in _items(value):
        yield from _strings(item, own or key)
