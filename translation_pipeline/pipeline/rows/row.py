"""A source row as the stages see it: its texts, their segments, and what the memory holds for each."""

from dataclasses import dataclass, field
from typing import Any

from translation_pipeline.corpus.fields.paths import SourceText
from translation_pipeline.corpus.fields.selection import SourceCell
from translation_pipeline.memory import Outcome
from translation_pipeline.pipeline.rows.select import select
from translation_pipeline.prompts import Question
from translation_pipeline.quality import Finding
from translation_pipeline.text import Document

# What `plan` assumes of an answer to come. It may be doubted, so the counts of `only: doubted` are an upper bound.
PLANNED = Outcome("ok", "(the draft)", (Finding("plan", "not asked yet"),))


@dataclass(slots=True)
class Lookup:
    """One question of one stage."""

    question: Question
    key: bytes
    outcome: Outcome | None  # None if the memory has none, or if today's checks reject it
    is_new: bool
    place: tuple[Document, int] | None = None  # of its segment, if it may be packed


@dataclass(frozen=True, slots=True)
class CarriedText:
    """A translation from the earlier output."""

    final: str
    draft: str | None = None


class Text:
    """One string of a row, such as a chat's turn."""

    def __init__(self, origin: SourceText, document: Document) -> None:
        self.origin = origin  # with its path and role
        self.column = origin.column
        self.source = origin.value
        self.document = document
        self.candidates: list[list[Lookup]] = [[] for _ in document.segments]  # each segment's translations so far
        self.carried: CarriedText | None = None
        self.correction: str | None = None

    @property
    def is_corrected(self) -> bool:
        """No model is asked about it. What the memory has is still looked up, since it is other texts' context."""
        return self.correction is not None

    @property
    def is_given(self) -> bool:
        return self.is_corrected or self.carried is not None

    def selected(self) -> list[Outcome | None]:
        """The best translation of each segment so far."""
        outcomes = ([lookup.outcome for lookup in own if lookup.outcome] for own in self.candidates)
        return [select(own) if own else None for own in outcomes]


@dataclass(slots=True)
class Row:
    cells: dict[str, SourceCell]  # by column, like the next two
    texts: dict[str, list[Text]] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)  # under "" if the whole row could not be read
    skipped: Finding | None = None  # why; such a row has no texts
    is_carried: bool = False  # its texts keep what was written for them earlier
    is_copied: bool = False  # a run copies it from the earlier output, and asks nothing about it
    # What the stages have added:
    lookups: list[Lookup] = field(default_factory=list)
    findings: list[tuple[str, Finding]] = field(default_factory=list)  # beyond the segments', each with its column
    values: dict[str, Any] = field(default_factory=dict)  # for the output's further columns
    lacks_earlier_stage: bool = False

    def all_texts(self) -> list[Text]:
        return [text for texts in self.texts.values() for text in texts]

    @property
    def is_complete(self) -> bool:
        """Whether the memory has every answer that the stages so far want."""
        return all(lookup.outcome for lookup in self.lookups)
