"""Reads a chat of any form as OpenAI's turns. A turn keeps its other keys."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from translation_pipeline.corpus.fields.paths import REASONING_KEYS, TEXT_KEYS, embedded_json, role_name, role_of
from translation_pipeline.corpus.fields.shape import Part, part_of
from translation_pipeline.corpus.json_values import json_text
from translation_pipeline.errors import TextError

Turn = dict[str, Any]
_CALLS = ("function_call", "tool_call", "tool_calls", "tool_use")
_RESULTS = ("tool", "tool_result", "tool_response", "ipython", "observation", "function", "function_response")
_ROLES = {
    **{role: role for role in ("system", "user", "assistant")},
    **dict.fromkeys(_CALLS, "assistant"),
    **dict.fromkeys((*_RESULTS, "function_call_output"), "tool"),
}
_KINDS = dict.fromkeys(_CALLS, "call") | dict.fromkeys(_RESULTS, "result") | dict.fromkeys(REASONING_KEYS, "thought")
_TEXT_TYPES = ("text", "input_text", "output_text")
_SPEAKERS = {Part.SYSTEM: "system", Part.PROMPT: "user", Part.CONTEXT: "user", Part.ANSWER: "assistant"}


def turns_of(value: Any, part: Part | None) -> list[Turn] | None:
    """None if the value of this part of a row is no chat. Raises TextError for a chat that cannot be read."""
    is_named = part in (Part.CHAT, Part.HISTORY)
    items = listed(decoded(value) if is_named else value)
    if not items or not all(isinstance(item, dict | list) for item in items):
        return None
    if all(isinstance(item, dict) and role_of(item) for item in items):
        has_text = any(key in item for item in items for key in (*TEXT_KEYS, "tool_calls"))
        if has_text and (part or any(role_of(item) in _ROLES for item in items)):
            roles = _roles(items, part)
            return [turn for item in items for turn in _turns(item, roles[role_of(item)])]
    exchanges = [_exchange(item) for item in items] if is_named else [[]]
    return [turn for own in exchanges for turn in own] if all(exchanges) else None


def text_of(content: Any) -> str:
    """Raises TextError if it has a picture or the like."""
    if content is None or isinstance(content, str):
        return content or ""
    if not isinstance(content, list):
        return json_text(content)
    if all(map(_is_text, content)):
        return "\n".join(map(_said, content))
    if kind := next((one["type"] for one in content if _is_medium(one)), None):
        raise TextError(f"a turn has a part of the type {kind!r}")
    return json_text(content)  # a tool's result


def listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def decoded(value: Any) -> Any:
    return embedded_json(value) if isinstance(value, str) else value


def _roles(items: list[Turn], part: Part | None) -> dict[str | None, str]:
    """A speaker of any other name is known where just one side of the chat is still free."""
    names = list(dict.fromkeys(map(role_of, items)))
    roles: dict[str | None, str] = {name: _ROLES[name] for name in names if name in _ROLES}
    unknown = [name for name in names if name not in roles]
    free = [one for one in ("user", "assistant") if one not in names]
    if len(items) == 1 and part in (Part.ANSWER, Part.CHOSEN, Part.REJECTED, Part.PROMPT):
        free = [_SPEAKERS.get(part, "assistant")]
    if unknown and not len(unknown) == len(free) == 1:
        raise TextError(f"nothing tells whether the role {unknown[0]!r} is the user or the assistant")
    return {**roles, **dict(zip(unknown, free, strict=False))}


def _exchange(item: Any) -> list[Turn]:
    """A question and its answer in one item: `[question, answer]`, or an object with a key for each."""
    if isinstance(item, list):
        if len(item) != 2 or not all(isinstance(one, str) for one in item):
            return []
        return [{"role": "user", "content": item[0]}, {"role": "assistant", "content": item[1]}]
    turns: dict[str, Turn] = {}
    used = set()
    for part, role in _SPEAKERS.items():
        for key in (key for key in item if part_of(key) is part and isinstance(item[key], str | None)):
            used.add(key)
            if item[key]:
                before = [turns[role]["content"]] if role in turns else []
                turns[role] = {"role": role, "content": "\n".join([*before, item[key]])}
    found = list(turns.values())
    others = {key: value for key, value in item.items() if key not in used and value is not None}
    return [*found[:-1], others | found[-1]] if found else []


def _turns(item: Turn, role: str) -> Iterator[Turn]:
    """Several, if the item holds tools' results as its parts."""
    key = next((key for key in TEXT_KEYS if item.get(key) is not None), "content")
    others = {name: value for name, value in item.items() if name not in ("role", "from", key) and value is not None}
    content, calls = (
        item.get(key, ""),
        [*_calls(others.pop("tool_calls", None)), *_calls(others.pop("function_call", None))],
    )
    if role_of(item) in _CALLS and content:
        content, calls = _split_call(content)
    elif role != "tool" and isinstance(content, list) and all(isinstance(one, dict) for one in content):
        parts = _by_kind(content)
        for one in parts["result"]:
            named = {"tool_call_id": one["tool_use_id"]} if "tool_use_id" in one else {}
            yield {"role": "tool", "content": text_of(_said(one)), **named}
        if parts["result"] and len(parts["result"]) == len(content):
            return
        if thoughts := [text_of(_said(one)) for one in parts["thought"]]:
            others["reasoning_content"] = "\n".join(filter(None, [others.get("reasoning_content"), *thoughts]))
        calls, content = [*calls, *parts["call"]], _content(parts["shown"], len(content))
    elif isinstance(content, list) and all(map(_is_text, content)):
        content = text_of(content)
    if calls:
        others["tool_calls"] = list(map(_call, calls))
    is_developer = item.get("role") == "developer"  # OpenAI's own name for the system
    yield {"role": "developer" if is_developer else role, "content": "" if content is None else content, **others}


def _by_kind(content: list[dict[str, Any]]) -> defaultdict[str, list[dict[str, Any]]]:
    found = defaultdict(list)
    for part in content:
        kind = _KINDS.get(role_name(part.get("type")) or "", "shown")
        found[kind].append({key: value for key, value in part.items() if value is not None})
    return found


def _content(shown: list[dict[str, Any]], count: int) -> str | list[dict[str, Any]]:
    """Parts that were OpenAI's already stay parts."""
    parts = [{"type": "text", "text": _said(one)} if _is_text(one) and "text" not in one else one for one in shown]
    return text_of(parts) if (parts != shown or len(parts) < count) and all(map(_is_text, parts)) else parts


def _split_call(content: Any) -> tuple[str, list[Any]]:
    """ShareGPT's call is JSON, perhaps within `<tool_call>` or after some thoughts."""
    if calls := decoded(content):
        return "", listed(calls)
    before, found, rest = str(content).partition("<tool_call>")
    before, closing, rest = (before, "", rest) if found else before.rpartition("</think>")
    inner, _, after = rest.partition("</tool_call>")
    if not (calls := decoded(inner)):
        raise TextError(f"a tool call is not JSON: {str(content)[:60]!r}")
    more = _split_call(after) if "<tool_call>" in after else (after, [])
    return (before + closing + more[0]).strip(), [*listed(calls), *more[1]]


def _calls(value: Any) -> list[Any]:
    """A table holds them as JSON text, and Parquet gives a turn without a call one of nulls."""
    calls = listed(value if (parsed := decoded(value)) is None else parsed)
    return [one for one in calls if (any(one.values()) if isinstance(one, dict) else one)]


def _call(value: Any) -> dict[str, Any]:
    call = value if not isinstance(value, dict) or {"name", "function"} & value.keys() else decoded(_said(value))
    if not (isinstance(call, dict) and {"name", "function"} & call.keys()):
        raise TextError(f"a tool call has no name: {json_text(value)[:60]}")
    if "function" in call:
        return call
    arguments: Any = next((call[key] for key in ("arguments", "input", "parameters") if key in call), {})
    named = {"id": call["id"]} if "id" in call else {}
    return {**named, "type": "function", "function": {"name": call["name"], "arguments": arguments}}


def _is_text(part: Any) -> bool:
    if not isinstance(part, dict):
        return isinstance(part, str)
    is_plain = part.get("type") in _TEXT_TYPES or part.keys() <= {*TEXT_KEYS}
    return is_plain and isinstance(_said(part), str)


def _is_medium(part: Any) -> bool:
    return isinstance(part, dict) and bool(re.search("image|audio|video|file", str(part.get("type"))))


def _said(part: Any) -> Any:
    if isinstance(part, str):
        return part
    return next((part[key] for key in (*TEXT_KEYS, *REASONING_KEYS) if part.get(key) is not None), "")
