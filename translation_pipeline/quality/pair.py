"""A source and its reply, measured once for all the checks."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from translation_pipeline import languages
from translation_pipeline.quality.lexicon.cues import COLON
from translation_pipeline.quality.quantities import NARROW, Quantity, folded, quantities
from translation_pipeline.text import Kind, Segment, Span, unmarked_spans
from translation_pipeline.text.protect.protected import look_alike

_MEASURED = frozenset({"en", "ja", "de"})
_ASCII_LETTERS = bytes(byte if chr(byte).isalpha() else ord(" ") for byte in range(256))
_LATIN_WORD = re.compile("[A-Za-zÀ-ÖØ-öø-ɏḀ-ỿ]+")
_LINE = re.compile(r"\S.*")
_SENTENCE_BREAK = re.compile(
    r"""(?: [。！？।؟։።။។] (?![」』）)][とっ]|っ|と[、言述語思]|とい[うっ])
          | (?: [!?] | \.(?<=[^\s.A-Z]{2}\.)(?<!\b[A-Z][a-z]{2}\.) ) ["'”“’»)]* \s+ (?![a-z])
        ) (?=[\W_]{0,4}\w)""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Hypothesis:
    """A model's reply to one segment."""

    segment: Segment
    text: str
    source_lang: str
    target_lang: str
    finished: bool = True  # False when the server stopped for length or repetition
    placeholder: str = "[{}]"  # the style of the segment's placeholders
    style: str | None = None  # the stage's `style` setting
    ignored: tuple[str, ...] = ()  # checks whose findings are only notes


class Side:
    """One side of a translation. What is not prose in it is read once, when a check first asks."""

    def __init__(self, text: str, code: str, placeholders: tuple[str, ...] = ()) -> None:
        self.text = text.strip()
        self.lowered = self.text.lower()
        self.code = code
        self.language = languages.base(code)
        self.script = languages.script(code)
        self.is_dense = self.script in languages.DENSITY
        self.has_stops = self.script not in ("Thai", "Laoo", "Tibt")  # the script marks the end of a sentence
        self.masked = self.text  # no space stands for a placeholder here: the `/hour` of `$20$/hour` is no command
        for placeholder in placeholders:
            self.masked = self.masked.replace(placeholder, "\ufffc")
        self.prose = re.sub("[ \ufffc]+", " ", self.masked).strip() if placeholders else self.text
        self.folded = folded(self.prose)
        self.latin_words = latin_words(self.prose)
        self.size = languages.size(self.prose, code)

    @cached_property
    def spans(self) -> list[Span]:
        """The code, equations and names in `masked`."""
        return unmarked_spans(self.masked.translate(NARROW) if self.is_dense else self.masked)

    def parts(self, *kinds: Kind) -> list[str]:
        return [self.masked[one.start : one.end] for one in self.spans if one.kind in kinds]

    @cached_property
    def quantities(self) -> list[Quantity]:
        """Their places are in `folded`."""
        return quantities(self.folded, self.language)

    def size_of(self, text: str) -> float:
        return languages.size(text, self.code)

    @cached_property
    def sentence_edges(self) -> list[int]:
        return [0, *(end.end() for end in _SENTENCE_BREAK.finditer(self.prose)), len(self.prose)]

    @property
    def sentences(self) -> list[str]:
        return [self.prose[start:end] for start, end in pairwise(self.sentence_edges)]


class Pair:
    """What a check is given."""

    def __init__(self, hypothesis: Hypothesis) -> None:
        placeholders = hypothesis.segment.placeholders
        self.hypothesis, self.any_placeholder = hypothesis, look_alike(hypothesis.placeholder, is_reply=True)
        self.source = Side(hypothesis.segment.text, hypothesis.source_lang, placeholders)
        self.reply = Side(hypothesis.text, hypothesis.target_lang, placeholders)
        self.ratio = (self.reply.size + 1) / (self.source.size + 1)
        # Whether the limits on length were measured on these languages. Others get more room.
        self.is_measured = self.source.language in _MEASURED and self.reply.language in _MEASURED

    @property
    def added_sentences(self) -> int:
        has_stops = self.source.has_stops and self.reply.has_stops
        return len(self.reply.sentence_edges) - len(self.source.sentence_edges) if has_stops else 0

    @property
    def adds_line(self) -> bool:
        # A wrapped source comes back as one line, so an added paragraph counts too.
        source, reply = self.source.text, self.reply.text
        return len(_LINE.findall(reply)) > len(_LINE.findall(source)) or reply.count("\n\n") > source.count("\n\n")

    @property
    def adds_colon(self) -> bool:
        return len(COLON.findall(self.reply.text)) > len(COLON.findall(self.source.text))


def latin_words(text: str) -> list[str]:
    if text.isascii():  # some times faster than the pattern
        return text.encode().translate(_ASCII_LETTERS).decode().split()
    return _LATIN_WORD.findall(text)
