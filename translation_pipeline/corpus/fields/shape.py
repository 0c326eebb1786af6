"""A row's shape: which of its texts are prompts, choices, sides of a pair or tools, and what follows what."""

import re
from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, auto
from functools import cached_property, lru_cache

from translation_pipeline.corpus.fields.answers import is_answer
from translation_pipeline.corpus.fields.paths import TOOL_COLUMNS, SourceText

_SIDES = ("chosen", "rejected")
_ANSWER = re.compile("output|answer|solution|chosen|rejected|completion|response", re.I)
_PROMPT = re.compile("prompt|instruction|question|query|problem|task|turns", re.I)
_CHOICE = re.compile("choice|option|ending|candidate|distractor|^[a-j]$", re.I)
_RIVAL = re.compile("chosen|rejected|completion|response", re.I)  # where a row may have several
_REPLIES = re.compile("(?:completion|response|generation|output|repl(?:y|ie))s(?![a-z])", re.I)
_LONGEST_ALIAS = 60
# Columns that differ only in a last letter or number are choices, unless they are parts of one text.
_NUMBERED = re.compile(r"(.*?)(\d+|[a-j])")
_IN_SEQUENCE = re.compile("sent|text|turn|step|part|line|para|passage|doc|message|utterance|obs|col|field", re.I)
_USER_TURN = re.compile(r"^(?:Human|User): (.*?)(?=^Assistant:|\Z)", re.I | re.M | re.S)
LONGEST_UNNAMED_PROMPT = 2000  # characters; a longer text is a document, which may mention grammar and ask nothing
_MOST_PRECEDING = 6


class Part(Enum):
    """What a field is to a trainer."""

    TOOLS = auto()
    SYSTEM = auto()
    HISTORY = auto()
    CHOSEN = auto()
    REJECTED = auto()
    CHAT = auto()
    ANSWER = auto()
    PROMPT = auto()
    CONTEXT = auto()


_PART_NAMES = {  # the first that a name holds counts
    Part.TOOLS: re.compile("^(?:tools|functions?)$", re.I),
    Part.SYSTEM: re.compile("system(?:_?prompt|_?message)?", re.I),
    Part.HISTORY: re.compile("history", re.I),
    Part.CHOSEN: re.compile(_SIDES[0], re.I),
    Part.REJECTED: re.compile(_SIDES[1], re.I),
    Part.CHAT: re.compile("messages|conversations?|dialog(?:ue)?|^chat$|^turns$", re.I),
    Part.ANSWER: re.compile(f"{_ANSWER.pattern}|assistant|reply|^(?:targets?|gpt|bot)$", re.I),
    Part.PROMPT: re.compile(f"{_PROMPT.pattern}|^(?:user|human)$", re.I),
    Part.CONTEXT: re.compile("inputs?|context", re.I),
}


class RowShape:
    """Texts are named by their index."""

    def __init__(self, texts: Sequence[SourceText]) -> None:
        self._texts = texts

    def is_tool(self, index: int) -> bool:
        text = self._texts[index]
        return (
            text.is_tool
            or text.is_value
            or text.column.lower() in TOOL_COLUMNS
            or (text.keys[-1] == "description" and "parameters" in text.keys)
        )

    @cached_property
    def is_document(self) -> bool:
        """Whether the row is only read, and no text of it is said to a model or by one."""
        return not any(text.role or text.is_tool or any(map(part_of, text.keys)) for text in self._texts)

    @staticmethod
    def columns(translated: Sequence[str], others: Sequence[str]) -> dict[Part, list[str]]:
        """The columns of each part. One that is not translated needs the very name, since `prompt_id` is no prompt."""
        found: dict[Part, list[str]] = {}
        choices = choices_among(frozenset(translated))
        for name in translated:
            if (part := part_of(name)) and name not in choices:
                found.setdefault(part, []).append(name)
        for name in others:
            if (part := part_of(name)) and _PART_NAMES[part].fullmatch(name):
                found.setdefault(part, [name])
        return found

    def prompts(self, index: int) -> list[str]:
        """What the text asks of a model."""
        text = self._texts[index]
        if text.role:
            return [text.value] if text.role in ("user", "system") and ".reasoning" not in text.path else []
        if turns := _USER_TURN.findall(text.value):
            return turns
        if _ANSWER.search(text.path) or text.path in self._choice_paths or self.is_tool(index):
            return []
        return [text.value] if len(text.value) <= LONGEST_UNNAMED_PROMPT or _PROMPT.search(text.path) else []

    @cached_property
    def choices(self) -> list[list[int]]:
        """Those of each question: one list, or one to a column."""
        by_path: defaultdict[str, list[int]] = defaultdict(list)
        for index, text in enumerate(self._texts):
            if not (text.role or text.is_value) and text.path in self._choice_paths:
                by_path[text.path].append(index)
        singles = [own[0] for own in by_path.values() if len(own) == 1]
        return [own for own in (*by_path.values(), singles) if len(own) > 1]

    @cached_property
    def choices_with_answers(self) -> list[list[int]]:
        """A right answer may stand apart from its distractors, and be one more choice."""
        own = {at for group in self.choices for at in group}
        apart = [at for at, text in enumerate(self._texts) if at not in own and is_answer(text.path)] if own else []
        return [[*group, *apart] if "distract" in self._texts[group[0]].path else group for group in self.choices]

    @cached_property
    def rivals(self) -> list[list[int]]:
        """The replies in each list of them, which ranks or scores tell apart."""
        by_path: defaultdict[str, list[int]] = defaultdict(list)
        for index, text in enumerate(self._texts):
            # Short answers are ways to say the same.
            is_reply = _REPLIES.search(text.path) or ("answers" in text.keys and len(text.value) > _LONGEST_ALIAS)
            if is_reply and text.role in (None, "assistant") and not (text.is_value or text.path in self._choice_paths):
                by_path[text.path].append(index)
        return [own for own in by_path.values() if len(own) > 1]

    @cached_property
    def pairs(self) -> list[tuple[list[int], list[int]]]:
        """The texts of `chosen`, and those of its `rejected`."""
        by_side: defaultdict[str, list[int]] = defaultdict(list)
        for index, text in enumerate(self._texts):
            depth = next((at for at, key in enumerate(text.keys, 1) if _is_side(key)), 0)
            if depth and not text.is_value:
                by_side[".".join(text.keys[:depth]).lower()].append(index)
        others = {side: side.replace(*_SIDES) for side in by_side if _SIDES[0] in side}
        return [(by_side[side], by_side[other]) for side, other in others.items() if other in by_side]

    @cached_property
    def preceding(self) -> dict[int, tuple[int, list[int]]]:
        """For each text in the order of reading: the first that equals it, and the texts before that one.

        So a prompt that several columns share gets one translation. Alternatives never precede each other, since
        one would give the other away.
        """
        columns: defaultdict[str, list[int]] = defaultdict(list)
        for index, text in enumerate(self._texts):
            columns[text.column] += [] if text.is_value else [index]
        found: dict[int, tuple[int, list[int]]] = {}
        shared: list[int] = []
        for column in sorted(columns, key=position):
            earlier, known = list(shared), {self._texts[index].value: index for index in reversed(shared)}
            for index in columns[column]:
                text = self._texts[index]
                if text.value in known:
                    found[index] = found[known.pop(text.value)]
                    continue
                found[index] = index, earlier[-_MOST_PRECEDING:]
                shared += [] if self.is_alternative(index) else [index]
                earlier += [index] if not self.is_alternative(index) or (text.role and _is_side(column)) else []
        return found | {index: (index, []) for index, text in enumerate(self._texts) if text.is_value}

    def is_alternative(self, index: int) -> bool:
        text = self._texts[index]
        is_tool = text.is_tool or text.column.lower() in TOOL_COLUMNS
        return is_tool or text.path in self._choice_paths or bool(_RIVAL.search(text.path))

    @cached_property
    def _choice_paths(self) -> frozenset[str]:
        return choices_among(frozenset(text.path for text in self._texts))


@lru_cache(256)
def choices_among(paths: frozenset[str]) -> frozenset[str]:
    stems: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for path in paths:
        name = path.rpartition(".")[2]
        if not (_IN_SEQUENCE.search(name) or _PROMPT.search(name)) and (found := _NUMBERED.fullmatch(path.lower())):
            stems[found[1]][found[2]] = path
    series = (own for own in stems.values() if own.keys() >= {"a", "b"} or sum(map(str.isdigit, own)) > 1)
    numbered = (path for own in series for path in own.values())
    return frozenset([*numbered, *filter(_CHOICE.search, paths)])


@lru_cache(256)
def part_of(name: str) -> Part | None:
    return next((part for part, pattern in _PART_NAMES.items() if pattern.search(name)), None)


def is_prompt_name(path: str) -> bool:
    return bool(_PROMPT.search(path))


def position(column: str) -> int:
    """Whatever the order of the columns, a system prompt comes first and an answer last."""
    name = column.lower()
    return 0 if "system" in name else 1 if "history" in name else 3 if _ANSWER.search(name) else 2


def _is_side(key: str) -> bool:
    return any(side in key.lower() for side in _SIDES)
