"""Block rules for what documentation sites and chat models add to Markdown."""

import re
from bisect import bisect_left

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference
from markdown_it.rules_block import StateBlock, html_block, reference

from translation_pipeline.text.markdown.literal import FENCE, Closers, literal_at
from translation_pipeline.text.markdown.tags import CODE_ELEMENTS, COMPONENT, PHRASE_IN_BRACKETS, TAG

_CONTAINER = re.compile(
    r"(?::{3,}+|/{3,}+)[ \t]*+(?:\{[^{}]*+\}|[\w.-]*+)(?:\[(?P<label>.*)\].*|[ \t|]*+(?P<title>.*))"
)
_ADMONITION = re.compile(
    r"""(?:!!!|\?\?\?\+?|===[+!]*(?=[ ]++"))[ ]++
        (?: [\w -]*+"(?P<quoted>.*)" | [\w-]++(?:[ ]inline(?:[ ]end)?)?
          | (?i:note|tip|info|hint|warning|caution|danger|important|example|question)[ ]++(?P<title>.*) )""",
    re.VERBOSE,
)
_DIRECTIVE = re.compile(r"<<< .*|-+8<-+.*|\[\[_?toc_?\]\]|\[toc\]|\{:[^{}]*\}", re.IGNORECASE)
_MODULE_CODE = re.compile(
    r"""import[ ](?:["'{*]|type[ ]\{|[\w$]++(?:,[ ]*[{*]|[ ]from[ ]["']))
      | export[ ](?:(?:const|let|var)[ ][\w$]++[ ]*[=:]|(?:default[ ])?(?:async[ ])?function[ ]?[\w$]*\(
                  |default[ ](?:[{(]|\w+;?$)|[{*])""",
    re.VERBOSE,
)
_RAW_HTML = re.compile(r"<(?:[!?]|(?:script|pre|style|textarea)\b)", re.IGNORECASE)
_CODE_ELEMENT = re.compile(rf"<({'|'.join(CODE_ELEMENTS)})[\s>]", re.IGNORECASE)
SPEECH = re.compile(r"\[([^\[\]]++)\]:[ ]*+(?=\W{0,2}[^\W\d_])(?:[^/#<.\s]|\.(?!\w))++(?!\S)")
_USED_LABEL = re.compile(r"\[([^\[\]]++)\](?!:)")
INTERRUPTS = ["paragraph", "reference", "blockquote", "list"]


def dialects_plugin(parser: MarkdownIt) -> None:
    """Needs `env["closers"]`. The content of a `directive` or `admonition_open` token is its title."""
    for rule in (_titled, _verbatim):
        parser.block.ruler.before("table", rule.__name__, rule, {"alt": INTERRUPTS})
    parser.block.ruler.before("_titled", "_component", _component)
    parser.block.ruler.at("reference", _reference)
    parser.block.ruler.at("html_block", _html, {"alt": ["paragraph", "reference", "blockquote"]})


def _component(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """MDX has no indented code, and authors indent what stands within a component."""
    start, _ = _bounds(state, line)
    component_end = state.env.get("component_end", 0)
    if not state.is_code_block(line):
        opener = COMPONENT.match(state.src, start)
        closer = opener and not opener["empty"] and state.env["closers"].after(start, f"</{opener['name'].lower()}>")
        if closer:
            state.env["component_end"] = max(component_end, closer[0])
        return False
    if start >= component_end:
        return False
    state.push("component_open", "", 1)
    _tokenize_indented(state, line, end, state.sCount[line])
    state.push("component_close", "", -1)
    return True


def _titled(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """`::: tip Title` and `:::`, and `!!! note "Title"` and `=== "Tab"`, whose indented body is not code."""
    found = _match(_CONTAINER, state, line) or _match(_ADMONITION, state, line)
    if not found or silent:
        return bool(found)
    has_body = found.re is _ADMONITION  # the blocks between two `:::` need no special care
    token = state.push("admonition_open", "", 1) if has_body else state.push("directive", "", 0)
    token.map, token.info = [line, line + 1], found.lastgroup or ""
    token.content = found[found.lastgroup] if found.lastgroup else ""
    state.line = line + 1
    if has_body:
        _tokenize_indented(state, line + 1, end, state.sCount[line] + 4)
        state.push("admonition_close", "", -1)
    return True


def _verbatim(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """Display math, template code, MDX imports, includes and a component's tag of several lines."""
    if state.is_code_block(line):
        return False
    last = line if _match(_DIRECTIVE, state, line) else _last_enclosed_line(state, line)
    if last is None and not silent and state.level == 0 and _MODULE_CODE.match(state.src, *_bounds(state, line)):
        last = _last_module_line(state, line, end)
    if last is None or last >= end or state.sCount[last] < min(state.blkIndent, state.sCount[line]):
        return False
    if not silent:
        state.push("verbatim", "", 0).map = [line, last + 1]
        state.line = last + 1
    return True


def _last_enclosed_line(state: StateBlock, line: int) -> int | None:
    """Where what opens the line closes, if no prose follows there."""
    start, line_end = _bounds(state, line)
    is_block = state.src.startswith(("$$", r"\[", r"\begin", "{"), start)
    if is_block and (span := literal_at(state.src, start, state.env["closers"])):
        end = span.end
    elif not (tag := COMPONENT.match(state.src, start)) or (end := tag.end()) <= line_end:
        return None
    last = bisect_left(state.eMarks, end)
    return None if any(map(str.isalpha, state.src[end : min(state.eMarks[last], end + 80)])) else last


def _last_module_line(state: StateBlock, line: int, end: int) -> int:
    """The code goes on past a blank line while what follows is indented or closes it."""
    for following in range(line + 1, end):
        start, _ = _bounds(state, following)
        if state.isEmpty(following):
            continue
        if following > line + 1 and not state.sCount[following] and state.src[start] not in "})]":
            break
        line = following
    return line


def _reference(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """`[Alice]: Hello` is speech, not a link definition, if no link uses it."""
    if speech := SPEECH.match(state.src, *_bounds(state, line)):
        if "used_labels" not in state.env:
            state.env["used_labels"] = set(map(normalizeReference, _USED_LABEL.findall(state.src)))
        if normalizeReference(speech[1]) not in state.env["used_labels"]:
            return False
    return reference(state, line, end, silent)


def _html(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """CommonMark's HTML block, except that a fence ends it and a blank line within `<pre>` does not."""
    if PHRASE_IN_BRACKETS.match(state.src, *_bounds(state, line)):
        return False
    if silent or not (html_block(state, line, end, True) or _match(TAG, state, line)):
        return html_block(state, line, end, silent)
    if _RAW_HTML.match(state.src, _bounds(state, line)[0]):
        return html_block(state, line, end, False)
    closers: Closers = state.env["closers"]
    stop, code_end = line, 0
    while stop < end:
        start, line_end = _bounds(state, stop)
        is_over = state.isEmpty(stop) or state.sCount[stop] < state.blkIndent or FENCE.match(state.src, start)
        if is_over and stop > line and start >= code_end:
            break
        for element in _CODE_ELEMENT.finditer(state.src, start, line_end + 1):
            closer = closers.after(element.end(), f"</{element[1].lower()}>")
            code_end = max(code_end, closer[1] if closer else 0)
        stop += 1
    token = state.push("html_block", "", 0)
    token.map, token.content = [line, stop], state.getLines(line, stop, state.blkIndent, True)
    state.line = stop
    return True


def _tokenize_indented(state: StateBlock, line: int, end: int, indent: int) -> None:
    outer, state.blkIndent = state.blkIndent, indent
    state.md.block.tokenize(state, line, end)
    state.blkIndent = outer


def _bounds(state: StateBlock, line: int) -> tuple[int, int]:
    return state.bMarks[line] + state.tShift[line], state.eMarks[line]


def _match(pattern: re.Pattern[str], state: StateBlock, line: int) -> re.Match[str] | None:
    start, end = _bounds(state, line)
    if state.is_code_block(line) or not pattern.match(state.src, start, end):
        return None
    return pattern.fullmatch(state.src[start:end].rstrip())
