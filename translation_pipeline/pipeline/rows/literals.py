"""Finds the values that a program must match exactly, and that therefore stay as they are in all of a row's texts."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

from translation_pipeline.corpus.fields import answers, calls
from translation_pipeline.corpus.fields.paths import SourceText, embedded_json
from translation_pipeline.corpus.fields.selection import SourceRow
from translation_pipeline.text.protect import mentions
from translation_pipeline.text.protect.mentions import whole

_QUOTED = re.compile(
    r"""(?<!\w)(?:"([^"\n]{1,60}?)[.,]?"|'([^'\n]{1,60}?)[.,]?'|“([^”\n]{1,60}?)[.,]?”|‘([^’\n]{1,60}?)[.,]?’)(?!\w)"""
    r"|\b(\w++)\(\)|\b((?:[A-Z][a-z\d]++){2,})\b"  # a class's name, or a brand's
)
_OPENING = re.compile(r"[\"'“‘(A-Z](?:(?<=\()\)|(?<=[a-z\d][A-Z])|(?<!\w.)(?<![(A-Z]))")
_SYNTAX = re.compile(r"\w\(.*\)|\breturn\b|^\s*[\[{]")
_EXPECTED = re.compile(r"""(?:==|\breturn|\bprint\()\s*(["'])([^"'\n]{1,60})\1""")
_INPUT_KEY, _OUTPUT_KEY = re.compile("input|stdin", re.I), re.compile("output|stdout|expected", re.I)
_WORDING_KEY = re.compile("word|phrase|marker|split+er|prompt|prefix|suffix|substring|option", re.I)
_RUN_OF_WORDS = re.compile(r"[^\W\d_]{2,}(?: [^\W\d_]+)*")
_LETTER = re.compile(r"[^\W\d_]")
_LABEL = r"[A-Z][A-Za-z]++(?: [A-Za-z]++){0,2}"
_SLOT = r"(?:\$[A-Za-z]\w*|<[\w ]+>|\[[\w ]+\]|\{+[\w ]+\}+|\$?\\boxed|\(?X\b|\.\.\.|…|__)"
_MARKER = re.compile(
    rf"""(?<![\w'])(?P<label>{_LABEL}:)(?: ?(?P<slot>{_SLOT})|(?=["'”’`]))"""
    rf"""|["“'](?P<phrase>[A-Za-z][A-Za-z, ]{{5,40}}?):? {_SLOT}"""
)
# With its marker masked, nothing would show a model or a check that the letter is an option.
_OPTION = r"(?m::? (?:\([A-Z]\)|[A-Z](?=[.\"'”]|\s*$)))?"
_FORM = re.compile(r"(?i)\b(?:form|format\w*|template|line|(?:end|finish|conclud|start|begin|prefix|preced)\w{0,4})\b")
_MOST_STRINGS, _HEAD_CHARS, _LONGEST, _MOST_WORDS, _FORM_CHARS = 200, 2000, 120, 10, 200


class Literal(NamedTuple):
    value: str
    pattern: str
    is_masked: bool = True  # otherwise a text that has it cannot be translated
    is_of_schema: bool = False


def literals(row: SourceRow, texts: Sequence[SourceText], prose: str, prompts: Sequence[str]) -> Iterator[Literal]:
    """`prose` is what the texts have outside their code."""
    yield from _quoted_from_code(row, texts, prose)
    for prompt in prompts:
        yield from _markers(prompt)
    lowered = prose.lower()
    for column, cell in row.others.items():
        if answers.is_checker(column) or answers.is_answer(column):
            found = (one for key, text in islice(_data(cell, column), _MOST_STRINGS) for one in _checked(key, text))
            for value, form in dict.fromkeys(found):
                if form is mentions.anywhere and len(value.split()) > _MOST_WORDS:
                    yield Literal(value, form(value), is_masked=False)
                elif value.lower() in lowered and _LETTER.search(value):
                    yield Literal(value, form(value))


def _data(cell: Any, column: str) -> Iterator[tuple[str, str]]:
    for key, text in calls.strings(cell, column):
        inner = embedded_json(text) if not (_INPUT_KEY.fullmatch(key) or _OUTPUT_KEY.fullmatch(key)) else None
        yield from calls.strings(inner, key) if inner else [(key, text)]


def _checked(key: str, text: str) -> Iterator[tuple[str, Callable[[str], str]]]:
    """What one string of a checker's data asks for, each with the function that makes its pattern."""
    lines = [line for line in map(str.strip, text[:_HEAD_CHARS].splitlines()) if 1 < len(line) <= _LONGEST]
    if _OUTPUT_KEY.search(key):
        words = (one for line in lines for one in (line, *_RUN_OF_WORDS.findall(line)))
        yield from ((one, mentions.as_output) for one in words)
    elif _INPUT_KEY.search(key):
        yield from ((line, mentions.as_data) for line in lines)
    elif _WORDING_KEY.search(key) and not answers.is_answer(key):
        yield from [(text.strip(), mentions.anywhere)] * bool(text.strip())
    else:
        yield from ((found[2], mentions.as_output) for found in _EXPECTED.finditer(text))


def _markers(prompt: str) -> Iterator[Literal]:
    """The fixed words of a form that the reply is told to have, such as `Answer: $Answer`."""
    for found in _MARKER.finditer(prompt) if ":" in prompt or '"' in prompt or "'" in prompt or "“" in prompt else ():
        if _FORM.search(prompt, max(found.start() - _FORM_CHARS, 0), found.end()):
            label = re.sub(r".* (?:form|format|with|as|line|like) ", "", found["label"] or "")
            if found["phrase"]:
                yield Literal(found["phrase"], f"(?i:{whole(found['phrase'])}){_OPTION}")
            elif label[0].isupper() and not _FORM.search(label):
                yield Literal(label, whole(label) + _OPTION)
                if (slot := found["slot"] or "")[1:].isalpha():
                    yield Literal(slot, whole(slot))


def _quoted_from_code(row: SourceRow, texts: Sequence[SourceText], prose: str) -> Iterator[Literal]:
    """Such as the string that a function must return, a class's name, or a value that a schema lists."""
    if not _OPENING.search(prose):
        return
    listed = set(calls.schema_words(list(row.values.values())))
    programs = (text for _, text in calls.strings(list(row.others.values())) if _SYNTAX.search(text))
    everything = "\n".join([*(text.value for text in texts), *programs])
    if not (listed or any(everything.count(sign) > prose.count(sign) for sign in ('"', "'", "(", "class "))):
        return
    quoted = {one[one.lastindex or 0]: (one.lastindex or 0) > 4 for one in _QUOTED.finditer(prose)}
    echoed = {one.text for one in row.tool_values}
    for words, is_name in ((words, is_name) for words, is_name in quoted.items() if _LETTER.search(words)):
        pattern = whole(words) if is_name else mentions.as_data(words)
        if words in listed:
            yield Literal(words, pattern, is_of_schema=not is_name and words.replace(" ", "").isalpha())
        elif words not in echoed and _is_in_code(words, everything, prose):
            yield Literal(words, pattern)


def _is_in_code(name: str, everything: str, prose: str) -> bool:
    """Whether the row has it as a literal, a call or a class more often than its prose does."""
    if everything.count(name) <= prose.count(name):
        return False
    used = re.compile(rf"""["']{re.escape(name)}["']|\b{re.escape(name)}\(|\bclass {re.escape(name)}\b""")
    return len(used.findall(everything)) > len(used.findall(prose))
