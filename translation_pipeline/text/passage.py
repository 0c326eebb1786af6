"""The stretches of a text that hold prose."""

import re
from dataclasses import dataclass
from enum import Enum, auto

# Pattern fragments. The first holds the scripts that put no space between words.
UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uff00-\uffef"
NEWLINE = r"(?:\r\n|\r(?!\n)|\n)"

_PARAGRAPH = re.compile(rf"\S[^\r\n]*+(?:{NEWLINE}[^\S\r\n]*+[^\r\n]++)*+")


class Place(Enum):
    """Where a passage stands, which decides what a translation may not hold."""

    TEXT = auto()  # not Markdown
    PARAGRAPH = auto()  # at the top level
    NESTED_PARAGRAPH = auto()
    HEADING = auto()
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


@dataclass(frozen=True, slots=True)
class Passage:
    start: int  # in the whole text
    source: str
    view: str  # as long as the source, with spaces for the quote marks that start its lines
    place: Place

    @property
    def end(self) -> int:
        return self.start + len(self.source)


def paragraphs(text: str, place: Place) -> list[Passage]:
    """What stands between blank lines."""
    return [Passage(found.start(), found[0], found[0], place) for found in _PARAGRAPH.finditer(text)]
