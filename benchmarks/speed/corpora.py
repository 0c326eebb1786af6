"""The kinds of row that users have, made of public texts."""

import json
from itertools import islice

from benchmarks.speed.rig import different_sentences
from translation_pipeline_tests.public_data import ntrex, public

_WORDS = """old new main usual other whole small large early late same real next plain right final
    first last best true full clear simple basic common single total exact direct normal"""


def sentences() -> list[str]:
    return list(different_sentences(10_000))


def documents() -> list[str]:
    """Of ten paragraphs, each of two sentences."""
    supply = (_copy(one, word) for word in _WORDS.split() for one in ntrex("en"))
    return ["\n\n".join(" ".join(islice(supply, 2)) for _ in range(10)) for _ in range(800)]


def chats() -> list[list[dict]]:
    return _copies([row["messages"] for row in json.loads(public("llama-factory/kto_en_demo.json").read_text())], 16)


def traces() -> list[list[dict]]:
    """Four times as many as are under way at once. Those end together, and are then written on one core."""
    return _copies([json.loads(line)["messages"] for line in public("reasoning/traces.jsonl").open()], 30)


def _copies(rows: list[list[dict]], count: int) -> list[list[dict]]:
    return [
        [turn | {"content": _copy(turn["content"], word)} for turn in row]
        for word in _WORDS.split()[:count]
        for row in rows
    ]


def _copy(text: str, word: str) -> str:
    """Few of its segments are hits in the memory."""
    for usual in ("the", "a", "and", "is", "to", "of"):
        text = text.replace(f" {usual} ", f" {usual} {word} ")
    return text


CORPORA = {make.__name__: make for make in (sentences, documents, chats, traces)}
