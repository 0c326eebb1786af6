"""Masks more of a segment, for a repair: what a model changed in one reply it cannot change in the next."""

import re
from collections.abc import Iterable
from dataclasses import replace

from translation_pipeline.text.protect.masking import renamed, split_at
from translation_pipeline.text.segment.passage import UNSPACED
from translation_pipeline.text.segment.segments import Segment

_SPACED_WORD = rf"[^\W{UNSPACED}]"


def whole(text: str) -> str:
    """A pattern for the text where it is no part of a longer word."""
    before = rf"(?<!{_SPACED_WORD})" if re.match(_SPACED_WORD, text) else ""
    after = rf"(?!{_SPACED_WORD})" if re.match(_SPACED_WORD, text[-1]) else ""
    return before + re.escape(text) + after


class MaskedSubstrings:
    """`segment` has a placeholder for each place where one of the substrings stands whole."""

    def __init__(self, segment: Segment, substrings: Iterable[str], style: str = "[{}]") -> None:
        pattern = "|".join(map(whole, sorted(filter(None, substrings), key=len, reverse=True))) or "(?!)"
        self._values: dict[str, str] = {}

        def name(value: str) -> str:
            self._values[placeholder := style.format(len(self._values) + 1)] = value
            return placeholder

        parts = [
            name(part) if index % 2 else re.sub(pattern, lambda found: name(found[0]), part)
            for index, part in enumerate(split_at(segment.text, segment.placeholders))
        ]
        self.segment = replace(segment, text="".join(parts), placeholders=tuple(self._values), shown=())

    def restore(self, reply: str) -> str | None:
        """The translation of the first segment. None unless the reply has each placeholder once."""
        is_whole = sorted(split_at(reply, self.segment.placeholders)[1::2]) == sorted(self._values)
        return renamed(reply, self._values) if is_whole else None
