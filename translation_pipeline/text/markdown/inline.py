"""Finds the markup within a Markdown passage.

markdown-it-py's inline tokens carry no offsets, so this follows CommonMark's algorithm itself.
"""

import re
from collections.abc import Container
from functools import partial

from markdown_it import MarkdownIt
from markdown_it.common.utils import normalizeReference
from markdown_it.rules_inline import StateInline, emphasis, link_pairs, strikethrough

from translation_pipeline.text.markdown.front_matter import escape_spans
from translation_pipeline.text.markdown.inline_patterns import HINT, LABEL, LINK_TARGET, SHELL_VARIABLE, TOKEN
from translation_pipeline.text.markdown.literal import Closers, literal_at
from translation_pipeline.text.markdown.tags import BRACES, TagReader
from translation_pipeline.text.protect.spans import Kind, Role, Span, fill_gaps, pair
from translation_pipeline.text.segment.passage import BlockType, Passage

_FIXED = {
    "autolink": (Role.ATOM, Kind.LINK),
    "wikilink": (Role.ATOM, Kind.LINK),
    "address": (Role.ATOM, Kind.ADDRESS),
    "atom": (Role.ATOM, Kind.OTHER),
    "unmarked": (Role.ATOM, Kind.OTHER),
    "mark": (Role.MARK, Kind.OTHER),
    "boundary": (Role.BREAK, Kind.OTHER),
}
_LONGEST_LABEL = 999
_BRACES = re.compile(BRACES)
_PARSER = MarkdownIt()


def passage_spans(passage: Passage, references: Container[str]) -> list[Span]:
    spans = markup_spans(passage.view, references)
    if passage.block_type in (BlockType.SINGLE_QUOTED, BlockType.DOUBLE_QUOTED):
        return fill_gaps(spans, len(passage.view), partial(escape_spans, passage))
    return spans


def markup_spans(text: str, references: Container[str]) -> list[Span]:
    """In order. `references` are the labels of the document's link definitions."""
    return _Scanner(text, references).scan() if HINT.search(text) else []


class _Scanner:
    def __init__(self, text: str, references: Container[str]) -> None:
        self._text = text
        self._references = references
        self._closers = Closers(text)
        self._tags = TagReader(text, self._closers.after)
        self._spans: list[Span] = []
        self._brackets: list[tuple[Span, int]] = []  # each with the number of delimiters before it
        self._delimiters: list[range] = []  # runs of `*`, `_` or `~`
        self._last_link = -1
        self._awaited: dict[int, Span] = {}  # the openers of commands and wikilinks, by the start of their closers

    def scan(self) -> list[Span]:
        position = 0
        while token := TOKEN.search(self._text, position):
            if token["page"] and normalizeReference(token["page"]) in self._references:
                position = token.start("page") - 1  # a reference link in brackets
                continue
            spans = self._read(token)
            self._spans += spans
            position = spans[-1].end if spans else token.end()
        return sorted(self._spans + _emphasis_spans(self._text, self._delimiters), key=lambda span: span.start)

    def _read(self, token: re.Match[str]) -> list[Span]:
        start, end = token.span()
        match token.lastgroup:
            case "literal" | "dollar":
                if span := literal_at(self._text, start, self._closers):
                    return [span]
                plain = token if token[0].startswith("\\") else SHELL_VARIABLE.match(self._text, start)
                return [Span(*plain.span())] if plain else []
            case "tag":
                return self._tags.read(start)
            case "emphasis":
                self._delimiters.append(range(start, end))
            case "bracket":
                self._brackets.append((Span(start, end, kind=Kind.LINK), len(self._delimiters)))
            case "title" | "style":
                argument = _BRACES.match(self._text, end - 1)
                assert argument
                role = Role.BREAK if token.lastgroup == "title" else Role.MARK
                return [self._awaited.setdefault(argument.end() - 1, Span(start, end, role, Kind.COMMAND))]
            case "wikilink" if token[0].endswith("|"):  # of `[[Page|label]]`, the label is prose
                return [self._awaited.setdefault(self._text.index("]]", end), Span(start, end, kind=Kind.LINK))]
            case "brace_end" | "bracket_end" if opener := self._awaited.pop(start, None):
                closer = Span(start, end + (opener.kind is Kind.LINK), opener.role, opener.kind)
                if opener.role is not Role.BREAK:
                    pair(opener, closer)
                return [closer]
            case "bracket_end" if self._brackets:
                return self._link(*self._brackets.pop(), start)
            case name if name in _FIXED:
                return [Span(start, end, *_FIXED[name])]
        return []

    def _link(self, opener: Span, outside: int, start: int) -> list[Span]:
        is_image = self._text[opener.start] == "!"
        if opener.start < self._last_link and not is_image:
            return []  # a link cannot hold a link
        target = LINK_TARGET.match(self._text, start)
        closer = Span(start, target.end(), kind=Kind.LINK) if target else self._reference(opener, start)
        if not closer:
            return []
        pair(opener, closer)
        self._spans += _emphasis_spans(self._text, self._delimiters[outside:])
        del self._delimiters[outside:]
        if not is_image:
            self._last_link = start
        return [opener, closer]

    def _reference(self, opener: Span, start: int) -> Span | None:
        label = LABEL.match(self._text, start + 1)
        if label and label[1]:
            # MkDocs resolves some labels that the page does not define. `a[i][j]` is not one of those.
            before, after = self._text[opener.start - 1 : opener.start], self._text[label.end() : label.end() + 1]
            stands_alone = not (before.isascii() and before.isalnum()) and before != "]" and after not in ("[", "(")
            is_link = stands_alone or normalizeReference(label[1]) in self._references
            return Span(start, label.end(), kind=Kind.LINK) if is_link else None
        if start - opener.end > _LONGEST_LABEL:
            return None
        words = " ".join(self._text[opener.end : start].split())
        if normalizeReference(words) not in self._references:
            return None
        return Span(start, label.end() if label else start + 1, kind=Kind.LINK, substitute=f"][{words}]")


def opens_and_closes(before: str, marker: str, after: str) -> tuple[bool, bool]:
    """Whether a run of markers between two characters can open emphasis, and whether it can close it."""
    # A marker after the run would lengthen it, so another punctuation mark stands for that.
    scanned = StateInline(before + marker + after.replace(marker, "."), _PARSER, {}, []).scanDelims(1, marker != "_")
    return scanned.can_open, scanned.can_close


def _emphasis_spans(text: str, runs: list[range]) -> list[Span]:
    """The markers that pair up, in no order. The parser's own rules decide, and are shown only these runs."""
    if len(runs) < 2:
        return []
    state, markers = StateInline(text, _PARSER, {}, []), list[Span]()
    for run in runs:
        rule, width = (strikethrough, 2) if text[run.start] == "~" else (emphasis, 1)
        state.pos, state.pending = run.start, " "  # what lies between two runs
        rule.tokenize(state, False)
        markers += (Span(at, at + width, kind=Kind.EMPHASIS) for at in run[len(run) % width :: width])
    link_pairs(state)
    for marker, delimiter in zip(markers, state.delimiters, strict=True):
        if delimiter.end >= 0:
            pair(marker, markers[delimiter.end])
    return [marker for marker in markers if marker.partner]
