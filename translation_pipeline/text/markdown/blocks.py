"""Finds the passages of a Markdown text, and the outline that its translation must keep."""

import re
from collections.abc import Iterator

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from markdown_it.utils import EnvType
from mdit_py_plugins.footnote import footnote_plugin

from translation_pipeline.errors import TextError
from translation_pipeline.text.markdown.dialects import INTERRUPTS, dialects_plugin
from translation_pipeline.text.markdown.front_matter import read_front_matter
from translation_pipeline.text.markdown.literal import Closers, opens_formula
from translation_pipeline.text.protect.prose import is_prose
from translation_pipeline.text.protect.spans import Kind, Span
from translation_pipeline.text.protect.stand_ins import Sign
from translation_pipeline.text.segment.passage import MAX_NESTING, NEWLINE, BlockType, ParsedText, Passage, read_plain

_NEWLINE = re.compile(NEWLINE)
_BLOCK_START = r"""(?:[^\w\r\n"'“‘「(]|_|\d++[.)]|import |export )"""
_FIRST_LINE_IS_MARKUP, _LATER_LINE_IS_MARKUP = re.compile(_BLOCK_START), re.compile(rf"[\r\n]{_BLOCK_START}")
_PARAGRAPH = re.compile(r"^[ \t]*+\S.*(?:\n[ \t]*+\S.*)*", re.MULTILINE)
_LABELLED = re.compile(  # its words may go on in the next lines
    r"""^[ \t]*+(?:[-*][ ]|\d+\.[ ])?\**(?!\w*(?:Error|Exception)\b)[A-Z][\w ’'&/-]{1,40}(?::\**|\*\*:)[ ]
        (?=.*[^\W\d_]{3})(?!\S*\w[./]\w).+(?:\n[ \t]*+[a-z][^:\n]*$)*""",
    re.MULTILINE | re.VERBOSE,
)
# Ordinary Markdown takes a few steps a line.
_STEPS, _STEPS_A_LINE, _TOKENS_A_CHARACTER = 100_000, 20, 4


def read_markdown(text: str) -> ParsedText:
    if not _FIRST_LINE_IS_MARKUP.match(text) and not _LATER_LINE_IS_MARKUP.search(text):
        return read_plain(text, BlockType.PARAGRAPH)
    front, start = read_front_matter(text)
    body = _NEWLINE.sub("\n", text[start:])
    env: EnvType = {"closers": Closers(body), "references": {}, "steps_left": _STEPS + _STEPS_A_LINE * body.count("\n")}
    tokens: list[Token] = []
    _PARSER.block.parse(body, _PARSER, env, tokens)
    locator = _Locator(text, start)
    passages = [*front.passages, *locator.passages(tokens)]
    outline = [*front.outline, *filter(None, map(_outline_entry, tokens))]
    literal = (Span(0, start), *locator.literal(tokens))
    return ParsedText(passages, outline, frozenset(env["references"]), literal)


def _is_indented_prose(tokens: list[Token], index: int) -> bool:
    """Indentation alone does not make code."""
    content = tokens[index].content
    labelled = (each for each in _LABELLED.findall(content) if is_prose(each, needs_full_stop=False))
    prose = (each for each in _PARAGRAPH.findall(content) if is_prose(each, needs_full_stop=len(tokens) > 1))
    words = max(sum(len(each.split()) for each in own) for own in (labelled, prose))
    return Sign.BLOCK not in content and 2 * words > len(content.split())


def _outline_entry(token: Token) -> str:
    if token.type in ("inline", "paragraph_close", "definition"):
        return ""
    return token.type.removesuffix("_open").replace("_", " ") + (token.tag[1:] if token.type == "heading_open" else "")


class _Locator:
    """Turns tokens, which know only their lines, into offsets."""

    def __init__(self, text: str, start: int) -> None:
        self._text = text
        ends = list(_NEWLINE.finditer(text, start))
        self._starts = [start, *(found.end() for found in ends)]
        self._ends = [*(found.start() for found in ends), len(text)]
        self._cell_end = 0

    def passages(self, tokens: list[Token]) -> Iterator[Passage]:
        for index, token in enumerate(tokens):
            if not token.map or not token.content.strip():
                continue
            line, parent = token.map[0], tokens[index - 1]
            if token.type == "html_block":
                yield self._lines(token.content, line, BlockType.HTML)
            elif token.type == "code_block" and _is_indented_prose(tokens, index):
                position = 0
                for found in _PARAGRAPH.finditer(token.content):
                    line, position = line + token.content.count("\n", position, found.start()), found.start()
                    yield self._lines(found[0], line, BlockType.INDENTED)
            elif token.type in ("directive", "admonition_open"):
                is_quoted = token.info == "quoted"
                yield self._lines(token.content, line, BlockType.QUOTED_TITLE if is_quoted else BlockType.TITLE)
            elif token.type != "inline":
                continue
            elif parent.type in ("th_open", "td_open"):
                yield self._cell(token.content.replace("|", r"\|"), line)
            elif parent.type == "heading_open":
                has_marks = "#" in parent.markup
                yield self._lines(token.content, line, BlockType.HEADING if has_marks else BlockType.UNDERLINED)
            else:
                is_top = parent.level == 0 and parent.type == "paragraph_open"
                yield self._lines(token.content, line, BlockType.PARAGRAPH if is_top else BlockType.NESTED_PARAGRAPH)

    def literal(self, tokens: list[Token]) -> Iterator[Span]:
        for token in tokens:
            if token.map and token.type in ("fence", "verbatim", "definition"):
                first, stop = token.map
                start, end = self._starts[first], self._ends[stop - 1]
                if token.type == "fence":
                    is_closed = stop - first == len(token.content.splitlines()) + 2
                    # reStructuredText underlines its titles with tildes.
                    has_title = first > 0 and any(map(str.isalpha, self._text[self._starts[first - 1] : start]))
                    if is_closed and not (has_title and token.markup.startswith("~~~~") and not token.info):
                        yield Span(self._text.index(token.markup, start), end, kind=Kind.FENCE)
                elif not opens_formula(self._text[start:end].lstrip(" \t>")):
                    yield Span(start, end)

    def _lines(self, content: str, first: int, block_type: BlockType) -> Passage:
        view: list[str] = []
        start = end = -1
        for line, written in enumerate(content.split("\n"), first):
            if words := written.strip(" \t"):
                at = self._text.rindex(words, self._starts[line], self._ends[line])
                if not view:
                    start = end = at
                view += self._text[end:at].replace(">", " "), words
                end = at + len(words)
        return Passage(start, self._text[start:end], "".join(view), block_type)

    def _cell(self, content: str, line: int) -> Passage:
        start = self._text.index(content, max(self._starts[line], self._cell_end), self._ends[line])
        self._cell_end = start + len(content)
        return Passage(start, content, content, BlockType.CELL)


def _enforce_limits(state: StateBlock, line: int, end: int, silent: bool) -> bool:
    """A rule that matches nothing. Left alone, the parser drops what lies too deep and can take quadratic time."""
    if state.level > MAX_NESTING:
        raise TextError(f"the Markdown is nested more than {MAX_NESTING} levels deep")
    state.env["steps_left"] -= 1
    if state.env["steps_left"] < 0 or len(state.tokens) > _STEPS + _TOKENS_A_CHARACTER * len(state.src):
        raise TextError("the Markdown is too tangled to parse in reasonable time; try format: text")
    return False


_PARSER = MarkdownIt("commonmark", {"maxNesting": 2 * MAX_NESTING, "inline_definitions": True}).enable("table")
_PARSER.use(footnote_plugin, inline=False, move_to_end=False).use(dialects_plugin)
_PARSER.block.ruler.before("_component", "limits", _enforce_limits, {"alt": INTERRUPTS})
