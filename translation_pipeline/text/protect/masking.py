"""Puts placeholders into a chunk, and its spans back into the translation."""

import re
from collections.abc import Iterator

from translation_pipeline.text.protect.spans import Kind
from translation_pipeline.text.segment.chunks import LETTER
from translation_pipeline.text.segment.passage import SPACED_WORD
from translation_pipeline.text.segment.segments import split_at
from translation_pipeline.text.segment.skeleton import ATOM, NOTHING, STAND_IN, Piece, Skeleton

_NEXT_ATOM = re.compile(rf" +{ATOM}")


class Slot:
    """Where a segment stands in its passage. `text` is the segment's."""

    def __init__(self, skeleton: Skeleton, chunk: range, style: str) -> None:
        self.skeleton, self.chunk = skeleton, chunk
        # The neighbouring spans that each placeholder stands for.
        self.masks = {style.format(number): places for number, places in enumerate(_groups(skeleton, chunk), 1)}
        parts, position = list[str](), chunk.start
        for name, places in self.masks.items():
            before, after = self._padding(name)
            parts += skeleton.text[position : places.start], before, name, after
            position = places.stop
        self.text = ("".join(parts) + skeleton.text[position : chunk.stop]).replace(NOTHING, "")

    def unmask(self, translation: str) -> Iterator[Piece]:
        if not self.masks:
            yield Piece(translation, is_new=True)
            return
        parts = split_at(translation, tuple(self.masks))
        if sorted(parts[1::2]) != sorted(self.masks):
            raise ValueError(f"{translation!r} must hold each of {', '.join(self.masks)} once")
        run = parts[0]
        for name, following in zip(self._openers_first(parts[1::2]), parts[2::2], strict=True):
            before, after = self._padding(name)
            yield Piece(run.removesuffix(before), is_new=True)
            yield from self.skeleton.pieces(self.masks[name].start, self.masks[name].stop)
            run = following.removeprefix(after)
        yield Piece(run, is_new=True)

    def _padding(self, name: str) -> tuple[str, str]:
        """`X1X` would run into a word beside it, so it gets a space there, which comes off again."""
        text, places = self.skeleton.text, self.masks[name]
        before = name[0].isalnum() and places.start > self.chunk.start and SPACED_WORD.match(text, places.start - 1)
        after = name[-1].isalnum() and places.stop < self.chunk.stop and SPACED_WORD.match(text, places.stop)
        return " " if before else "", " " if after else ""

    def _openers_first(self, names: list[str]) -> list[str]:
        """Swaps back the halves of a pair that the model wrote the wrong way round."""
        owners = {place: name for name in names for place in self.masks[name]}
        ranks = {name: rank for rank, name in enumerate(names)}
        for place, opener in owners.items():
            partner = self.skeleton.partner(place)
            if partner > place and (closer := owners.get(partner)) and ranks[closer] < ranks[opener]:
                ranks[closer], ranks[opener] = ranks[opener], ranks[closer]
        return sorted(names, key=ranks.__getitem__)


def _groups(skeleton: Skeleton, chunk: range) -> Iterator[range]:
    position = chunk.start
    while found := STAND_IN.search(skeleton.text, position, chunk.stop):
        position = found.start()
        while (following := _extend(skeleton, position, chunk.stop)) > position:
            position = following
        yield range(found.start(), position)


def _extend(skeleton: Skeleton, position: int, stop: int) -> int:
    """Takes in one more span: one that touches, a pair with no words in it, or an atom after an atom."""
    text = skeleton.text
    if STAND_IN.match(text, position, stop):
        partner = skeleton.partner(position)
        return partner + 1 if position < partner < stop and not LETTER.search(text, position, partner) else position + 1
    atom = _NEXT_ATOM.match(text, position, stop) if text[position - 1] == ATOM else None
    if atom and Kind.TERM not in (skeleton.spans[position - 1].kind, skeleton.spans[atom.end() - 1].kind):
        return atom.end()
    return position
