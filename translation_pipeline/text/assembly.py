"""Puts one passage together from its translations."""

import re
from collections.abc import Container, Iterator
from dataclasses import dataclass

from translation_pipeline.text.front_matter import is_plain_string
from translation_pipeline.text.masking import Mask, unmask
from translation_pipeline.text.mending import PARAGRAPHS, escape_literals, fit_to_place, keep_references
from translation_pipeline.text.passage import Place
from translation_pipeline.text.sentences import gap_between
from translation_pipeline.text.skeleton import Piece, Skeleton
from translation_pipeline.text.spacing import mend_spacing
from translation_pipeline.text.structure import inline_difference

_BETWEEN_SENTENCES = re.compile(r"(?:[^\S\n\t]|\x00)*")
_TAKES_BACKSLASHES = (*PARAGRAPHS, Place.HEADING, Place.CELL, Place.TITLE)
_UNQUOTED = (Place.PLAIN_VALUE, Place.FLOW_VALUE)


@dataclass(frozen=True, slots=True)
class Template:
    """A passage with a slot for each of its segments."""

    skeleton: Skeleton
    slots: list[tuple[range, list[Mask]]]

    def fill(self, translations: Iterator[str], references: Container[str], target_lang: str) -> tuple[str, str]:
        """The translated passage, and what differs in its structure. Takes one translation for each slot."""
        pieces = [piece for piece in self._pieces(translations, target_lang) if piece.text]
        place = self.skeleton.passage.place
        if place is Place.TEXT:
            return "".join(piece.text for piece in pieces), ""
        attempts = (
            (each, inline_difference(self.skeleton, each, references)) for each in self._mend(pieces, target_lang)
        )
        mended, difference = next(attempts)
        if difference:
            mended, difference = next((attempt for attempt in attempts if not attempt[1]), (mended, difference))
        text = "".join(piece.text for piece in mended)
        if place in _UNQUOTED and not is_plain_string(text, in_flow=place is Place.FLOW_VALUE):
            text = '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
        return text, difference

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

    def _mend(self, pieces: list[Piece], target_lang: str) -> Iterator[list[Piece]]:
        """Mended copies, from the lightest touch to the heaviest."""
        passage = self.skeleton.passage
        for escaped in (False, True) if passage.place in _TAKES_BACKSLASHES else (False,):
            for cautious in (False, True):
                mended = [Piece(piece.text, piece.span, piece.is_new) for piece in pieces]
                if escaped:
                    escape_literals(mended, self.skeleton.text)
                fit_to_place(mended, passage, target_lang)
                if self.skeleton.spans:
                    mended = mend_spacing([piece for piece in mended if piece.text], target_lang, cautious=cautious)
                    keep_references(mended, passage)
                yield mended
