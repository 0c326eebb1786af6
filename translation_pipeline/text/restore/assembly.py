"""Puts one passage together from its translations."""

import re
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from translation_pipeline.finding import Finding
from translation_pipeline.text.protect.masking import Mask, unmask
from translation_pipeline.text.restore.postprocessing import postprocess
from translation_pipeline.text.segment.passage import BlockType
from translation_pipeline.text.segment.segments import Segment
from translation_pipeline.text.segment.sentences import gap_between
from translation_pipeline.text.segment.skeleton import Piece, Skeleton

_BETWEEN_SENTENCES = re.compile(r"(?:[^\S\n\t]|\x00)*")


@dataclass(frozen=True, slots=True)
class Assembled:
    text: str
    findings: tuple[Finding, ...] = ()  # that only the whole text shows
    arguments: tuple[tuple[str, str], ...] = ()  # those that the text quotes, each with its translation


class Segmented(Protocol):
    @property
    def segments(self) -> tuple[Segment, ...]: ...

    def assemble(self, translations: Sequence[str]) -> Assembled:
        """Takes one translation for each segment, holding each of its placeholders once.

        Call it even when there are no segments: a text may consist of masked terms alone.
        """


Segmenter = Callable[[str], Segmented]


@dataclass(frozen=True, slots=True)
class Template:
    """A passage with a slot for each of its segments."""

    skeleton: Skeleton
    slots: list[tuple[range, list[Mask]]]

    def fill(self, translations: Iterator[str], references: Container[str], target_lang: str) -> tuple[str, str]:
        """The translated passage, and what differs in its structure. Takes one translation for each slot."""
        pieces = [piece for piece in self._pieces(translations, target_lang) if piece.text]
        if self.skeleton.passage.block_type is BlockType.TEXT:
            return "".join(piece.text for piece in pieces), ""
        return postprocess(self.skeleton, pieces, references, target_lang)

    def _pieces(self, translations: Iterator[str], target_lang: str) -> Iterator[Piece]:
        position, previous = 0, ""
        for chunk, masks in self.slots:
            translation = next(translations).strip()
            if previous and _BETWEEN_SENTENCES.fullmatch(self.skeleton.text, position, chunk.start):
                yield Piece(gap_between(previous, translation, target_lang))
            else:
                yield from self.skeleton.pieces(position, chunk.start)
            yield from unmask(self.skeleton, masks, translation)
            position, previous = chunk.stop, translation
        yield from self.skeleton.pieces(position, len(self.skeleton.text))
