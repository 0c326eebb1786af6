"""The parts of a text that hold prose, and the limits of a text."""

import re
from enum import Enum, auto
from typing import NamedTuple

from translation_pipeline.text.protect.spans import Span

# Pattern fragments. The first holds the scripts that put no space between words.
UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
NEWLINE = r"(?:\r\n|\r(?!\n)|\n)"

SPACED_WORD = re.compile(rf"[^\W{UNSPACED}]")  # one character of a word in a script with spaces
_LINE_SO_FAR = re.compile(r"(?<![^\r\n])[ \t>]*+\Z")
_PARAGRAPH = re.compile(rf"\S[^\r\n]*+(?:{NEWLINE}[^\S\r\n]*+[^\r\n]++)*+")

# Past a limit the row fails, so that no prose stays untranslated without a note.
MAX_CHARACTERS = 2_000_000
# A quote or an admonition is one level, a list with its item two, and so is each mapping or list in front matter.
MAX_NESTING = 100


class BlockType(Enum):
    """Where a passage stands, which decides what a translation may not hold."""

    TEXT = auto()  # not Markdown
    PARAGRAPH = auto()  # at the top level
    NESTED_PARAGRAPH = auto()
    HEADING = auto()
    UNDERLINED = auto()  # a heading
    INDENTED = auto()  # prose that Markdown parses as code
    CELL = auto()
    HTML = auto()
    TITLE = auto()  # of an admonition
    QUOTED_TITLE = auto()
    PLAIN_VALUE = auto()  # this and the rest are in front matter
    FLOW_VALUE = auto()  # unquoted, within [...] or {...}
    BLOCK_VALUE = auto()
    SINGLE_QUOTED = auto()
    DOUBLE_QUOTED = auto()
    TOML_LITERAL = auto()


class Passage(NamedTuple):
    start: int  # in the whole text
    source: str
    view: str  # as long as the source, with spaces for the quote marks that start its lines
    block_type: BlockType

    @property
    def end(self) -> int:
        return self.start + len(self.source)


class ParsedText(NamedTuple):
    passages: list[Passage]
    outline: list[str]
    references: frozenset[str] = frozenset()  # the labels of link definitions
    literal: tuple[Span, ...] = ()  # the blocks that the author marked as not prose


def read_plain(text: str, block_type: BlockType) -> ParsedText:
    """A text whose passages are what stands between blank lines."""
    passages = [Passage(found.start(), found[0], found[0], block_type) for found in _PARAGRAPH.finditer(text)]
    return ParsedText(passages, ["paragraph"] * len(passages))


def opens_line(text: str, position: int) -> bool:
    return bool(_LINE_SO_FAR.search(text, max(0, position - 40), position))
