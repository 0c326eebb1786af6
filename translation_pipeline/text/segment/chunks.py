"""Chooses the ranges of a skeleton that become segments, masks their spans, and puts those back into a translation."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from translation_pipeline.text.protect.protected import CONTROL, look_alike
from translation_pipeline.text.protect.spans import Kind
from translation_pipeline.text.segment.passage import SPACED_WORD
from translation_pipeline.text.segment.segments import SegmentOptions, split_at
from translation_pipeline.text.segment.sentences import fit, sentence_starts
from translation_pipeline.text.segment.skeleton import ATOM, CLOSE, MARK, NOTHING, OPEN, STAND_IN, Piece, Skeleton

LETTER = re.compile(r"[^\W\d_²³¹¼-¾⁰-⁹₀-₉⅐-⅟①-⓿]")
_WORD = re.compile(r"[^\W\d_]{2}|[^\W\d_A-Za-zΑ-ω]")
_OPERATOR = re.compile(r"[=+^*/<>≤≥×÷]")
_LINE = re.compile(r"[^\n]+")
_BLANK = rf"\s{NOTHING}{OPEN}{CLOSE}"
# Spans that head a sentence as its label, as in "`port`: the port", and marks that are not its subject.
_HEAD = re.compile(
    rf"(?:[{_BLANK}{MARK}]*+{ATOM}[{_BLANK}{MARK}{ATOM}]*+[-–—:](?=[\s{CLOSE}]))?(?:[{_BLANK}]|{MARK}(?! [a-z]))*+"
)
# These two match the reversed text.
_TAIL = re.compile(rf"[{_BLANK}{MARK}]*+")
_AFTER_THE_END = re.compile(rf"[{_BLANK}{MARK}{ATOM}]++(?=[\"”)]?[.:!?。：！？])")
_CITATION = re.compile(rf"(?<=[.!?]){ATOM}")
_AS_PROSE = str.maketrans({OPEN: "X", ATOM: "X", CLOSE: " ", MARK: " ", NOTHING: "X"})
_WITHOUT_SPANS = str.maketrans({OPEN: "", CLOSE: "", NOTHING: "", MARK: "…", ATOM: "…"})
_PARTIAL_WORD = re.compile(r"^\S{0,30}\s+")
_NEXT_ATOM = re.compile(rf" +{ATOM}")


class Chunk:
    """The part of a skeleton that becomes a segment. `text` is the segment's, with its placeholders."""

    def __init__(self, skeleton: Skeleton, places: range, style: str) -> None:
        self.skeleton, self.places = skeleton, places
        # The neighbouring spans that each placeholder stands for.
        self.masks = {style.format(number): group for number, group in enumerate(_groups(skeleton, places), 1)}
        parts, position = list[str](), places.start
        for name, group in self.masks.items():
            before, after = self._padding(name)
            parts += skeleton.text[position : group.start], before, name, after
            position = group.stop
        self.text = ("".join(parts) + skeleton.text[position : places.stop]).replace(NOTHING, "")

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

    def prose(self, shown: Iterable[tuple[str, str]]) -> str:
        """With its terms and what its placeholders show, and … for its other spans."""
        skeleton, start, stop = self.skeleton, self.places.start, self.places.stop
        if not skeleton.spans:
            return self.text
        characters = list(skeleton.text[start:stop])
        for place in skeleton.span_places(start, stop):
            if (span := skeleton.spans[place]).kind is Kind.TERM:
                characters[place - start] = skeleton.passage.view[span.start : span.end]
        for name, source in shown:
            where = self.masks[name]
            characters[where.start - start : where.stop - start] = [source, *[""] * (len(where) - 1)]
        return "".join(characters).translate(_WITHOUT_SPANS)

    def _padding(self, name: str) -> tuple[str, str]:
        """`X1X` would run into a word beside it, so it gets a space there, which comes off again."""
        text, places = self.skeleton.text, self.masks[name]
        before = name[0].isalnum() and places.start > self.places.start and SPACED_WORD.match(text, places.start - 1)
        after = name[-1].isalnum() and places.stop < self.places.stop and SPACED_WORD.match(text, places.stop)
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


def has_words(text: str) -> bool:
    """`y = 4x + 1` has letters, but nothing to translate."""
    return bool(LETTER.search(text) and (_WORD.search(text) or not _OPERATOR.search(text)))


def chunks_of(skeleton: Skeleton, options: SegmentOptions) -> Iterator[Chunk]:
    for line in _LINE.finditer(skeleton.text):
        whole = _trim(skeleton, *line.span())
        for part in _split_line(skeleton.text[whole.start : whole.stop], options):
            chunk = whole if len(part) == len(whole) else _trim(skeleton, whole[part.start], whole[part.stop - 1] + 1)
            if has_words(skeleton.text[chunk.start : chunk.stop]):
                yield Chunk(skeleton, chunk, options.placeholder)


def _split_line(line: str, options: SegmentOptions) -> Iterator[range]:
    has_spans = bool(STAND_IN.search(line))
    # A placeholder may get a space on each side.
    extra = len(options.placeholder.format(options.budget)) + 1 if has_spans else 0

    def size(text: str) -> int:
        return len(text) + extra * len(STAND_IN.findall(text)) if extra else len(text)

    if size(line) <= options.budget and not options.single_sentences:
        yield range(len(line))
        return
    prose = _CITATION.sub(" ", line).translate(_AS_PROSE) if has_spans else line
    bounds = [0, *sentence_starts(prose, options.source_lang), len(line)]
    for group in map(list, pairwise(bounds)) if options.single_sentences else [bounds]:
        yield from fit(line, group, options.budget, size)


def _trim(skeleton: Skeleton, first: int, last: int) -> range:
    """Leaves out the spans at the edges that are no part of the sentence: each would cost a placeholder."""
    text = skeleton.text[first:last]
    if not skeleton.spans:
        return range(last - len(text.lstrip()), first + len(text.rstrip()))
    backwards = text[::-1]
    head, tail = _HEAD.match(text), _AFTER_THE_END.match(backwards) or _TAIL.match(backwards)
    assert head and tail
    kept = range(first + head.end(), last - tail.end())
    # A pair with one half inside needs its other half there too, to be moved with it.
    start = next((at for at in range(first, kept.start) if skeleton.partner(at) in kept), kept.start)
    stop = next((at + 1 for at in reversed(range(kept.stop, last)) if skeleton.partner(at) in kept), kept.stop)
    return range(start, stop)


def context(prose: str, options: SegmentOptions) -> str:
    """The end of the prose that precedes a segment."""
    if len(prose) > (length := options.context_chars):
        prose = _PARTIAL_WORD.sub("", prose[-length - 1 :])[-length:]
    # Taking a span out may have brought the halves of one of these together.
    return CONTROL.sub("…", look_alike(options.placeholder).sub("…", prose))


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
