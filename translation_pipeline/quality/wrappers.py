"""Takes off what a model put around its translation."""

import html
import json
import re
from collections.abc import Callable
from dataclasses import replace

from translation_pipeline.quality.checks import echo, note, preamble, reasoning, structure
from translation_pipeline.quality.pair import Hypothesis, Pair
from translation_pipeline.text.markdown.literal import WHOLE_FENCE

_THOUGHT_END = re.compile(
    rf"</(?:{reasoning.THOUGHT_TAGS})>|\[/THINK\]|<\|channel\|> ?final ?<\|message\|>|assistantfinal"
)
_END_TOKEN = re.compile(rf"(?:{reasoning.END_TOKEN})\Z")
_TAGGED = re.compile(r"<([^\W\d][\w-]*)(?: [^<>]*)?>((?:(?!</\1>).)*)</\1>", re.DOTALL)
_MARKED = re.compile(r'(\*\*|"""|`)((?:(?!\1).)+)\1', re.DOTALL)
_JSON_FIELD = re.compile(r'(?:\{\s*"\w+":|\[)\s*"(?:[^"\\]|\\.)*"\s*[]}]')
_BEFORE_SOURCE = re.compile(r"""(?:[^\n:：]{1,20}[:：]\s*)?["“「]?""")
_AFTER_SOURCE = re.compile(r"""["”」]?(?:[ \t]*(?:->|=>|→)|[ \t]*\n\s*(?:-{3,}\n)?|(?<=[.!?。"”」]))\s*""")
_OTHER_TEXT = re.compile(r"example|instruction|prompt|context|previous|例|指示|プロンプト|文脈|beispiel|anweisung")
_MOST_LAYERS = 8


def unwrap(hypothesis: Hypothesis) -> str | None:
    """The reply without its recognised wrappers, or None if it has none. Review the result again."""
    text = hypothesis.text.strip()
    for _ in range(_MOST_LAYERS):
        pair = Pair(replace(hypothesis, text=text))
        peeled = (peel(pair).strip() for peel in _PEELERS)
        inner = next((inner for inner in peeled if inner and inner != text), None)
        if inner is None:
            break
        text = inner
    return None if text == hypothesis.text.strip() else text


def _thought(pair: Pair) -> str:
    text = pair.reply.text
    ends = [end for end in _THOUGHT_END.finditer(text) if end[0] not in pair.source.text]
    is_named = reasoning.CHANNEL_NAME.match(text) and reasoning.check(pair)
    return text[ends[-1].end() :] if ends else text.removeprefix("final") if is_named else text


def _end_tokens(pair: Pair) -> str:
    source, text = pair.source.text.lower(), pair.reply.text
    end = len(text)
    while (token := _END_TOKEN.search(text, max(end - 60, 0), end)) and token[0].lower() not in source:
        end = token.start()
        while end and text[end - 1].isspace():
            end -= 1
    return text[:end]


def _invisible_marks(pair: Pair) -> str:
    return pair.reply.text.translate(dict.fromkeys(map(ord, structure.added_marks(pair))))


def _entities(pair: Pair) -> str:
    """Only those for characters that cannot be markup."""

    def decode(entity: re.Match[str]) -> str:
        char = html.unescape(entity[0])
        return char if char in ('"', "'", "&") and not structure.ENTITY.search(pair.source.text) else entity[0]

    return structure.ENTITY.sub(decode, pair.reply.text)


def _respelled_placeholders(pair: Pair) -> str:
    text, pattern = pair.reply.text, pair.hypothesis.any_placeholder
    lost = {mark for mark in pair.hypothesis.segment.placeholders if mark not in text}

    def respell(match: re.Match[str]) -> str:
        mark = pair.hypothesis.placeholder.format(int(match[1]))
        return mark if mark in lost and match[0] not in pair.source.text else match[0]

    return pattern.sub(respell, text)


def _repeated_source(pair: Pair) -> str:
    source, text = pair.source.text, pair.reply.text
    before, found, after = text.partition(source) if source else ("", "", "")
    gap = _AFTER_SOURCE.match(text, len(before) + len(found))
    if not (found and gap and _BEFORE_SOURCE.fullmatch(before)) or pair.reply.size_of(after) < pair.source.size / 2:
        return text
    # A name that opens its own translation is no repeat, nor is a phrase that is kept and then glossed.
    if after.lstrip().startswith(("(", "（")):
        return text
    return text[gap.end() :] if "\n" in gap[0] or echo.check(pair) else text


def _enclosure(pair: Pair) -> str:
    source, text = pair.source.text, pair.reply.text
    for pattern in (WHOLE_FENCE, _TAGGED, _MARKED):
        match = pattern.fullmatch(text)
        if match and (f"<{match[1]}" if pattern is _TAGGED else match[1]) not in source + match[2]:
            is_thought = re.fullmatch(reasoning.THOUGHT_TAGS, match[1])
            return text if is_thought else match[2]
    return text[1:-1] if structure.adds_quotes(pair) else text


def _json_object(pair: Pair) -> str:
    text = pair.reply.text
    if not _JSON_FIELD.fullmatch(text) or text[0] in pair.source.text:
        return text
    try:
        parsed = json.loads(text)
    except ValueError:
        return text
    return str(next(iter(parsed.values() if isinstance(parsed, dict) else parsed)))


def _preamble(pair: Pair) -> str:
    text, end = pair.reply.text, preamble.extent(pair)
    # A preamble that announces the translation of something else says that the rest is wrong too.
    return text if _OTHER_TEXT.search(text[:end].lower()) else _unless_needed(pair, text[end:])


def _note(pair: Pair) -> str:
    found = note.find(pair)
    return _unless_needed(pair, pair.reply.text[: found.start]) if found and found.is_certain else pair.reply.text


def _unless_needed(pair: Pair, remainder: str) -> str:
    """The remainder, unless what was cut held part of the translation or may be reasoning with no marked end."""
    text = pair.reply.text
    loses_span = any(mark in text and mark not in remainder for mark in pair.hypothesis.segment.placeholders)
    is_too_short = pair.reply.size_of(remainder) < 0.5 * pair.source.size - 5
    return text if loses_span or is_too_short or reasoning.check(pair) else remainder


_PEELERS: tuple[Callable[[Pair], str], ...] = (
    _thought,
    _end_tokens,
    _invisible_marks,
    _entities,
    _respelled_placeholders,
    _repeated_source,
    _enclosure,
    _json_object,
    _preamble,
    _note,
)
