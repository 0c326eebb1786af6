"""A text as alignment sees it: its lines of prose, and what a translation must keep. Places are in the text itself."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from translation_pipeline.text.document import SegmentedText
from translation_pipeline.text.markdown.literal import opens_formula
from translation_pipeline.text.protect.spans import Kind, Role, Span, fill_gaps
from translation_pipeline.text.protect.stand_ins import Sign
from translation_pipeline.text.segment.chunks import has_words
from translation_pipeline.text.segment.passage import BlockType
from translation_pipeline.text.segment.skeleton import ATOM, NOTHING, Skeleton

KeptKind = Literal["code", "code block", "formula", "link", "tag", "marker"]
_KINDS: dict[Kind, KeptKind] = {
    Kind.CODE: "code",
    Kind.MATH: "formula",
    Kind.COMMAND: "formula",
    Kind.LINK: "link",
    Kind.ADDRESS: "link",
    Kind.TAG: "tag",
}
_NOT_KEPT = (Kind.EMPHASIS, Kind.LINE_END, Kind.TERM, Kind.ALT)
_LINE = re.compile(r"\S(?:[^\n]*\S)?")
_WORD_OR_NUMBER = re.compile(r"\d|[^\W\d_]{2}")
_ITEM = re.compile(r"[ \t>]*+(?:[-+](?![-\d.])|[•・●]|\*(?!\*)|\d{1,3}[.)）．、](?!\d))")
_OWN_MARKER = re.compile(r"[•・●]|\d{1,3}[.)）．](?!\d)")  # that Markdown leaves in the prose
_NUMBERED = re.compile(r"^(?P<indent> *)(?P<number>\d{1,3})[.)）．](?P<rest>.)", re.M)
_BLOCK = re.compile(
    r"(?!\d+[.)](?:\s|$))[\w$`\\\[<\x01-\x07\x0e](?:(?!\n[ \t>]*(?:\n|\Z|(?:[-+*]|\d+[.)]|#+)[ \t]*\Z))[\s\S])*"
)


class Kept(NamedTuple):
    where: range
    kind: KeptKind
    text: str


@dataclass(slots=True)
class Line:
    where: range
    prose: str  # with ATOM for each of `atoms`, and without other markup
    atoms: list[Kept]
    marker: str  # what kind of block it begins, if not a paragraph
    has_emphasis: bool
    segments: list[int] = field(default_factory=list)


def atoms_of(lines: list[Line]) -> list[Kept]:
    return [one for line in lines for one in line.atoms]


def with_atoms(lines: list[Line]) -> str:
    return " ".join([*(one.text for one in atoms_of(lines)), *(line.prose for line in lines)])


def with_list_markers(translation: str, source: str) -> str:
    """Translation services write `3.犬` for `3. Dog`, which is no list. It becomes `- 犬`, so that nothing moves."""
    numbers = {found["number"] for found in _NUMBERED.finditer(source) if not found["rest"].isdigit()}
    decimals = {found[0] for found in _NUMBERED.finditer(source)}

    def bullet(found: re.Match[str]) -> str:
        is_decimal = found["rest"].isdigit() and found[0] in decimals
        is_tight = found["rest"].strip() and found["number"] in numbers and not is_decimal
        return found["indent"] + "-".ljust(len(found["number"]) + 1) + found["rest"] if is_tight else found[0]

    return _NUMBERED.sub(bullet, translation)


class Layout:
    def __init__(self, document: SegmentedText) -> None:
        self.document = document
        self.text = document.source
        self.lines: list[Line] = []
        self.kept: list[Kept] = []
        for skeleton in document.skeletons:
            self._read(skeleton)
        self.kept = sorted([*self.kept, *self._blocks()], key=lambda one: one.where.start)
        ends = [line.where.stop for line in self.lines]
        for index, one in enumerate(document.chunks):
            self.lines[bisect_left(ends, self._stripped(one.skeleton.where(one.places)).stop)].segments.append(index)

    def _stripped(self, hidden: range) -> range:
        where = self.document.hidden.in_source(hidden)
        text = self.text[where.start : where.stop]
        return range(where.stop - len(text.lstrip()), where.start + len(text.rstrip()))

    def _read(self, skeleton: Skeleton) -> None:
        kept = {at: one for at, span in skeleton.spans.items() if (one := self._kept(skeleton, at, span))}
        self.kept += kept.values()
        for found in _LINE.finditer(skeleton.text):
            characters, atoms = list(found[0]), []
            for at in skeleton.span_places(*found.span()):
                span = skeleton.spans[at]
                if span.kind is Kind.TERM:
                    characters[at - found.start()] = skeleton.passage.source[span.start : span.end]
                elif span.role is Role.ATOM and at in kept:
                    atoms.append(kept[at])
                elif span.role is not Role.SPELLING:
                    characters[at - found.start()] = ""
            where = self._stripped(skeleton.where(range(*found.span())))
            marker = self._marker(skeleton, where.start)
            if has_words(found[0]) or _WORD_OR_NUMBER.search("".join(characters)) or (atoms and marker == "list item"):
                prose = "".join(characters).replace(NOTHING, "").strip()
                prose = _ITEM.sub("", prose, 1) if marker == "list item" and _OWN_MARKER.match(prose) else prose
                assert prose.count(ATOM) == len(atoms)
                kinds = {skeleton.spans[at].kind for at in skeleton.span_places(*found.span())}
                self.lines.append(Line(where, prose, atoms, marker, Kind.EMPHASIS in kinds))

    def _marker(self, skeleton: Skeleton, start: int) -> str:
        block = skeleton.passage.block_type
        if block in (BlockType.HEADING, BlockType.UNDERLINED, BlockType.CELL):
            return "table cell" if block is BlockType.CELL else "heading"
        line_start = self.text.rfind("\n", 0, start) + 1
        is_first = not self.lines or self.lines[-1].where.stop <= line_start
        return "list item" if is_first and _ITEM.match(self.text, line_start) else ""

    def _kept(self, skeleton: Skeleton, at: int, span: Span) -> Kept | None:
        if span.kind in _NOT_KEPT or span.role is Role.SPELLING or (span.kind is Kind.LINK and span.role is Role.OPEN):
            return None
        where, sign = self._stripped(skeleton.where(range(at, at + 1))), skeleton.passage.source[span.start]
        text = self.text[where.start : where.stop]
        if not text or text.startswith(("<!--", "{/*", "{#")) or _ITEM.fullmatch(text):
            return None
        if span.kind is Kind.LINK and text == "]":
            text = span.substitute or text
        by_sign: dict[str, KeptKind] = {Sign.DISPLAY: "formula", Sign.BLOCK: "code block"}
        by_sign |= {Sign.ATOM: "formula"} if opens_formula(text) else {}
        return Kept(where, by_sign.get(sign) or _KINDS.get(span.kind, "marker"), text)

    def _blocks(self) -> Iterator[Kept]:
        """All outside the passages but the markers of blocks."""
        hidden, parsed = self.document.hidden.text, self.document.parsed
        known = [Span(one.start, one.end, kind=Kind.KEPT) for one in parsed.passages]
        known = sorted(known + [one for one in parsed.literal if one.kind is Kind.FENCE], key=lambda one: one.start)
        spans = fill_gaps(known, len(hidden), lambda *gap: (Span(*one.span()) for one in _BLOCK.finditer(hidden, *gap)))
        for where in (self._stripped(one.where) for one in spans if one.kind is not Kind.KEPT):
            text = self.text[where.start : where.stop]
            yield Kept(where, "formula" if opens_formula(text) else "code block" if "\n" in text else "marker", text)
