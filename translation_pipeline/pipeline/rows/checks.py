"""Applies the checks that need more of a row than one segment."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from translation_pipeline import quality
from translation_pipeline.corpus.fields.paths import CALL_KEYS, embedded_json, role_of
from translation_pipeline.pipeline.rows.row import Row, Text
from translation_pipeline.quality import Finding
from translation_pipeline.settings import Settings

_CHOICE = re.compile(r"choice|option|ending|candidate|distractor|^(?:answer_?|op|sol)?[a-j\d]$", re.I)
_PROMPT = re.compile(r"prompt|instruction|question|query|problem|task|turns", re.I)
_NO_PROMPT = re.compile(r"output|answer|solution|chosen|rejected|completion|response|tools|functions", re.I)
_USER_TURN = re.compile(r"^(?:Human|User): (.*?)(?=^Assistant:|\Z)", re.I | re.M | re.S)
_LONGEST_UNNAMED_PROMPT = 2000  # characters; a longer text is a document, which may mention grammar and ask nothing
_CALL_ROLES = ("function_call", "tool_call")


def mark_language_bound(row: Row, settings: Settings) -> None:
    """Flags or skips a row whose prompt asks for something that only its source language can do."""
    for text in () if settings.language_bound == "ignore" else row.all_texts():
        for prompt in () if text.is_given else _prompts(text):
            if finding := quality.language_bound(prompt, settings.source_lang, settings.target_lang):
                if settings.language_bound == "skip":
                    row.skipped, row.texts, row.errors = finding, {}, {}
                else:
                    row.findings.append((text.column, finding))
                return


def translation_findings(row: Row, finals: Mapping[Text, str]) -> Iterator[tuple[str, Finding]]:
    """Each with its column."""
    if len(finals) > 1:
        yield from _equal_choices(finals)
    for column, cell in row.cells.items():
        if isinstance(cell.value, list) and (calls := list(_call_arguments(cell.value))):
            prompts = [text for text in row.texts.get(column, ()) if text.origin.role == "user" and text in finals]
            sources, translations = [text.source for text in prompts], [finals[text] for text in prompts]
            if finding := quality.translated_arguments(calls, sources, translations):
                yield column, finding


def _prompts(text: Text) -> list[str]:
    role, path = text.origin.role, text.origin.path
    if role:
        return [text.source] if role in ("user", "system") and ".reasoning" not in path else []
    if turns := _USER_TURN.findall(text.source):
        return turns
    if _NO_PROMPT.search(path) or _CHOICE.search(path):
        return []
    return [text.source] if len(text.source) <= _LONGEST_UNNAMED_PROMPT or _PROMPT.search(path) else []


def _equal_choices(finals: Mapping[Text, str]) -> Iterator[tuple[str, Finding]]:
    by_path: defaultdict[str, list[Text]] = defaultdict(list)
    for text in finals:
        if not text.origin.role and _CHOICE.search(text.origin.path):
            by_path[text.origin.path].append(text)
    # The choices are one list, or one to a column.
    singles = [texts[0] for texts in by_path.values() if len(texts) == 1]
    for choices in (*by_path.values(), singles):
        if all(text.is_given for text in choices):
            continue
        if finding := quality.equal_choices([text.source for text in choices], [finals[text] for text in choices]):
            yield choices[0].column, finding


def _call_arguments(messages: list[Any]) -> Iterator[Any]:
    for message in messages:
        if isinstance(message, dict):
            for key in (*CALL_KEYS, *(("content", "value") if role_of(message) in _CALL_ROLES else ())):
                yield from _arguments(message.get(key))


def _arguments(call: Any) -> Iterator[Any]:
    """Calls and their arguments come as objects or as JSON text."""
    call = embedded_json(call) if isinstance(call, str) else call
    if isinstance(call, list):
        for one in call:
            yield from _arguments(one)
    elif isinstance(call, dict):
        yield from _arguments(call.get("function"))
        if arguments := call.get("arguments"):
            yield embedded_json(arguments) if isinstance(arguments, str) else arguments
