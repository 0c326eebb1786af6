"""The `dataset_info.json` by which LLaMA-Factory reads an export. It is written only if every row arrives whole."""

import json
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import groupby
from pathlib import Path

import pyarrow as pa

from translation_pipeline.corpus.fields.paths import REASONING_KEYS, SourceText
from translation_pipeline.corpus.fields.shape import Part
from translation_pipeline.corpus.json_values import holds_json, is_list, json_text
from translation_pipeline.errors import TextError
from translation_pipeline.export.chats import Row, parts_of
from translation_pipeline.export.configs import Splits, splits_among
from translation_pipeline.export.example import Example, Parts, example_of, is_pair
from translation_pipeline.export.llama_factory_loader import SHAREGPT_TAGS, Entry, Loaded, loaded
from translation_pipeline.export.proof import ExportedRow, require_all
from translation_pipeline.export.turns import Turn, decoded, text_of

_FOLDER = "llama-factory"
_OPENAI_TAGS = {"role_tag": "role", "content_tag": "content", "user_tag": "user", "assistant_tag": "assistant"}
_ROLES = {"user": "human", "assistant": "gpt", "tool": "observation", "system": "system", "developer": "system"}
_KEYS = {Part.SYSTEM: "system", Part.TOOLS: "tools", Part.CHOSEN: "chosen", Part.REJECTED: "rejected"}
_ALPACA_KEYS = {Part.PROMPT: "prompt", Part.CONTEXT: "query", Part.ANSWER: "response", Part.HISTORY: "history"}
_MEDIA = ("image", "images", "video", "videos", "audio", "audios")


class Description:
    """Each row is copied as ShareGPT's. A dataset's copy is deleted if its one data file gives the loader the same."""

    def __init__(
        self, folder: Path, datasets: Splits, schema: pa.Schema, translated: Sequence[str], written: pa.Schema
    ) -> None:
        """`schema` is that of the rows as they are translated, and `written` that of the data files."""
        self._folder, self._datasets, self._parts = folder, datasets, parts_of(schema, translated)
        self._names: dict[str, list[str]] = {}  # of each shard's datasets
        for name, shards in datasets.items():
            for shard in shards:
                self._names.setdefault(shard, []).append(name)
        labels = [one.name for one in schema if one.name in ("label", "kto_tag") and one.type == pa.bool_()]
        self._label = {"kto_tag": labels[0]} if labels and not is_pair(self._parts) else {}
        keys = ["messages", *["chosen", "rejected"] * is_pair(self._parts), "tools", *self._label]
        self._copied = self._entry("sharegpt", {key: key for key in keys})
        self._direct, self._unlike = self._direct_entry(written), set[str]()
        self.obstacle = _obstacle(schema, self._parts)  # why there is no description

    def add(self, shard: str, rows: Iterable[ExportedRow]) -> None:
        lines = []
        for place, texts, row, written in () if self.obstacle else rows:
            try:
                lines.append(self._line(shard, texts, row, written))
            except TextError as error:
                if any(text.value.strip() for text in texts):  # else there is nothing to train on
                    self.obstacle = f"in {place}, {error}"
                    return
        for name in self._names[shard] if lines else ():
            (self._folder / _FOLDER).mkdir(exist_ok=True)
            with (self._folder / _copy_of(name)).open("a", encoding="utf-8") as copy:
                copy.writelines(lines)

    def finish(self, files: Mapping[str, str]) -> list[str]:
        """`files` has the data file of each shard that gave rows. Returns the datasets' names."""
        entries, datasets = {}, splits_among(self._datasets, files)
        for name, (shard, *more) in () if self.obstacle else datasets.items():
            if not (copy := self._folder / _copy_of(name)).exists():
                self.obstacle = f"no row of {name} has a text"
            # Its loader takes one file, and guesses the types of JSON Lines from the first rows.
            elif self._direct and not more and shard not in self._unlike and files[shard].endswith(".parquet"):
                entries[name] = {"file_name": files[shard], **self._direct}
                copy.unlink()
            else:
                entries[name] = {"file_name": _copy_of(name), **self._copied}
        if self.obstacle or not any((self._folder / _FOLDER).iterdir()):
            shutil.rmtree(self._folder / _FOLDER, ignore_errors=True)
        if self.obstacle:
            return []
        (self._folder / "dataset_info.json").write_text(json.dumps(entries, indent=2) + "\n", "utf-8")
        return list(entries)

    def _line(self, shard: str, texts: list[SourceText], row: Row, written: Row) -> str:
        copy = _sharegpt_row(example_of(row, self._parts)) | {key: row[name] for key, name in self._label.items()}
        read = loaded(self._copied, copy)
        require_all(texts, read)
        if shard not in self._unlike and self._read_directly(written) != read:
            self._unlike.add(shard)
        return json_text(copy) + "\n"

    def _read_directly(self, written: Row) -> Loaded | None:
        with suppress(TextError):
            return loaded(self._direct, written) if self._direct else None
        return None

    def _direct_entry(self, schema: pa.Schema) -> Entry | None:
        """One that may fit the data files. Its version of `datasets` cannot read JSON columns."""
        parts = parts_of(schema, [name for names in self._parts.values() for name in names if name in schema.names])
        kinds = {part: schema.field(names[0]).type for part, names in parts.items()}
        chat = next((part for part in (Part.PROMPT, Part.CHAT) if part in kinds and is_list(kinds[part])), None)
        keys = _KEYS | ({chat: "messages"} if chat else _ALPACA_KEYS)
        unused = ["response"] if is_pair(self._parts) else ["chosen", "rejected"]
        columns = {keys[part]: names[0] for part, names in parts.items() if part in keys and keys[part] not in unused}
        texts = (schema.field(columns[key]).type for key in ("prompt", "query") if key in columns)
        if holds_json(pa.struct(schema)) or any(map(pa.types.is_nested, texts)):
            return None
        entry = self._entry("sharegpt" if chat else "alpaca", columns | self._label)
        if chat and pa.types.is_struct(turn := kinds[chat].value_type) and "role" in turn.names:
            entry["tags"] = SHAREGPT_TAGS | _OPENAI_TAGS
        return entry

    def _entry(self, formatting: str, columns: dict[str, str]) -> Entry:
        return {"formatting": formatting, "ranking": is_pair(self._parts), "columns": columns}


def _copy_of(dataset: str) -> str:
    return f"{_FOLDER}/{dataset}.jsonl"


def _obstacle(schema: pa.Schema, parts: Parts) -> str | None:
    is_task = Part.ANSWER in parts and (Part.PROMPT in parts or Part.CONTEXT in parts)
    is_nested = any(pa.types.is_nested(schema.field(name).type) for name in parts.get(Part.PROMPT, ()))
    if not (is_task or is_nested or is_pair(parts) or Part.CHAT in parts or Part.HISTORY in parts):
        return "the rows are not chats, prompts with answers, or preference pairs"
    return next((f"its rows would lack the column {name}" for name in schema.names if name in _MEDIA), None)


def _sharegpt_row(example: Example) -> Row:
    row: Row = {"tools": json_text([one.get("function") or one for one in example.tools]) if example.tools else ""}
    chosen, *rejected = map(_sharegpt_turns, example.chats)
    if not rejected:
        return {"messages": chosen, **row}
    if chosen[:-1] != rejected[0][:-1]:
        raise TextError("chosen and rejected differ before their last turn")
    return {"messages": chosen[:-1], "chosen": chosen[-1], "rejected": rejected[0][-1], **row}


def _sharegpt_turns(turns: list[Turn]) -> list[Row]:
    """A speaker's turns in a row become one, since the two sides must alternate."""
    found = []
    for speaker, group in groupby(turns, lambda turn: _ROLES[turn["role"]]):
        role, own = speaker, list(group)
        text = ("\n" if role == "observation" else "\n\n").join(filter(None, map(_words, own)))
        if calls := [_call(one) for turn in own for one in turn.get("tool_calls") or ()]:
            called = json_text(calls[0] if len(calls) == 1 else calls)
            role, text = "function_call", f"{text}\n<tool_call>{called}</tool_call>" if text else called
        found.append({"from": role, "value": text})
    return found


def _words(turn: Turn) -> str:
    thoughts = "\n".join(dict.fromkeys(filter(None, (text_of(turn.get(key)) for key in REASONING_KEYS))))
    return f"<think>\n{thoughts}\n</think>\n\n" * bool(thoughts) + text_of(turn["content"])


def _call(call: Row) -> Row:
    if not (isinstance(function := call["function"], dict) and function.get("name")):
        raise TextError("a tool call has no name")
    given = function.get("arguments") or {}
    return {"name": function["name"], "arguments": given if (parsed := decoded(given)) is None else parsed}
