"""A row as one example to train on: a chat, and the answers that may end it."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from translation_pipeline.corpus.fields.shape import Part
from translation_pipeline.errors import TextError
from translation_pipeline.export.chats import Row, tools_of
from translation_pipeline.export.turns import Turn, turns_of

Parts = Mapping[Part, list[str]]


class Example(NamedTuple):
    chats: list[list[Turn]]  # one, or the chosen and the rejected; each is whole
    tools: list[dict[str, Any]]


def is_pair(parts: Parts) -> bool:
    return Part.CHOSEN in parts and Part.REJECTED in parts


def example_of(row: Row, parts: Parts) -> Example:
    """Datasets repeat a chat's texts in other columns, so a column is used only where the chat needs it.

    Whether that leaves out a text is for the proof to find. Raises TextError.
    """

    def chats(part: Part) -> list[list[Turn]]:
        return [turns for name in parts.get(part, ()) if (turns := turns_of(row[name], part))]

    def texts(part: Part) -> list[str]:
        return [row[name] for name in parts.get(part, ()) if isinstance(row[name], str) and row[name]]

    def ending(part: Part) -> list[Turn]:
        answer = max(texts(part), key=len, default="")  # a solution holds its short answer
        return next(iter(chats(part)), [{"role": "assistant", "content": answer}])

    chat = next(iter(chats(Part.PROMPT) + chats(Part.CHAT) + chats(Part.CONTEXT)), [])
    asked = [*sorted(texts(Part.PROMPT), key=len)[-1:], *texts(Part.CONTEXT)]
    if not chat and (asked or Part.PROMPT in parts or Part.CONTEXT in parts):
        chat = [{"role": "user", "content": "\n".join(asked)}]
    chat = [*(turn for turns in chats(Part.HISTORY) for turn in turns), *chat]
    is_answered = bool(chat) and chat[-1]["role"] == "assistant"
    if is_pair(parts):
        endings, chat = [ending(Part.CHOSEN), ending(Part.REJECTED)], chat[:-1] if is_answered else chat
    else:
        endings = [ending(Part.ANSWER) if Part.ANSWER in parts and not is_answered else []]
    wholes = [own if own and own[0]["role"] != "assistant" else chat + own for own in endings]
    system = [{"role": "system", "content": text} for text in texts(Part.SYSTEM)]
    tools = [tools_of(row[name]) for name in parts.get(Part.TOOLS, ())]
    if None in tools:
        raise TextError("its tools are not a list of definitions in JSON")
    return Example(
        [[*(turn for turn in system if turn not in own), *own] for own in wholes],
        [one for own in tools for one in own or ()],
    )
