"""Chooses the ranges of a skeleton that become segments, and the context of each."""

import re
from collections.abc import Iterator, Mapping
from itertools import pairwise

from translation_pipeline.text.protect.protected import CONTROL, look_alike
from translation_pipeline.text.protect.spans import Kind
from translation_pipeline.text.segment.segments import SegmentOptions
from translation_pipeline.text.segment.sentences import fit, sentence_starts
from translation_pipeline.text.segment.skeleton import ATOM, CLOSE, MARK, NOTHING, OPEN, STAND_IN, Skeleton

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


def has_words(text: str) -> bool:
    """`y = 4x + 1` has letters, but nothing to translate."""
    return bool(LETTER.search(text) and (_WORD.search(text) or not _OPERATOR.search(text)))


def chunks(skeleton: Skeleton, options: SegmentOptions) -> Iterator[range]:
    for line in _LINE.finditer(skeleton.text):
        whole = _trim(skeleton, *line.span())
        for part in _split_line(skeleton.text[whole.start : whole.stop], options):
            chunk = whole if len(part) == len(whole) else _trim(skeleton, whole[part.start], whole[part.stop - 1] + 1)
            if has_words(skeleton.text[chunk.start : chunk.stop]):
                yield chunk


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


class Context:
    def __init__(self, options: SegmentOptions) -> None:
        self._length = options.context_chars
        self._placeholder = options.placeholder
        self._prose = ""
        self._skeleton: Skeleton | None = None

    def advance(self, skeleton: Skeleton, chunk: range, shown: Mapping[range, str]) -> str:
        """Returns the context of this chunk, and adds the chunk to that of the next, with what is shown of it."""
        if not self._length:
            return ""
        before = self._prose
        if len(before) > self._length:
            before = _PARTIAL_WORD.sub("", before[-self._length - 1 :])[-self._length :]
        separator = " " if skeleton is self._skeleton else "\n"
        self._prose = (self._prose + separator + _prose(skeleton, chunk, shown)).lstrip()[-self._length - 1 :]
        self._skeleton = skeleton
        # Taking a span out may have brought the halves of one of these together.
        return CONTROL.sub("…", look_alike(self._placeholder).sub("…", before))


def _prose(skeleton: Skeleton, chunk: range, shown: Mapping[range, str]) -> str:
    prose = skeleton.text[chunk.start : chunk.stop]
    if not (places := skeleton.span_places(chunk.start, chunk.stop)):
        return prose
    characters = list(prose)
    for place in places:
        if (span := skeleton.spans[place]).kind is Kind.TERM:
            characters[place - chunk.start] = skeleton.passage.view[span.start : span.end]
    for where, source in shown.items():
        characters[where.start - chunk.start : where.stop - chunk.start] = [source, *[""] * (len(where) - 1)]
    return "".join(characters).translate(_WITHOUT_SPANS)
