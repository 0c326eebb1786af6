"""Tool calls, their results and other JSON that a chat holds as bare text."""

import json
import re
from collections.abc import Iterator

from translation_pipeline.text.protect.stand_ins import ALPHABET

_START = re.compile(
    r"""<(?P<tag>tool_calls?|tool_responses?|tool_results?|tools|function_?call|function_response)>\s*+(?=[{\[])
      | (?:^|(?<=[>\]:]))[ \t]*+(?P<json>(?:\[\s*+)?\{\s*+") | \A\s*+(?P<whole>\[\s*+")
      | """
    + f"[{ALPHABET}]+",
    re.VERBOSE | re.MULTILINE,
)
_HINT = re.compile(rf"[{{\[{ALPHABET}]")
_BODY = re.compile(r"(?:[^<\n]++|\n(?![ \t]*```)|<(?!/?(?:tool|function)))*+")
_MOST_FALSE_STARTS = 100  # each can cost a pass over the text


def tool_data(text: str, position: int) -> Iterator[range]:
    if not _HINT.search(text):
        return
    false_starts = 0
    while false_starts < _MOST_FALSE_STARTS and (found := _START.search(text, position)):
        first, position = found.start(found.lastgroup or 0), found.end()
        if found["tag"]:
            yield range(found.start(), position := _end_of_tagged(text, found))
        elif not found.lastgroup:  # the source's own control characters must not be taken for a stand-in
            yield range(first, position)
        elif (last := _end_of_json(text, first)) and not (found["whole"] and text[last:].strip()):
            yield range(first, position := last)
        else:
            false_starts += 1


def _end_of_tagged(text: str, opener: re.Match[str]) -> int:
    """Its closing tag's end or, where it has none, its line's."""
    body = _BODY.match(text, opener.end())
    assert body
    if text.startswith(closer := f"</{opener['tag']}>", body.end()):
        return body.end() + len(closer)
    return opener.end() + (_end_of_json(body[0], 0) or len(body[0].partition("\n")[0].rstrip()))


def _end_of_json(text: str, start: int) -> int | None:
    try:
        return json.JSONDecoder().raw_decode(text, start)[1]
    except (ValueError, RecursionError):
        return None
