"""The fields that a program checks a reply against: short answers, tests, a checker's arguments, and offsets."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import pyarrow as pa
import regex

from translation_pipeline.corpus.fields.paths import embedded_json
from translation_pipeline.corpus.json_values import is_list

_ANSWER = re.compile(
    r"(?:^|[._])(?:answers?|ground_?truths?|gold|gt)(?:[._](?:texts?|value|alias|aliases|target|spans?))?$", re.I
)
_CHECKER = re.compile(
    r"(?:^|_)(?:tests?|test_?cases?|input_output|io|kwargs|keywords|reward_model|verification_info)(?:_list)?$", re.I
)
_PROGRAM = re.compile(r"(?:^|_)(?:tools|functions?|code|solution)(?:_list)?$", re.I)
_OFFSET = re.compile(
    r"(?:^|[._])(?:(?P<start>start|begin|offset)|end|span)s?(?:_?(?:char|idx|index|pos|position|offset|byte|token)s?)?$",
    re.I,
)
_INTO_TEXT = re.compile("answer|char|token|span|byte|entit|mention", re.I)  # not into a recording, say
_WRAPPED = re.compile(r"\$?(?:\\(?:boxed|text\w*|mathrm)\{)+([^{}]*)\}+\$?")
_WORD = regex.compile(r"(?<![\\\w])\p{L}\p{Ll}{2,}+(?![\w(])|\p{Lo}|^(?i:no|up)$")
_NO_WORDS = re.compile(r"[\\{}=<>^_\n\[\]]")
_MOST_WORDS = 8


@lru_cache(256)
def is_answer(path: str) -> bool:
    return bool(_ANSWER.search(path))


@lru_cache(256)
def is_checker(column: str) -> bool:
    return bool(_CHECKER.search(column))


def may_be_linked(field: pa.Field) -> bool:
    """Whether a column that is not translated may hold values that the row's texts have too."""
    name = field.name
    return bool(is_checker(name) or is_answer(name) or _PROGRAM.search(name) or offset_paths(field))


def offset_paths(field: pa.Field, path: str = "") -> list[str]:
    """Those at or below the field whose names say that they point into a text."""
    path, kind = path or field.name, field.type
    if not kind.num_fields:
        return [path] * bool(_OFFSET.search(path) and _INTO_TEXT.search(path))
    inner = map(kind.field, range(kind.num_fields))
    return [found for one in inner for found in offset_paths(one, path if is_list(kind) else f"{path}.{one.name}")]


def fields(value: object, path: str) -> Iterator[tuple[str, str]]:
    """Each string, with its dotted path."""
    if isinstance(value, str) and (inner := embedded_json(value)) is not None:
        value = inner
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, list):
        yield from (found for item in value for found in fields(item, path))
    elif isinstance(value, dict):
        yield from (found for key, item in value.items() for found in fields(item, f"{path}.{key}"))


def bare(answer: str) -> str:
    """Without what only wraps it, such as `\\text{…}` or a full stop."""
    text = answer.strip()
    return (found[1] if (found := _WRAPPED.fullmatch(text)) else text).strip().removesuffix(".").removesuffix("。")


def is_words(answer: str) -> bool:
    """Whether it is a short answer in words, and no number, formula, letter or paragraph."""
    if len(answer) > 100 or not (text := bare(answer)):
        return False
    return len(text.split()) <= _MOST_WORDS and bool(_WORD.search(text)) and not _NO_WORDS.search(text)


class Offset(NamedTuple):
    path: str
    start: int
    words: str | None = None  # the field beside it that it locates; None if it fits no text
    text: int = 0  # the index of the text that has them there


def offsets(cells: Mapping[str, Any], texts: Sequence[str]) -> list[Offset]:
    found: list[Offset] = []

    def note(offset: Offset, _: str) -> None:
        found.append(offset)

    _Offsets(texts, note).walk(dict(cells), dict(cells), "")
    return found


def with_offsets(
    cells: Mapping[str, Any], translated: Mapping[str, Any], texts: Sequence[tuple[str, str | None]]
) -> tuple[dict[str, Any], list[Offset]]:
    """The translated cells with their offsets computed anew, and the offsets for which that could not be done.

    `texts` has each source with its translation.
    """
    lost: list[Offset] = []

    def moved(offset: Offset, words: str) -> int | None:
        source, translation = texts[offset.text]
        if translation is None and offset.words:  # the row has failed
            return None
        places = [one.start() for one in re.finditer(re.escape(words), translation or "")] if offset.words else []
        if not places or not words:
            lost.append(offset)
            return None
        # Of several, the one with as many before it as in the source.
        return places[min(source.count(offset.words or "", 0, offset.start), len(places) - 1)]

    return _Offsets([source for source, _ in texts], moved).walk(dict(cells), dict(translated), ""), lost


class _Offsets:
    """Walks a source and its translation in step."""

    def __init__(self, texts: Sequence[str], move: Callable[[Offset, str], int | None]) -> None:
        self._texts, self._move = texts, move

    def walk(self, source: Any, translated: Any, path: str) -> Any:
        if isinstance(source, list) and isinstance(translated, list) and len(source) == len(translated):
            return [self.walk(*pair, path) for pair in zip(source, translated, strict=True)]
        if not (isinstance(source, dict) and isinstance(translated, dict)):
            return translated
        changed = {key: self.walk(source.get(key), item, f"{path}{key}.") for key, item in translated.items()}
        named = {key: found for key in source if (found := _offset_name(key)) and _numbers(source[key])}
        ends = [key for key in named if not named[key]["start"]]
        for key in (key for key in named if named[key]["start"] or len(named) == len(ends)):
            for at in range(len(_numbers(source[key]))):
                self._place(source, changed, path, key, [one for one in ends if one != key], at)
        return changed

    def _place(
        self, source: dict[str, Any], changed: dict[str, Any], path: str, key: str, ends: list[str], at: int
    ) -> None:
        start = _numbers(source[key])[at]
        stops = {end: number for end in ends for number in _numbers(source[end])[at : at + 1]}
        for name, words in _strings_at(source, at) if start >= 0 else ():
            # An end is that of the last character, or one more.
            own = {end: stop - start - len(words) for end, stop in stops.items() if 0 <= start + len(words) - stop <= 1}
            fits = (index for index, text in enumerate(self._texts) if text != words and text.startswith(words, start))
            if (own or not stops) and (index := next(fits, None)) is not None:
                now = dict(_strings_at(changed, at)).get(name)
                if now is not None and (new := self._move(Offset(path + key, start, words, index), now)) is not None:
                    for field, number in ((key, new), *((end, new + len(now) + more) for end, more in own.items())):
                        changed[field] = _with_number(changed[field], at, number)
                return
        if start >= 0 and self._texts and _INTO_TEXT.search(path + key):
            self._move(Offset(path + key, start), "")


@lru_cache(1024)
def _offset_name(key: str) -> re.Match[str] | None:
    return _OFFSET.search(key)


def _numbers(value: Any) -> list[int]:
    """CSV has only text."""
    items = value if isinstance(value, list) else [value]
    is_whole = all(type(one) is int or (isinstance(one, str) and one.isdecimal() and len(one) < 12) for one in items)
    return [int(one) for one in items] if is_whole else []


def _with_number(value: Any, at: int, number: int) -> Any:
    if isinstance(value, list):
        return [_with_number(one, 0, number) if index == at else one for index, one in enumerate(value)]
    return str(number) if isinstance(value, str) else number


def _strings_at(item: dict[str, Any], at: int) -> Iterator[tuple[str, str]]:
    for key, value in item.items():
        one = value[at] if isinstance(value, list) and at < len(value) else value
        if isinstance(one, str) and one.strip() and not _offset_name(key):
            yield key, one
