"""Hides ranges of a text behind runs of control characters, so that no parser or model sees what they hold."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from enum import StrEnum

from translation_pipeline.text.protect.spans import spliced


class Sign(StrEnum):
    """The first character of a stand-in, which gives its role in the sentence."""

    MARK = "\x01"
    ATOM = "\x05"
    BLOCK = "\x06"  # no segment reaches across it
    TURN = "\x07"  # nor does a pack or a Markdown block
    DISPLAY = "\x0e"  # an atom that has lines of its own


ALPHABET = r"\x01-\x07\x0e"
NUMBER = r"[\x02\x03]+\x04"
_STAND_IN = re.compile(rf"[\x01\x05\x06]{NUMBER}|\n\n\x07{NUMBER}\n\n| ?\x0e{NUMBER}(?: (?! ?\x0e))?")
_PADDING = {Sign.TURN: "\n\n", Sign.DISPLAY: " "}
_BITS = str.maketrans("01", "\x02\x03")
_NO_MORE_WORDS = re.compile(r" ?\x0e|[^\w\r\n\x05]{0,3}(?![^\r\n])")
_NO_WORDS_YET = re.compile(r"(?:\A|[\r\n])[ \t]*+(?:(?:[-+*]|\d+[.)]) *+)?\Z")


class StandIns:
    def __init__(self, source: str, tracked: list[range]) -> None:
        """`tracked` are ranges of the source. They follow their text as it moves."""
        self.text = source
        self.tracked = tracked
        self._layers: list[dict[str, str]] = []  # a later one may hide stand-ins of an earlier one
        self._moves: list[tuple[list[range], list[int]]] = []  # of each layer: what it hid, and how far the rest moved
        self._count = 0

    def hide(self, ranges: Iterable[range], sign: Sign) -> list[str]:
        """Takes ranges of `text`, in order and apart. Returns their stand-ins."""
        if not (hidden := list(ranges)):
            return []
        layer: dict[str, str] = {}
        parts, shifts, padding = [], [0], _PADDING.get(sign, "")
        for each in hidden:
            stand_in = f"{sign}{self._count + len(layer):b}\x04".translate(_BITS)
            layer[stand_in] = self.text[each.start : each.stop]
            ends_sentence = sign is Sign.DISPLAY and not layer[stand_in][-1].isspace()
            parts.append(padding + stand_in + ("" if ends_sentence else padding))
            shifts.append(shifts[-1] + len(parts[-1]) - len(each))
        self._layers.append(layer)
        self._moves.append((hidden, shifts))
        self._count += len(layer)
        self.text = spliced(self.text, zip(hidden, parts, strict=True))
        self.tracked = [_moved(each, hidden, shifts) for each in self.tracked]
        return list(layer)

    def in_source(self, where: range) -> range:
        """Where a range of `text` came from."""
        for hidden, shifts in reversed(self._moves):
            where = range(_back(where.start, hidden, shifts, False), _back(where.stop, hidden, shifts, True))
        return where

    def restore(self, text: str, replacements: Mapping[str, str]) -> str:
        """`replacements` take the place of what some stand-ins hide."""
        for layer in reversed(self._layers):
            text = _restore(text, {name: replacements.get(name, hidden) for name, hidden in layer.items()})
        return text


def _back(position: int, hidden: list[range], shifts: list[int], is_end: bool) -> int:
    index = bisect_right(range(len(hidden)), position, key=lambda at: hidden[at].stop + shifts[at + 1])
    if index < len(hidden) and position > hidden[index].start + shifts[index]:
        return hidden[index].stop if is_end else hidden[index].start
    return position - shifts[index]


def _moved(tracked: range, hidden: list[range], shifts: list[int]) -> range:
    """An end that lies in a hidden range moves out to the edge of its stand-in."""
    before = bisect_right(hidden, tracked.start, key=lambda each: each.stop)
    within = bisect_left(hidden, tracked.stop, key=lambda each: each.start)
    start = min(tracked.start, hidden[before].start) if before < len(hidden) else tracked.start
    stop = max(tracked.stop, hidden[within - 1].stop) if within else tracked.stop
    return range(start + shifts[before], stop + shifts[within])


def _restore(text: str, layer: dict[str, str]) -> str:
    def restored(found: re.Match[str]) -> str:
        name = found[0].strip("\n ")
        hidden = layer.get(name)
        if hidden is None:
            return found[0]
        if name[0] == Sign.DISPLAY:  # it keeps its line breaks only on a side where the translation has words
            formula = hidden.strip()
            before, _, after = hidden.partition(formula)
            after = "" if _NO_MORE_WORDS.match(text, found.end()) else after or before
            if _NO_WORDS_YET.search(text, max(0, found.start() - 40), found.start()):
                before = found[0].partition(name)[0]
            return before + formula + after
        return hidden

    return _STAND_IN.sub(restored, text)
