"""Chooses the stretches of a skeleton that become segments."""

import re
from collections.abc import Iterator
from itertools import pairwise

from translation_pipeline.text.cutting import Cutting
from translation_pipeline.text.sentences import pack, sentence_starts
from translation_pipeline.text.skeleton import ATOM, CLOSE, MARK, NOTHING, OPEN, STAND_IN, Skeleton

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


def has_words(text: str) -> bool:
    """`y = 4x + 1` has letters, but nothing to translate."""
    return bool(LETTER.search(text) and (_WORD.search(text) or not _OPERATOR.search(text)))


def chunks(skeleton: Skeleton, cutting: Cutting) -> Iterator[range]:
    for line in _LINE.finditer(skeleton.text):
        whole = _trim(skeleton, *line.span())
        for part in _cut(skeleton.text[whole.start : whole.stop], cutting):
            chunk = whole if len(part) == len(whole) else _trim(skeleton, whole[part.start], whole[part.stop - 1] + 1)
            if has_words(skeleton.text[chunk.start : chunk.stop]):
                yield chunk


def _cut(line: str, cutting: Cutting) -> Iterator[range]:
    has_spans = bool(STAND_IN.search(line))
    # A placeholder may get a space on each side.
    extra = len(cutting.placeholder.format(cutting.budget)) + 1 if has_spans else 0

    def size(text: str) -> int:
        return len(text) + extra * len(STAND_IN.findall(text)) if extra else len(text)

    if size(line) <= cutting.budget and not cutting.single_sentences:
        yield range(len(line))
        return
    prose = _CITATION.sub(" ", line).translate(_AS_PROSE) if has_spans else line
    bounds = [0, *sentence_starts(prose, cutting.source_lang), len(line)]
    for group in map(list, pairwise(bounds)) if cutting.single_sentences else [bounds]:
        yield from pack(line, group, cutting.budget, size)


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
