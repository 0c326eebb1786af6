"""Masks more of a segment, for a repair: what a model changed in one reply it cannot change in the next."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import pairwise

from translation_pipeline.text.protect.masking import renamed, split_at
from translation_pipeline.text.segment.passage import UNSPACED
from translation_pipeline.text.segment.segments import Segment

_SPACED_WORD = rf"[^\W{UNSPACED}]"
_IN_A_WORD = re.compile(f"(?<={_SPACED_WORD}){_SPACED_WORD}")


def whole(text: str) -> str:
    """A pattern for the text where it is no part of a longer word."""
    before = rf"(?<!{_SPACED_WORD})" if re.match(_SPACED_WORD, text) else ""
    after = rf"(?!{_SPACED_WORD})" if re.match(_SPACED_WORD, text[-1]) else ""
    return before + re.escape(text) + after


class MaskedSubstrings:
    """`segment` has a placeholder for each place where one of the substrings stands whole."""

    def __init__(self, segment: Segment, substrings: Iterable[str], style: str = "[{}]") -> None:
        wanted = sorted(set(filter(None, substrings)), key=len, reverse=True)
        self._values: dict[str, str] = {}

        def name(value: str) -> str:
            self._values[placeholder := style.format(len(self._values) + 1)] = value
            return placeholder

        parts = [
            name(piece) if index % 2 or place % 2 else piece
            for index, part in enumerate(split_at(segment.text, segment.placeholders))
            for place, piece in enumerate([part] if index % 2 else _split_at_whole(part, wanted))
        ]
        self.segment = replace(segment, text="".join(parts), placeholders=tuple(self._values), shown=())

    def restore(self, reply: str) -> str | None:
        """The translation of the first segment. None unless the reply has each placeholder once."""
        is_whole = sorted(split_at(reply, self.segment.placeholders)[1::2]) == sorted(self._values)
        return renamed(reply, self._values) if is_whole else None


def _split_at_whole(text: str, wanted: list[str]) -> list[str]:
    """As `re.split` would with the patterns of `whole`, each of which takes a millisecond to compile."""
    edges, at = [0], 0
    while starts := [start for one in wanted if (start := text.find(one, at)) >= 0]:
        at = min(starts)
        ends = (at + len(one) for one in wanted if text.startswith(one, at))
        if not _IN_A_WORD.match(text, at) and (end := next((e for e in ends if not _IN_A_WORD.match(text, e)), 0)):
            edges += [at, at := end]
        else:
            at += 1
    return [text[start:end] for start, end in pairwise([*edges, len(text)])]
