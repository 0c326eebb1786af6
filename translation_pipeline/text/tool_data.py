"""Tool calls, their results and other JSON that a chat holds as bare text."""

import json
import re
from collections.abc import Iterator

# Control characters are kept whole in every format, so a run of them can stand in for a range.
_STAND_IN = re.compile("\x01[\x02\x03]+\x04")
_BITS = str.maketrans("01", "\x02\x03")
_START = re.compile(
    r"""<(?P<tag>tool_calls?|tool_responses?|tool_results?|tools|function_?call|function_response)>\s*+(?=[{\[])
      | (?:^|(?<=[>\]:]))[ \t]*+(?P<json>(?:\[\s*+)?\{\s*+") | \A\s*+(?P<whole>\[\s*+")
      | [\x01-\x04]+""",
    re.VERBOSE | re.MULTILINE,
)
_BODY = re.compile(r"(?:[^<\n]++|\n(?![ \t]*```)|<(?!/?(?:tool|function)))*+")
_MOST_FALSE_STARTS = 100  # each can cost a pass over the text


class ToolData:
    """`text` is the source with a stand-in for each such range from `start` on."""

    def __init__(self, source: str, start: int) -> None:
        self._kept: dict[str, str] = {}
        parts: list[str] = []
        position = 0
        for first, last in _ranges(source, start):
            stand_in = f"\x01{len(self._kept):b}\x04".translate(_BITS)
            self._kept[stand_in] = source[first:last]
            parts += source[position:first], stand_in
            position = last
        self.text = "".join(parts) + source[position:]

    def restore(self, text: str) -> str:
        return _STAND_IN.sub(lambda found: self._kept.get(found[0], found[0]), text) if self._kept else text


def _ranges(text: str, position: int) -> Iterator[tuple[int, int]]:
    false_starts = 0
    while false_starts < _MOST_FALSE_STARTS and (found := _START.search(text, position)):
        first, position = found.start(found.lastgroup or 0), found.end()
        if found["tag"]:
            yield found.start(), (position := _end_of_tagged(text, found))
        elif not found.lastgroup:  # the source's own control characters must not be taken for a stand-in
            yield first, position
        elif (last := _end_of_json(text, first)) and not (found["whole"] and text[last:].strip()):
            yield first, (position := last)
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
