"""Decides which of a row's missing translations share a request, and which earlier ones each request is shown."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from typing import NamedTuple

from translation_pipeline.pipeline.requests.worker import Batch, Followed
from translation_pipeline.pipeline.rows.row import Answer, Place, Row
from translation_pipeline.prompts import Family
from translation_pipeline.text import Blocks, Pack, revealed

_FOLLOWED_CHARS, _CONTINUED_CHARS = 800, 300


class _Piece(NamedTuple):
    """Adjacent segments of one text."""

    places: list[Place]
    blocks: Blocks
    kind: tuple[object, ...]  # pieces of one kind may share a request; empty for one that goes alone


def packed_batches(
    row: Row,
    answers: Mapping[Place, Answer],
    missing: Sequence[Place],
    budget: int,
    family: Family,
    has_context: bool,
) -> Iterator[Batch]:
    """In the order in which they must be sent: each waits only for earlier ones."""
    if len(row.texts) == len(row.texts[0].document.segments) == 1:  # for speed: it has nothing to join or follow
        return (Batch((answers[place],)) for place in missing)
    by_row = family.pack == "row"
    packing = _Packing(row, answers, set(missing), by_row, family.shows_inline)
    indices = {place[0] for place in missing}
    order = [index for index in row.shape.preceding if index in indices] if by_row else sorted(indices)
    joined: list[_Piece] = []
    for piece in (piece for index in order for piece in packing.pieces(index, budget)):
        if by_row and joined and piece.kind and joined[-1].kind == piece.kind and packing.follows(piece, joined[-1]):
            blocks = joined[-1].blocks + piece.blocks
            may_fit = sum(len(one.text) for one in blocks.segments) <= budget
            if may_fit and len(revealed(Pack(blocks).segment).text) <= budget:
                joined[-1] = _Piece(joined[-1].places + piece.places, blocks, piece.kind)
                continue
        joined.append(piece)
    return _with_chains([packing.batch(piece, by_row and has_context) for piece in joined])


def _with_chains(batches: list[Batch]) -> Iterator[Batch]:
    """Tells each the longest chain of texts that waits for it."""
    chains: Counter[bytes] = Counter()
    for batch in reversed(batches):
        own = max(chains[one.key] for one in batch.answers) + sum(
            len(one.question.segment.text) for one in batch.answers
        )
        for one in batch.follows:
            chains[one.key] = max(chains[one.key], own)
    return (batch._replace(awaited_by=max(chains[one.key] for one in batch.answers)) for batch in batches)


class _Packing:
    def __init__(
        self, row: Row, answers: Mapping[Place, Answer], missing: set[Place], by_row: bool, is_visible: bool
    ) -> None:
        self._is_visible = is_visible
        self._depths: Counter[int] = Counter()  # the batches so far that end in each text
        self._row, self._answers, self._missing = row, answers, missing
        self._texts_with = Counter(key for key, _ in {(one.key, place[0]) for place, one in answers.items()})
        rivals = [
            at for at in range(len(row.texts)) if by_row and row.shape.is_alternative(at) and not row.shape.is_tool(at)
        ]
        self._rivals = set(rivals) if len(rivals) > 1 else set()

    def pieces(self, index: int, budget: int) -> Iterator[_Piece]:
        # Another stage may show what stands between the segments.
        blocks = self._row.texts[index].document.blocks(self._is_visible)
        sent = [
            one.question.segment if (one := self._answers.get((index, at))) else own
            for at, own in enumerate(blocks.segments)
        ]
        blocks = replace(blocks, segments=tuple(sent))
        for run in blocks.runs(budget):
            for kind, group in groupby(((index, at) for at in run), self._kind):
                places: list[Place] = [place for place in group if place in self._missing]
                for own in [places] if kind else [[place] for place in places]:
                    yield _Piece(own, blocks[own[0][1] : own[-1][1] + 1], kind)

    def _kind(self, place: Place) -> tuple[object, ...]:
        """What is asked for again is known to be hard, and goes alone. So do words that a formula's reply may bring."""
        answer = self._answers[place] if place in self._missing else None
        if not answer or not answer.is_new or answer.question.segment.within.startswith(("$", "\\")):
            return ()
        source = self._row.texts[place[0]].source
        # An alternative shares no request with the prompt, since the others could not.
        is_own = place[0] in self._rivals and self._texts_with[answer.key] == 1
        side = (source.column if source.role else place[0]) if is_own else self._row.shape.is_tool(place[0])
        return answer.question.draft is None, answer.question.style, repr(side)

    def follows(self, piece: _Piece, other: _Piece) -> bool:
        index, before, shape = piece.places[0][0], other.places[-1][0], self._row.shape
        return index == before or shape.is_tool(index) or before in shape.preceding[index][1]

    def batch(self, piece: _Piece, shows_earlier: bool) -> Batch:
        answers = tuple(self._answers[place] for place in piece.places)
        (index, first), within = piece.places[0], answers[0].question.segment.within
        own = ((index, at) for at in range(first))
        after = (
            [
                one.key
                for place in own
                if (one := self._answers.get(place)) and within in dict(one.question.segment.shown).values()
            ]
            if within
            else []
        )
        is_apart = within or answers[0].question.draft is not None or self._row.shape.is_tool(index)
        follows = self._followed(index, first) if shows_earlier and not is_apart else ()
        depth = self._depths[index]
        if shows_earlier and not is_apart:
            follows += self._continued(index, first, {one.key for one in follows})
            self._depths[piece.places[-1][0]] += 1
        return Batch(answers, piece.blocks, follows, tuple(after), depth=depth)

    def _continued(self, index: int, first: int, followed: set[bytes]) -> tuple[Followed, ...]:
        """The end of what the text's request before it is writing, which holds its terms and politeness."""
        found, room = list[Followed](), _CONTINUED_CHARS
        for place in ((index, at) for at in reversed(range(first))):
            if place not in self._missing or (answer := self._answers[place]).key in followed:
                break
            if not answer.question.segment.within:
                if (room := room - len(answer.question.segment.text)) < 0 and found:
                    break
                found.append(Followed(index, answer.question.segment, answer.key, is_awaited=False))
        return tuple(reversed(found))

    def _followed(self, index: int, first: int) -> tuple[Followed, ...]:
        """The nearest segments before it that it must wait for."""
        row, found, room = self._row, list[Followed](), _FOLLOWED_CHARS
        places = [
            (at, one) for at in row.shape.preceding[index][1] for one in range(len(row.texts[at].document.segments))
        ]
        places += [(index, at) for at in range(first) if index in self._rivals or (index, at) not in self._missing]
        for place in reversed(places):
            if answer := self._answers.get(place):
                one = Followed(place[0], answer.question.segment, answer.key)
            elif (best := row.texts[place[0]].best(place[1])) and best.is_written:
                one = Followed(place[0], best.source, b"", best.text)
            else:
                continue
            if not one.segment.within:
                if (room := room - len(one.segment.text)) < 0 and found:
                    break
                found.append(one)
        return tuple(reversed(found))
