"""Labels that a program reads: role markers, reasoning tags and option letters."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from translation_pipeline.text.protect.spans import Role, Span

_ASKS, _ANSWERS = "Human|User|Prompter", "Assistant|AI|Bot|Chatbot|GPT|ChatGPT|Model"
_ROLE = "(?i:system|developer|user|human|assistant|model|tool|ipython|function)"
_MARKER_HINT = re.compile(r":(?i:(?<=(?:user|uman|tant|tion|onse|stem|pter|on \d):))")
_MARKER = re.compile(
    rf"""(?: (?<![^\r\n])[ ]{{0,3}}(?:\#{{2,3}}[ ])?
           (?: (?P<asks>(?i:{_ASKS})) | (?P<answers>(?i:{_ANSWERS})) | (?i:system|tool|function[ _](?:call|response))
             | (?P<react>Question|Thought|Observation|Final[ ]Answer)(?:[ ]\d+)? ):
         | (?P<certain> (?<![^\s>])(?:USER|ASSISTANT): | \#\#\#[ ](?:Human|Assistant):
             | (?<![^\r\n])\#\#\#[ ](?:Instruction|Response):
             | (?:<\|im_start\|>|<start_of_turn>){_ROLE}\b | <\|start_header_id\|>\w+<\|end_header_id\|>
             | <\|{_ROLE}\|> )
         | (?P<input>(?<![^\r\n])\#\#\#[ ]Input:)
         | (?P<action>(?<![^\r\n])Action(?:[ ]\d+)?:[ ]*+
             (?: [^\r\n]*+\s++Action[ ]Input(?:[ ]\d+)?:[^\r\n]*+ | \w++[\[(][^\r\n]*[\])] | [a-z]++(?:_\w+|\.\w+) )
             (?=[ \t]*+(?![^\r\n]))) )[ \t]*+""",
    re.VERBOSE,
)
_CERTAIN_NAMES = ("Human", "Assistant", "SYSTEM", "HUMAN", "USER", "ASSISTANT", "FUNCTION")
_TAG = re.compile(r"(?:<(/?)think(?:ing)?>|\[(/?)(?:INST|THINK)\])[ \t]*+")
_THOUGHT_EDGE = re.compile(r"(?:<(/|\|end_of_)?(?:\|begin_of_)?(?:think(?:ing)?|thought\|?)>|\[(/)?THINK\])[ \t]*+")
_WORD_BEFORE = re.compile(r"""[^\W\d] ?["'“(]$|[^\W\d] $""")
_SENTENCE_GOES_ON = re.compile(r"""(?<= )[a-z]|[.,;"'”)…]|</|\[/""")
_OPTION = re.compile(r"(?<![^\s*])(\()?([A-Ja-j])(?(1)\)|[.):])(?=\**[ \t]+\S)")
_OPTION_HINT = re.compile(r"[.):](?<=\b[A-Ja-j].)")
_LINE_START = re.compile(r"(?:\A|[\r\n])[-*> \t]*+\Z")
_REST_OF_NAME = re.compile(r" (?:[A-Z]\.|[a-z])")  # C. S. Lewis, E. coli


def has_action(text: str) -> bool:
    return "Action" in text and any(each["action"] for each in _MARKER.finditer(text))


def turn_markers(text: str, is_trace: bool = False) -> list[range]:
    """`User:` or `Thought:` alone may be prose. It is a marker where the text has its counterpart."""
    is_hinted = is_trace or _MARKER_HINT.search(text) or "<|" in text or "_turn>" in text or "Final Answer:" in text
    found = list(_MARKER.finditer(text)) if is_hinted else []
    kinds = {each.lastgroup for each in found}
    is_chat = {"asks", "answers"} <= kinds or any(
        each["certain"] or each[0].lstrip("# ").startswith(_CERTAIN_NAMES) for each in found
    )
    is_trace |= "action" in kinds or {"Thought", "Final Answer"} <= {each["react"] for each in found}
    return [range(*each.span()) for each in found if (is_trace if each["react"] or each["action"] else is_chat)]


def reasoning_tags(text: str, tags: re.Pattern[str] = _TAG, start: int = 0) -> Iterator[range]:
    """Leaves out those that a sentence only mentions, as in "reason between <think> and </think> tags"."""
    was_mention: bool | None = None  # of the tag that is open
    for tag in tags.finditer(text, start):
        closes = tag[1] or tag[2]
        before = text[max(0, tag.start() - 3) : tag.start()]
        is_mention = bool(_WORD_BEFORE.search(before) and _SENTENCE_GOES_ON.match(text, tag.end()))
        if not (was_mention if closes and was_mention is not None else is_mention):
            yield range(*tag.span())
        was_mention = None if closes else is_mention


def reasoning_blocks(text: str, view: str, start: int) -> Iterator[range]:
    """With their tags. `view` lacks the text's code, in which a tag is only an example.

    A chat template may have written the opening tag, and a limit on tokens may have cut off the closing one.
    """
    markers = [range(start, start), *turn_markers(view)]
    for tag in reasoning_tags(view, _THOUGHT_EDGE, start):
        if tag.start < start:
            continue
        at = bisect_right(markers, tag.start, key=lambda marker: marker.stop)
        turn = markers[at - 1].stop
        if _closes(text, tag):
            block = range(turn, tag.stop) if turn >= start else None
        else:  # a fence that the reasoning leaves open would hide the closing tag from `view`
            closer = next((one for one in reasoning_tags(text, _THOUGHT_EDGE, tag.start) if _closes(text, one)), None)
            end = markers[at].start if at < len(markers) else len(text)
            if not closer and text[turn : tag.start].strip():
                return
            block = range(tag.start, closer.stop if closer else end)
        if block:
            yield block
            start = block.stop


def _closes(text: str, tag: range) -> bool:
    return text.startswith(("</", "[/", "<|end"), tag.start)


def option_letters(text: str) -> list[Span]:
    """Letters that count up from A, and the letter of a text that is a single option."""
    if not _OPTION_HINT.search(text):
        return []
    series: list[list[re.Match[str]]] = []
    expected: dict[str, list[re.Match[str]]] = {}  # by the label that would continue it
    for found in _OPTION.finditer(text):
        if (letters := expected.pop(found[0], None)) is None:
            series.append(letters := [])
        letters.append(found)
        expected[found[0].replace(found[2], chr(ord(found[2]) + 1))] = letters
    spans = (span for letters in series for span in _option_spans(text, letters))
    return sorted(spans, key=lambda span: span.start)


def _option_spans(text: str, letters: list[re.Match[str]]) -> Iterator[Span]:
    first = letters[0]
    starts_line = [bool(_LINE_START.search(text, max(0, each.start() - 12), each.start())) for each in letters]
    is_bracketed = first[0].endswith(")")
    is_one_line = len(letters) >= 3 and first[0][-1] == "." and text.find("\n", first.end(), letters[-1].end()) < 0
    is_inline_list = first[2] == "A" and (len(letters) >= 2 if is_bracketed else is_one_line)
    is_single = first.start() == 0 and (is_bracketed or (first[2] in "ABCDE" and first[0][-1] == "."))
    is_single = is_single and (is_bracketed or not _REST_OF_NAME.match(text, first.end()))
    are_lines = sum(starts_line) >= 2
    for each, is_first in zip(letters, starts_line, strict=True):
        if is_first and (are_lines or is_inline_list or is_single):
            yield Span(*each.span(), Role.BREAK)
        elif is_inline_list and not are_lines:
            yield Span(*(each.span() if is_bracketed else each.span(2)))
