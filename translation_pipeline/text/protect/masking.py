"""Puts placeholders into a chunk, and its spans back into the translation."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from translation_pipeline.text.protect.spans import Kind
from translation_pipeline.text.segment.chunks import LETTER
from translation_pipeline.text.segment.passage import UNSPACED
from translation_pipeline.text.segment.skeleton import ATOM, NOTHING, STAND_IN, Piece, Skeleton

_SPACED_WORD = re.compile(rf"[^\W{UNSPACED}]")
_NEXT_ATOM = re.compile(rf" +{ATOM}")


@dataclass(frozen=True, slots=True)
class Mask:
    """Neighbouring spans under one placeholder."""

    placeholder: str
    places: range
    # `X1X` would run into a word beside it, so it gets a space there, which comes off again.
    padded_before: bool
    padded_after: bool


def mask(skeleton: Skeleton, chunk: range, style: str) -> tuple[str, list[Mask]]:
    """The segment's text, and what its placeholders stand for."""
    text = skeleton.text
    parts: list[str] = []
    masks: list[Mask] = []
    position = chunk.start
    for number, places in enumerate(_groups(skeleton, chunk), 1):
        name = style.format(number)
        before = name[0].isalnum() and places.start > chunk.start and _SPACED_WORD.match(text, places.start - 1)
        after = name[-1].isalnum() and places.stop < chunk.stop and _SPACED_WORD.match(text, places.stop)
        masks.append(Mask(name, places, bool(before), bool(after)))
        parts += text[position : places.start], " " if before else "", name, " " if after else ""
        position = places.stop
    return ("".join(parts) + text[position : chunk.stop]).replace(NOTHING, ""), masks


def unmask(skeleton: Skeleton, masks: list[Mask], translation: str) -> Iterator[Piece]:
    if not masks:
        yield Piece(translation, is_new=True)
        return
    by_name = {each.placeholder: each for each in masks}
    parts = split_at(translation, tuple(by_name))
    if sorted(parts[1::2]) != sorted(by_name):
        raise ValueError(f"{translation!r} must hold each of {', '.join(by_name)} once")
    runs, order = parts[::2], _openers_first(skeleton, [by_name[name] for name in parts[1::2]])
    for index, each in enumerate(order):
        runs[index] = runs[index].removesuffix(" " * each.padded_before)
        runs[index + 1] = runs[index + 1].removeprefix(" " * each.padded_after)
    for index, run in enumerate(runs):
        if run:
            yield Piece(run, is_new=True)
        if index < len(order):
            yield from skeleton.pieces(order[index].places.start, order[index].places.stop)


def split_at(text: str, placeholders: tuple[str, ...]) -> list[str]:
    """Prose and placeholders by turns, with prose at both ends."""
    names = "|".join(map(re.escape, sorted(placeholders, key=len, reverse=True)))
    return re.split(f"({names})", text) if names else [text]


def renamed(text: str, names: Mapping[str, str]) -> str:
    """Puts other texts in the place of placeholders."""
    return "".join(names[part] if index % 2 else part for index, part in enumerate(split_at(text, tuple(names))))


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


def _openers_first(skeleton: Skeleton, order: list[Mask]) -> list[Mask]:
    """Swaps back the halves of a pair that the model wrote the wrong way round."""
    owners = {place: each for each in order for place in each.places}
    ranks = {each: rank for rank, each in enumerate(order)}
    for place, opener in owners.items():
        partner = skeleton.partner(place)
        if partner > place and (closer := owners.get(partner)) and ranks[closer] < ranks[opener]:
            ranks[closer], ranks[opener] = ranks[opener], ranks[closer]
    return sorted(order, key=ranks.__getitem__)
