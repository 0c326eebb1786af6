"""Turns ShareGPT's chats into OpenAI's, which TRL reads, and the other way round for LLaMA-Factory."""

import json
from collections.abc import Iterable
from typing import Any

import pyarrow as pa

from translation_pipeline.corpus.fields.paths import cells, embedded_json, is_machine_turn, role_of
from translation_pipeline.corpus.json_values import array_of, is_list, json_text

Row = dict[str, Any]
_PLAIN_TURNS = pa.list_(pa.struct([("role", pa.string()), ("content", pa.string())]))
_SHAREGPT_ROLES = {"user": "human", "assistant": "gpt", "tool": "observation"}


def rows_of(batch: pa.RecordBatch) -> list[Row]:
    return [
        dict(zip(batch.schema.names, values, strict=True)) for values in zip(*map(cells, batch.columns), strict=True)
    ]


def batch_of(rows: list[Row], schema: pa.Schema) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays(
        [array_of([row[one.name] for row in rows], one.type) for one in schema], schema=schema
    )


class OpenAIChats:
    """`conversations` becomes `messages`, or `prompt` beside a pair. A `system` column becomes its first turn."""

    def __init__(self, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
        """The batches are read once, to see which columns hold chats and whether those have calls."""
        self._chats, has_calls = set[str](), False
        nested = [one.name for one in schema if pa.types.is_nested(one.type) or isinstance(one.type, pa.JsonType)]
        for name, value in (pair for batch in batches for row in rows_of(batch.select(nested)) for pair in row.items()):
            if turns := [turn for turn in _listed(value) if isinstance(turn, dict) and turn.get("from")]:
                self._chats.add(name)
                has_calls |= any(is_machine_turn(turn) or not isinstance(turn.get("value"), str) for turn in turns)
        usual = "prompt" if "chosen" in schema.names else "messages"
        self._main = next((name for name in ("conversations", "conversation") if name in self._chats), None)
        self._names: dict[str, str] = {self._main: usual} if self._main and usual not in schema.names else {}
        self._has_tools = bool(self._chats) and "tools" in schema.names and not is_list(schema.field("tools").type)
        kinds = dict.fromkeys(self._chats, pa.list_(pa.json_()) if has_calls else _PLAIN_TURNS)
        kinds |= {"tools": pa.list_(pa.json_())} if self._has_tools else {}
        fields = (one for one in schema if not (self._main and one.name == "system"))
        self.schema = pa.schema(
            [(self._names.get(one.name, one.name), kinds.get(one.name, one.type)) for one in fields]
        )

    def convert(self, batch: pa.RecordBatch) -> pa.RecordBatch:
        return batch_of(list(map(self._row, rows_of(batch))), self.schema)

    def _row(self, row: Row) -> Row:
        row |= {name: row[name] and [_openai_turn(turn) for turn in _listed(row[name])] for name in self._chats}
        if self._main and row.get("system") and row[self._main]:
            row[self._main].insert(0, {"role": "system", "content": row["system"]})
        if self._has_tools:
            tools = _listed(_parsed(row["tools"]) or [])
            row["tools"] = [
                one if "function" in one else {"type": "function", "function": one} for one in tools
            ] or None
        return {self._names.get(name, name): value for name, value in row.items()}


def _openai_turn(turn: Row) -> Row:
    role = role_of(turn)
    if not turn.get("from"):
        return turn
    if role == "function_call" and (calls := _parsed(turn["value"])):
        return {
            "role": "assistant",
            "content": "",
            "tool_calls": [{"type": "function", "function": one} for one in _listed(calls)],
        }
    return {"role": "tool" if role == "observation" else role, "content": turn.get("value")}


def sharegpt_turns(turns: list[Row]) -> list[Row]:
    """Results that follow one another become one turn, since the two sides must alternate."""
    found: list[Row] = []
    for turn in turns:
        role, text = role_of(turn) or "", turn.get("content", turn.get("value")) or turn.get("value") or ""
        if calls := [one.get("function") or one for one in turn.get("tool_calls") or ()]:
            calls = [{"name": one["name"], "arguments": _parsed(one.get("arguments")) or {}} for one in calls]
            role, text = "function_call", json_text(calls[0] if len(calls) == 1 else calls)
        if isinstance(text, list):
            text = "".join(part.get("text") or part.get("value") or "" for part in text)
        if role == "tool" and found and found[-1]["from"] == "observation":
            found[-1]["value"] += f"\n{text}"
        else:
            found.append(
                {"from": _SHAREGPT_ROLES.get(role, role), "value": text if isinstance(text, str) else json.dumps(text)}
            )
    return found


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _parsed(value: Any) -> Any:
    return embedded_json(value) if isinstance(value, str) else value
