"""The source prose that precedes each segment."""

import re

from translation_pipeline.text.cutting import Cutting
from translation_pipeline.text.protected import CONTROL_TOKEN, look_alike
from translation_pipeline.text.skeleton import ATOM, CLOSE, MARK, NOTHING, OPEN, Skeleton
from translation_pipeline.text.spans import Kind

_CONTROL_TOKEN = re.compile(CONTROL_TOKEN, re.VERBOSE)
_WITHOUT_SPANS = str.maketrans({OPEN: "", CLOSE: "", NOTHING: "", MARK: "…", ATOM: "…"})
_CUT_WORD = re.compile(r"^\S{0,30}\s+")


class Context:
    def __init__(self, cutting: Cutting) -> None:
        self._length = cutting.context_chars
        self._placeholder = cutting.placeholder
        self._prose = ""
        self._skeleton: Skeleton | None = None

    def advance(self, skeleton: Skeleton, chunk: range) -> str:
        """Returns the context of this chunk, and adds the chunk to that of the next."""
        if not self._length:
            return ""
        before = self._prose
        if len(before) > self._length:
            before = _CUT_WORD.sub("", before[-self._length - 1 :])[-self._length :]
        separator = " " if skeleton is self._skeleton else "\n"
        self._prose = (self._prose + separator + _prose(skeleton, chunk)).lstrip()[-self._length - 1 :]
        self._skeleton = skeleton
        # Taking a span out may have brought the halves of one of these together.
        return _CONTROL_TOKEN.sub("…", look_alike(self._placeholder).sub("…", before))


def _prose(skeleton: Skeleton, chunk: range) -> str:
    characters = list(skeleton.text[chunk.start : chunk.stop])
    for place, span in ((place, skeleton.spans[place]) for place in chunk if place in skeleton.spans):
        if span.kind is Kind.TERM:
            characters[place - chunk.start] = skeleton.passage.view[span.start : span.end]
    return "".join(characters).translate(_WITHOUT_SPANS)
