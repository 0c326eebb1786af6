"""What the loader of LLaMA-Factory 0.9 makes of a row under an entry of `dataset_info.json`."""

import re
from typing import Any, NamedTuple

from translation_pipeline.corpus.fields.paths import embedded_json
from translation_pipeline.errors import TextError
from translation_pipeline.export.chats import Row
from translation_pipeline.export.turns import listed

Entry = dict[str, Any]
SHAREGPT_TAGS = {
    "role_tag": "from",
    "content_tag": "value",
    "user_tag": "human",
    "assistant_tag": "gpt",
    "observation_tag": "observation",
    "function_tag": "function_call",
    "system_tag": "system",
}
_TURNS = (("user_tag", "observation_tag"), ("assistant_tag", "function_tag"))  # they must alternate
_CALL = re.compile("<tool_call>(.*?)</tool_call>", re.S)


class Loaded(NamedTuple):
    system: str
    turns: list[tuple[str, Any]]  # a pair's answers are the last two
    tools: Any


def loaded(entry: Entry, row: Row) -> Loaded:
    """Raises TextError for a row that it would skip, or fail on."""
    values = {key: row[column] for key, column in entry["columns"].items()}
    system, tools = values.get("system") or "", values.get("tools") or "[]"
    if entry["formatting"] == "alpaca":
        asked = "\n".join(filter(None, [values.get("prompt"), values.get("query")]))
        texts = [*(text for pair in values.get("history") or () for text in listed(pair)), asked]
        turns = [(_TURNS[at % 2][0], text) for at, text in enumerate(texts)]
        answers = [("assistant_tag", values[key]) for key in ("response", "chosen", "rejected") if key in values]
    else:
        tags = entry.get("tags", SHAREGPT_TAGS)
        turns = [_turn(turn, tags) for turn in values["messages"] or ()]
        if turns and turns[0][0] == "system_tag":
            system = turns.pop(0)[1]
        answers = [_turn(values[key], tags) for key in ("chosen", "rejected") if key in values]
    _require_alternating(turns + answers[:1])
    _require_alternating(turns + answers[-1:])
    if not all(isinstance(text, str) for text in (system, tools, *(text for _, text in turns + answers))):
        raise TextError("a turn is not text")
    if "kto_tag" in values and not isinstance(values["kto_tag"], bool):
        raise TextError("its label is neither true nor false")
    said = [(role, _calls(text) if role == "function_tag" else text) for role, text in turns + answers]
    return Loaded(system, said, embedded_json(tools))


def _turn(turn: Any, tags: dict[str, str]) -> tuple[str, Any]:
    if not isinstance(turn, dict):
        raise TextError("a turn is not an object")
    role = next((tag for tag, name in tags.items() if name == turn.get(tags["role_tag"])), "")
    return role, turn.get(tags["content_tag"])


def _require_alternating(turns: list[tuple[str, Any]]) -> None:
    for at, (role, _) in enumerate(turns):
        if role not in _TURNS[at % 2]:
            raise TextError(f"its turns do not alternate between the user and the assistant, at turn {at + 1}")
    if not turns or len(turns) % 2:
        raise TextError("it does not end with an answer")


def _calls(text: str) -> tuple[str, list[tuple[Any, Any]]]:
    """The words of the turn, and each call's name and arguments."""
    found = _CALL.search(text)
    calls = listed(embedded_json(found[1] if found else text))
    if not all(isinstance(one, dict) and {"name", "arguments"} <= one.keys() for one in calls):
        raise TextError("a tool call is not JSON with a name and arguments")
    return text.replace(found[0], "") if found else "", [(one["name"], one["arguments"]) for one in calls]
