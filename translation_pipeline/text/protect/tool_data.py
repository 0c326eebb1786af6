"""Tool calls, their results and other JSON that a chat holds as bare text."""

import json
import re
from collections.abc import Iterator

from translation_pipeline.text.protect.stand_ins import ALPHABET

_START = re.compile(
    r"""<(?P<tag>tool_calls?|tool_responses?|tool_results?|tools|function_?call|function_response)>\s*+(?=[{\[])
      | (?P<element><(?:(?P<bare>function|invoke)[= ][^<>\n]{1,80}>(?=\s*+(?:<parameter|</|\{))
          | (?P<named>function_calls|execute_(?:bash|ipython)|returncode)>))
      | ^(?P<run>Action:[ ]*+(?i:bash|shell|terminal|python)\w*+\s++Action[ ]Input:)
      | (?:^|(?<=[>\]:]))[ \t]*+(?P<json>(?:\[\s*+)?\{\s*+") | \A\s*+(?P<whole>\[\s*+")
      | """
    + f"[{ALPHABET}]+",
    re.VERBOSE | re.MULTILINE,
)
_HINT = re.compile(rf"""<(?:tool|func|invoke|execute|returncode)|[{{\[]\s*+"|[{ALPHABET}]""")
_THOUGHT = re.compile(r"^(?:Thought|Final Answer)(?: \d+)?:", re.MULTILINE)
_RUN = re.compile(r"Action: *(?i:bash|shell|terminal|python)|<function=\w*(?:bash|shell|python|editor)|</execute_")
_OUTPUT = re.compile(r"\s*(?:<returncode>|EXECUTION RESULT|(?i:(?:new |current )?terminal (?:output|screen):))")
_OBSERVATION = re.compile(r"\s*(?i:observation):")
_BODY = re.compile(r"(?:[^<\n]++|\n(?![ \t]*```)|<(?!/?(?:tool|function)))*+")
_MOST_FALSE_STARTS = 100  # each can cost a pass over the text


def tool_data(text: str, position: int) -> Iterator[range]:
    if not (_HINT.search(text) or "Action Input:" in text):
        return
    false_starts = 0
    while false_starts < _MOST_FALSE_STARTS and (found := _START.search(text, position)):
        first, position = found.start(found.lastgroup or 0), found.end()
        if found["tag"]:
            yield range(found.start(), position := _end_of_tagged(text, found))
        elif found["element"]:
            closer = text.find(closing := f"</{found['bare'] or found['named']}>", position)
            # A call that ends a turn may lack its closing tag, at which the model was stopped.
            position = closer + len(closing) if closer >= 0 else len(text.rstrip()) if found["bare"] else position
            false_starts += closer < 0
            yield range(found.start(), position)
        elif found["run"]:  # the command, and what it printed
            thought = _THOUGHT.search(text, position)
            yield range(first, position := len(text[: thought.start() if thought else None].rstrip()))
        elif not found.lastgroup:  # the source's own control characters must not be taken for a stand-in
            yield range(first, position)
        elif (last := _end_of_json(text, first)) and not (found["whole"] and text[last:].strip()):
            yield range(first, position := last)
        else:
            false_starts += 1


def is_terminal_output(turn: str, before: str) -> bool:
    """Whether a user's turn is what the command in the turn before it printed."""
    is_result = _OBSERVATION.match(turn) or before.rstrip().endswith(("</function>", "</parameter>"))
    return bool(_OUTPUT.match(turn) or (is_result and _RUN.search(before)))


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
