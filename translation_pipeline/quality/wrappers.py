"""Takes off what a model put around its translation."""

import html
import json
import re
from contextlib import suppress
from dataclasses import replace

from translation_pipeline.quality.checks import echo, note, preamble, reasoning, structure
from translation_pipeline.quality.pair import Hypothesis, Pair
from translation_pipeline.text.markdown.literal import WHOLE_FENCE

_THOUGHT_END = re.compile(
    rf"</(?:{reasoning.THOUGHT_TAGS})>|\[/THINK\]|<\|channel\|> ?final ?<\|message\|>|assistantfinal"
)
_END_TOKEN = re.compile(rf"({reasoning.END_TOKEN})\s*\Z")
_TAGGED = re.compile(r"<([^\W\d][\w-]*)(?: [^<>]*)?>((?:(?!</\1>).)*)</\1>", re.DOTALL)
_MARKED = re.compile(r'(\*\*|"""|`)((?:(?!\1).)+)\1', re.DOTALL)
_JSON_FIELD = re.compile(r'(?:\{\s*"\w+":|\[)\s*("(?:[^"\\]|\\.)*")\s*[]}]')
_BEFORE_SOURCE = re.compile(r"""(?:[^\n:：]{1,20}[:：]\s*)?["“「]?""")
_AFTER_SOURCE = re.compile(r"""["”」]?(?:[ \t]*(?:->|=>|→)|[ \t]*\n\s*(?:-{3,}\n)?|(?<=[.!?。"”」]))\s*""")
_PLAIN_ENTITY = re.compile("&(?:quot|apos|amp|#0*3[489]|#x0*2[267]);", re.I)  # of characters that cannot be markup
_MOST_LAYERS = 8


def unwrap(hypothesis: Hypothesis) -> str | None:
    """The reply without its recognised wrappers, or None if it has none. Review the result again."""
    peelers = (_thought, _end_tokens, _odd_characters, _respelled_placeholders, _repeated_source, _enclosure, _remark)
    text = hypothesis.text.strip()
    for _ in range(_MOST_LAYERS):
        pair = Pair(replace(hypothesis, text=text))
        peeled = (peel(pair).strip() for peel in peelers)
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
    text, end = pair.reply.text, len(pair.reply.text)
    while (token := _END_TOKEN.search(text, max(end - 80, 0), end)) and token[1].lower() not in pair.source.lowered:
        end = token.start()
    return text[:end]


def _odd_characters(pair: Pair) -> str:
    text = pair.reply.text.translate(dict.fromkeys(map(ord, structure.added_marks(pair))))
    if structure.ENTITY.search(pair.source.text):
        return text
    return _PLAIN_ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def _respelled_placeholders(pair: Pair) -> str:
    text, pattern = pair.reply.text, pair.any_placeholder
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
            return text if re.fullmatch(reasoning.THOUGHT_TAGS, match[1]) else match[2]
    if (field := _JSON_FIELD.fullmatch(text)) and text[0] not in source:
        with suppress(ValueError):
            return str(json.loads(field[1]))
    return text[1:-1] if structure.adds_quotes(pair) else text


def _remark(pair: Pair) -> str:
    """It stays if it holds part of the translation, or may be reasoning with no marked end."""
    text = pair.reply.text
    for rest in filter(None, (preamble.stripped(pair), note.stripped(pair))):
        loses_span = any(mark in text and mark not in rest for mark in pair.hypothesis.segment.placeholders)
        is_too_short = pair.reply.size_of(rest) < 0.5 * pair.source.size - 5
        if not (rest == text or loses_span or is_too_short or reasoning.check(pair)):
            return rest
    return text
