"""What a model is asked to translate, and the options that shape it."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal

from translation_pipeline import languages
from translation_pipeline.text.glossary import Glossary, Term

ARGUMENT = "a tool call"  # of any link's words; the memory's keys have it


@dataclass(frozen=True)  # with slots it would be slow to pickle
class Segment:
    """A piece of prose, with a placeholder for everything in it that must not change.

    It does not know what the placeholders stand for, so equal prose around different code is translated once.
    """

    text: str
    placeholders: tuple[str, ...] = ()  # as they are written in `text`, in order; each stands there once
    terms: tuple[Term, ...] = ()  # the glossary's terms that stand unmasked in `text`
    context: str = ""  # the source prose that precedes it in the same text
    shown: tuple[tuple[str, str], ...] = ()  # with `inline: visible`: placeholders, each with its math or code
    within: str = ""  # what it is a part of, if no text's context shapes it: a shown formula, or ARGUMENT

    def readable(self, translation: str | None = None) -> str:
        """Its text or a translation of it, with … for each placeholder that shows nothing."""
        text = self.text if translation is None else translation
        return renamed(text, dict.fromkeys(self.placeholders, "…") | dict(self.shown)) if self.placeholders else text


@dataclass(frozen=True)
class SegmentOptions:
    source_lang: str
    target_lang: str
    format: Literal["markdown", "text"]
    budget: int  # the most characters in a segment
    single_sentences: bool = False
    placeholder: str = "[{}]"  # a format string that takes the placeholder's number
    context_chars: int = 0  # how much of the preceding prose goes into Segment.context
    glossary: Glossary | None = None
    mask_terms: bool = False  # terms become placeholders that come back as their translations
    patterns: tuple[str, ...] = ()  # regular expressions whose matches in the text are masked
    shows_inline: bool = False
    translates_comments: bool = False
    keeps_reasoning: bool = False
    is_document: bool = True  # only its headings get anchors, which a model would learn to write
    # What the rest of the text's row decides.
    links: tuple[tuple[str, str], ...] = ()  # values that are translated once, each with the pattern of its places
    literals: tuple[str, ...] = ()  # patterns of the values that a program must match
    is_trace: bool = False  # another turn has an action, so `Thought:` is a label

    def find_terms(self, prose: str) -> Iterable[tuple[range, Term]]:
        return self.glossary.find(prose, plurals=languages.base(self.source_lang) == "en") if self.glossary else ()

    def terms_in(self, prose: str) -> tuple[Term, ...]:
        return tuple(dict.fromkeys(term for _, term in self.find_terms(prose))) if self.glossary else ()


def split_at(text: str, placeholders: tuple[str, ...]) -> list[str]:
    """Prose and placeholders by turns, with prose at both ends."""
    names = "|".join(map(re.escape, sorted(placeholders, key=len, reverse=True)))
    return re.split(f"({names})", text) if names else [text]


def renamed(text: str, names: Mapping[str, str]) -> str:
    """Puts other texts in the place of placeholders."""
    parts = split_at(text, tuple(names))
    parts[1::2] = [names[name] for name in parts[1::2]]
    return "".join(parts)
