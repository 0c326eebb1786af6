"""A row as a value: its texts, and the candidates for their translation. A stage gives a new row."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from translation_pipeline.corpus.fields.paths import SourceText
from translation_pipeline.corpus.fields.selection import SourceRow
from translation_pipeline.corpus.fields.shape import RowShape
from translation_pipeline.memory import Candidate
from translation_pipeline.pipeline.rows.links import Links
from translation_pipeline.pipeline.rows.select import select
from translation_pipeline.prompts import Question
from translation_pipeline.quality import Finding
from translation_pipeline.text import Alignment, Document

Place = tuple[int, ...]  # what a question is about: a text's index, then a slot's, then a candidate's


class Answer(NamedTuple):
    """One question of one stage, and what the memory has for it."""

    question: Question
    key: bytes
    outcome: Candidate | None
    is_new: bool  # otherwise, with no outcome: today's checks reject the stored one
    is_needed: bool = True  # a corrected text is never asked about, but what is known of it is others' context


class Written(NamedTuple):
    """A text's whole translation in the output. While the same segments are selected, it is kept byte for byte."""

    final: str
    draft: str | None
    arguments: tuple[tuple[str, str], ...] = ()  # the links that it quotes, each with its translation
    is_settled: bool = False  # no stage may replace any of it
    segments: tuple[str, ...] = ()


class Text(NamedTuple):
    """One string of a row, such as a chat's turn."""

    source: SourceText
    document: Document
    slots: tuple[tuple[Candidate, ...], ...]  # the candidates for each segment, then for each unit of `existing`
    existing: Alignment | None = None
    correction: Candidate | None = None
    quotes: frozenset[str] = frozenset()  # the links that it has outside its code
    lacks_existing: bool = False
    may_be_mended: bool = False  # a stage translates what `existing` lacks or has wrong
    distrust: str = ""  # why no part of `existing` can stay
    written: Written | None = None

    @property
    def is_written(self) -> bool:
        """Whether any of it is from the output."""
        return bool(self.written) or any(one.is_written for own in self.slots for one in own)

    def best(self, slot: int) -> Candidate | None:
        return select(own) if (own := self.slots[slot]) else None

    def units(self) -> Iterator[tuple[tuple[int, ...], Candidate]]:
        """Of the existing translation, each with the segments that it covers."""
        units, first = self.existing.units if self.existing else (), len(self.document.segments)
        return ((unit.segments, self.slots[slot][0]) for slot, unit in enumerate(units, first))

    def open_segments(self) -> list[int]:
        """Those that no good existing translation covers."""
        if self.written and self.written.is_settled:
            return []
        if not self.existing or self.distrust:
            return list(range(len(self.document.segments)))
        return sorted(index for segments, unit in self.units() if unit.is_doubted for index in segments)


class Row(NamedTuple):
    source: SourceRow
    texts: tuple[Text, ...]
    shape: RowShape
    links: Links = Links()
    errors: Mapping[str, str] = {}  # by column, or under "" for the whole row; such a column has no texts
    skipped: Finding | None = None  # why; such a row has no texts
    findings: tuple[tuple[str, Finding], ...] = ()  # beyond the segments', each with its column
    values: Mapping[str, float | None] = {}  # of the stages' own columns
    cleared_by: str = ""  # what has cleared its doubts
    answers: tuple[Answer, ...] = ()  # of the stages so far
    written: Mapping[str, Any] = {}  # its status, notes and scores in the output
    standing: Mapping[str, bool] = {}  # the stages whose results those hold, and whether for the very same questions
    since: float = 0  # it is redone, so what the memory stored before does not answer for it

    def written_segments(self, stage: str) -> int:
        """For how many the output has this translator's answer."""
        return sum(
            len(text.document.segments)
            if text.written and text.written.is_settled
            else sum(one.is_written and one.origin == stage for own in text.slots for one in own)
            for text in self.texts
        )

    @property
    def is_complete(self) -> bool:
        return all(one.outcome or not one.is_needed for one in self.answers)

    def with_candidates(self, candidates: Mapping[Place, Candidate]) -> "Row":
        """A place of two numbers adds one to its slot, and a place of three replaces one."""
        changed: dict[int, list[tuple[Candidate, ...]]] = {}
        for (text, slot, *index), candidate in candidates.items():
            slots = changed.get(text) or changed.setdefault(text, list(self.texts[text].slots))
            at = index[0] if index else len(slots[slot])
            slots[slot] = (*slots[slot][:at], candidate, *slots[slot][at + 1 :])
        texts = [one._replace(slots=tuple(changed[at])) if at in changed else one for at, one in enumerate(self.texts)]
        return self._replace(texts=tuple(texts))
