"""Tells the free text in tool calls and results, which a person reads, from the codes, which a program matches."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from enum import Enum, auto
from functools import cached_property

import regex

from translation_pipeline.corpus.fields.calls import ToolValue

_CODE_KEY = re.compile(
    r"(?:^|_)(?:id|code|date|time|timezone|url|path|file|filename|sql|expression|formula|pattern|regex|currency|symbol"
    r"|password|email|(?:user|first|last|middle)_?name)s?$"
)
_SET_KEY = re.compile(r"(?:^|_)(?:type|kind|status|mode|unit|format|class|level|priority|method|sort|order)s?$")
_READERS_KEY = re.compile(
    r"(?:^|_)(?:thought|reasoning|answer|question|query|querie|keyword|title|headline|subject|summary|snippet|abstract"
    r"|description|message|text|content|body|note|comment)s?$"
)
_CODE = re.compile(r"[=;{}<>_@\\]|://|^\S*[\d./]\S+$|^[A-Z]{2,6}$|(?i:^(?:true|false|null|none)$)|\w\(.*\)")
_PROGRAM = re.compile(
    r"[{\[]\s*['\"]|<[!?]|<html|Traceback \(|(?i:select\s.{1,500}?\sfrom\s+\w+(?:\s+where\s|\s*;|\s*$))"
)
_DATE = re.compile(
    r"(?i)\d+(?:st|nd|rd|th)?|[ap]m|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*|[a-z]+day|\bat\b|\W"
)
_WORD = regex.compile(r"(?<!\S)[\"'(]?\p{L}[\p{L}\p{M}'’-]*+[\"'),.:;?!]*+(?!\S)|\p{Lo}{2}")
_SMALL_WORD = regex.compile(r"(?<!\S)[\p{Ll}\p{Lo}]{2}")
_HEAD_CHARS, _SENTENCE_WORDS, _LONGEST_MEMBER = 1000, 4, 5
# A field's values are a small set if they are so few, and each comes this often on average.
_MOST_MEMBERS, _REPEATS, _LEAST_SEEN = 12, 2.5, 5


class Kind(Enum):
    CODE = auto()
    UNCERTAIN = auto()  # it stays, unless somebody has translated it
    NAME = auto()  # it is translated where the chat quotes it
    FREE = auto()


class FieldValues:
    """How often each field of the tools has each value in a shard. Nothing is read until that is asked."""

    def __init__(self, rows: Callable[[], Iterable[Iterable[ToolValue]]] = tuple) -> None:
        self._rows = rows

    def __reduce__(self) -> tuple[type, tuple[()]]:
        """A row that waits on disk has been opened, and needs its shard no more."""
        return FieldValues, ()

    def kind(self, value: ToolValue, is_unrestricted: bool) -> Kind:
        """`is_unrestricted`: its tool has a schema, which does not mention it."""
        text, key = value.text.strip()[:_HEAD_CHARS], _key(value)
        words, is_read = len(_WORD.findall(text)), not key or bool(_READERS_KEY.search(key))
        is_sentence = words >= _SENTENCE_WORDS and 2 * words >= len(text.split())
        if value.is_run or not words or _CODE_KEY.search(key) or _PROGRAM.match(text):
            return Kind.CODE
        if not is_sentence and (_CODE.search(text) or sum(map(str.isalpha, text)) < 3 or _is_date(text)):
            return Kind.CODE
        if is_read and (words > 1 or not value.is_result):
            return Kind.FREE
        is_small = self._is_small.get(key) if words <= _LONGEST_MEMBER else False
        if is_small:
            return Kind.CODE
        if is_sentence and _SMALL_WORD.search(text):
            return Kind.FREE
        # `economy` and `pizza` look alike, and only a call with a wrong code fails.
        may_be_member = is_small is None and (_SET_KEY.search(key) or (words == 1 and text.islower()))
        may_be_member = may_be_member and not is_unrestricted
        return Kind.UNCERTAIN if may_be_member or value.is_result else Kind.NAME

    @cached_property
    def _is_small(self) -> dict[str, bool]:
        """For each field that is seen often enough to tell."""
        counts: defaultdict[str, Counter[int]] = defaultdict(Counter)
        for row in self._rows():
            for key, digest in {(_key(one), hash(one.text)) for one in row}:
                counts[key][digest] += 1
        seen = {key: (own.total(), len(own)) for key, own in counts.items() if own.total() >= _LEAST_SEEN}
        return {
            key: kinds <= _MOST_MEMBERS and total >= _REPEATS * kinds
            for key, (total, kinds) in seen.items()
            if total >= _REPEATS * kinds or kinds > _MOST_MEMBERS or kinds == total
        }


def _key(value: ToolValue) -> str:
    """Calls and results share a field by its name."""
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[ -]", "_", value.own[-1]).lower() if value.own else ""


def _is_date(text: str) -> bool:
    return any(map(str.isdigit, text)) and not _DATE.sub("", text[:60])
