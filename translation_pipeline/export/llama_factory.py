"""The `dataset_info.json` by which LLaMA-Factory reads an export."""

import json
from pathlib import Path
from typing import Any

import pyarrow as pa

from translation_pipeline.corpus.folder import Folder
from translation_pipeline.corpus.formats import open_shard
from translation_pipeline.corpus.formats.json_lines import JsonLinesShard
from translation_pipeline.corpus.formats.shard import ReadOptions
from translation_pipeline.corpus.json_values import holds_json, is_list, json_text
from translation_pipeline.export.chats import Row, rows_of, sharegpt_turns

_FOLDER = "llama-factory"
_NAMES = {  # by LLaMA-Factory's own
    "messages": ("conversations", "messages", "conversation", "prompt"),
    "prompt": ("instruction", "prompt", "question", "problem"),
    "query": ("input", "context"),
    "response": ("output", "response", "completion", "answer", "solution"),
    "kto_tag": ("label", "kto_tag"),
    **{name: (name,) for name in ("chosen", "rejected", "system", "history", "tools")},
}
_OPENAI_TAGS = {"role_tag": "role", "content_tag": "content", "user_tag": "user", "assistant_tag": "assistant"}


def describe(folder: Path, schema: pa.Schema, splits: dict[str, list[str]]) -> list[str]:
    """Returns the datasets' names, one for each split. There are none for rows that are no chats, tasks or pairs.

    Its loader takes one file for a split, and cannot read JSON columns. Where need be, it gets a copy in JSON Lines.
    """
    if not (columns := _columns(schema)):
        return []
    is_chat = "messages" in columns or ("chosen" in columns and is_list(schema.field("chosen").type))
    turn = schema.field(columns["messages"]).type.value_type if "messages" in columns else pa.null()
    keys = {one.name for one in turn} if pa.types.is_struct(turn) else set()
    is_plain = not any(is_list(schema.field(columns[key]).type) for key in ("chosen", "tools") if key in columns)
    is_native = (
        is_plain
        and not holds_json(pa.struct(schema))
        and (not is_chat or keys in ({"from", "value"}, {"role", "content"}))
    )
    entries = {}
    for split, files in splits.items():
        entry: dict[str, Any] = {"formatting": "sharegpt" if is_chat else "alpaca", "ranking": "chosen" in columns}
        if is_native and len(files) == 1:
            unused = {} if is_chat else dict.fromkeys(("query", "response"))  # or it looks for its default names
            entry |= {"file_name": files[0], "columns": unused | columns} | (
                {"tags": _OPENAI_TAGS} if "role" in keys else {}
            )
        else:
            names = _copy(folder, files, name := f"{_FOLDER}/{split}.jsonl", columns, is_chat)
            entry |= {
                "file_name": name,
                "columns": ({} if is_chat else dict.fromkeys(("query", "response"))) | {one: one for one in names},
            }
        entries[split] = entry
    (folder / "dataset_info.json").write_text(json.dumps(entries, indent=2) + "\n", "utf-8")
    return list(entries)


def _columns(schema: pa.Schema) -> dict[str, str]:
    def fits(key: str, kind: pa.DataType) -> bool:
        if key in ("prompt", "query", "response", "system"):
            return kind in (pa.string(), pa.large_string())
        return is_list(kind) if key in ("messages", "history") else kind == pa.bool_() if key == "kto_tag" else True

    found = {
        key: name
        for key, names in _NAMES.items()
        if (name := next((one for one in names if one in schema.names and fits(key, schema.field(one).type)), None))
    }
    is_pair = {"chosen", "rejected"} <= found.keys()
    unused = {"response"} if is_pair else {"chosen", "rejected"}
    if "messages" in found or (is_pair and is_list(schema.field("chosen").type)):
        unused |= {"prompt", "query", "response", "history"}
    elif not ("prompt" in found and (is_pair or "response" in found)):
        return {}
    return {key: name for key, name in found.items() if key not in unused}


def _copy(folder: Path, files: list[str], name: str, columns: dict[str, str], is_chat: bool) -> list[str]:
    """Returns the copy's columns."""
    (folder / _FOLDER).mkdir(exist_ok=True)
    exported, row = Folder(str(folder)), Row()
    with (folder / name).open("w", encoding="utf-8") as copy:
        for shard in (open_shard(exported, file, ReadOptions()) for file in filter(None, map(exported.find, files))):
            assert shard
            rows = (
                shard.objects()
                if isinstance(shard, JsonLinesShard)
                else (one for batch in shard.batches() for one in rows_of(batch.rows))
            )
            for source in rows:
                row = {key: source[column] for key, column in columns.items()}
                row = _as_sharegpt(row) if is_chat else row
                if "tools" in row and not isinstance(row["tools"], str):
                    row["tools"] = (
                        json_text([one.get("function") or one for one in row["tools"]]) if row["tools"] else ""
                    )
                copy.write(json_text(row) + "\n")
    return list(row)


def _as_sharegpt(row: Row) -> Row:
    """Each side of a pair is its last turn. What comes before that belongs to the chat."""
    row["messages"] = sharegpt_turns(row.get("messages") or [])
    for side in (side for side in ("chosen", "rejected") if side in row):
        value = {"from": "gpt", "value": row[side]} if isinstance(row[side], str) else row[side]
        *before, row[side] = sharegpt_turns(value if isinstance(value, list) else [value])
        row["messages"] = row["messages"] or before
    return row
