"""What a model is asked to translate."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Term:
    """A glossary entry. A term that is kept as it is has itself for its translation."""

    source: str
    target: str


@dataclass(frozen=True, slots=True)
class Segment:
    """A piece of prose, with a placeholder for everything in it that must not change.

    It does not know what the placeholders stand for, so equal prose around different code is translated once.
    """

    text: str
    placeholders: tuple[str, ...] = ()  # as they are written in `text`, in order; each stands there once
    terms: tuple[Term, ...] = ()  # the glossary's terms that stand unmasked in `text`
    context: str = ""  # the source prose that precedes it in the same text
