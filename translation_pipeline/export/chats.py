"""Turns the chats of an export into OpenAI's, which TRL reads."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

import pyarrow as pa

from translation_pipeline.corpus.fields.paths import cells
from translation_pipeline.corpus.fields.shape import Part, RowShape, part_of
from translation_pipeline.corpus.json_values import array_of, holds_json, is_list
from translation_pipeline.errors import TextError
from translation_pipeline.export.turns import Turn, decoded, listed, turns_of

Row = dict[str, Any]
_PLAIN_TURNS = pa.list_(pa.struct([("role", pa.string()), ("content", pa.string())]))


def rows_of(batch: pa.RecordBatch) -> list[Row]:
    return [
        dict(zip(batch.schema.names, values, strict=True)) for values in zip(*map(cells, batch.columns), strict=True)
    ]


def batch_of(rows: list[Row], schema: pa.Schema) -> pa.RecordBatch:
    return pa.RecordBatch.from_arrays(
        [array_of([row[one.name] for row in rows], one.type) for one in schema], schema=schema
    )


def parts_of(schema: pa.Schema, translated: Sequence[str]) -> dict[Part, list[str]]:
    """A translated column that is nested may be a chat, whatever its name."""
    texts = [one.name for one in schema if _is_nested(one) or one.type in (pa.string(), pa.large_string())]
    parts = RowShape.columns(translated, [name for name in texts if name not in translated])
    if unnamed := [name for name in translated if not part_of(name) and _is_nested(schema.field(name))]:
        parts[Part.CHAT] = [*parts.get(Part.CHAT, ()), *unnamed]
    return parts


class OpenAIChats:
    """The chat is named `messages`, or `prompt` beside its answers. A system column becomes its first turn."""

    def __init__(self, schema: pa.Schema, translated: Sequence[str], batches: Iterable[pa.RecordBatch]) -> None:
        """The batches are read once, to see which columns hold chats, and what their turns hold."""
        parts = parts_of(schema, translated)
        self._chats, uneven, unparsed = dict[str, Part | None](), set[str](), set[str]()
        nested = [one.name for one in schema if _is_nested(one) or one.name in parts.get(Part.CHAT, ())]
        tools = parts.get(Part.TOOLS, [])
        for row in (row for batch in batches for row in rows_of(batch.select(list(dict.fromkeys(nested + tools))))):
            unparsed.update(name for name in tools if tools_of(row[name]) is None)
            for name in nested:
                turns: list[Turn] | None = []
                with suppress(TextError):  # `convert` names the row
                    turns = turns_of(row[name], part_of(name))
                if turns is not None:
                    self._chats[name] = part_of(name)
                    uneven.update(name for turn in turns if len(turn) > 2 or not isinstance(turn["content"], str))

        def chats(*wanted: Part) -> list[str]:
            return [name for part in wanted for name in parts.get(part, ()) if name in self._chats]

        main, sides = chats(Part.CHAT)[:1], chats(Part.CHOSEN, Part.REJECTED)
        usual = "prompt" if Part.CHOSEN in parts or chats(Part.ANSWER) else "messages"
        is_free = not {usual, "messages"} & set(schema.names)
        self._names = dict.fromkeys(main * is_free, usual)
        opened = [] if chats(Part.HISTORY) else main + chats(Part.PROMPT)
        self._openings = opened + sides
        self._systems = [name for name in parts.get(Part.SYSTEM, ()) if opened and name not in nested]
        self._tools = [name for name in tools if self._chats and name not in unparsed]
        kinds = {name: pa.list_(pa.json_()) if name in uneven else _PLAIN_TURNS for name in self._chats}
        kinds |= dict.fromkeys(self._tools, pa.list_(pa.json_()))
        fields = [(self._names.get(one.name, one.name), kinds.get(one.name, one.type)) for one in schema]
        self.schema = pa.schema([one for one in fields if one[0] not in self._systems], schema.metadata)

    def convert(self, row: Row) -> Row:
        """Raises TextError."""
        row = row | {name: self._turns(name, row[name]) for name in self._chats}
        opening = [name for name in self._openings if row[name] and row[name][0]["role"] != "assistant"]
        for system in reversed([{"role": "system", "content": row[name]} for name in self._systems if row[name]]):
            chats = {name: row[name] or [] for name in opening or self._openings[:1]}
            row |= {name: [system, *turns] for name, turns in chats.items() if system not in turns}
        for name in self._tools:
            tools = tools_of(row[name]) or []
            row[name] = [one if "function" in one else {"type": "function", "function": one} for one in tools] or None
        return {self._names.get(name, name): value for name, value in row.items() if name not in self._systems}

    def _turns(self, name: str, value: Any) -> list[Turn] | None:
        if not value:
            return None if value is None else []
        if (turns := turns_of(value, self._chats[name])) is None:
            raise TextError(f"{name} is a chat in other rows, but not here")
        return turns


def tools_of(value: Any) -> list[dict[str, Any]] | None:
    """None if the value is no list of definitions."""
    tools = [decoded(one) for one in listed(decoded(value))] if value else []
    return tools if all(isinstance(one, dict) for one in tools) else None


def _is_nested(field: pa.Field) -> bool:
    return is_list(field.type) or pa.types.is_struct(field.type) or holds_json(field.type)
