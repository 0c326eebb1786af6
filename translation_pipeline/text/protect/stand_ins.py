"""Hides ranges of a text behind runs of control characters, so that no parser or model sees what they hold."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Mapping
from enum import StrEnum
from functools import partial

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
        self._moves: list[tuple[list[range], list[int]]] = []  # of each layer: its stand-ins, and the shifts back

    def hide(self, ranges: Iterable[range], sign: Sign) -> dict[str, str]:
        """Takes ranges of `text`, in order and apart. Returns what each new stand-in hides."""
        if not (hidden := list(ranges)):
            return {}
        layer: dict[str, str] = {}
        parts, places, shifts, padding = [], [], [0], _PADDING.get(sign, "")
        for number, each in enumerate(hidden, sum(map(len, self._layers))):
            stand_in = f"{sign}{number:b}\x04".translate(_BITS)
            layer[stand_in] = self.text[each.start : each.stop]
            ends_sentence = sign is Sign.DISPLAY and not layer[stand_in][-1].isspace()
            parts.append(padding + stand_in + ("" if ends_sentence else padding))
            shifts.append(shifts[-1] + len(parts[-1]) - len(each))
            places.append(range(each.start + shifts[-2], each.stop + shifts[-1]))
        self._layers.append(layer)
        self._moves.append((places, [-shift for shift in shifts]))
        self.text = spliced(self.text, zip(hidden, parts, strict=True))
        self.tracked = [_moved(each, hidden, shifts) for each in self.tracked]
        return layer

    def in_source(self, where: range) -> range:
        """Where a range of `text` came from."""
        for places, shifts in reversed(self._moves):
            where = _moved(where, places, shifts)
        return where

    def restore(self, text: str, replacements: Mapping[str, str]) -> str:
        """`replacements` take the place of what some stand-ins hide."""
        for layer in reversed(self._layers):
            text = _STAND_IN.sub(partial(_restored, layer, replacements), text)
        return text


def _moved(where: range, replaced: list[range], shifts: list[int]) -> range:
    """An end that lies in a replaced range moves out to the edge of what replaces it."""
    before = bisect_right(replaced, where.start, key=lambda each: each.stop)
    within = bisect_left(replaced, where.stop, key=lambda each: each.start)
    start = min(where.start, replaced[before].start) if before < len(replaced) else where.start
    stop = max(where.stop, replaced[within - 1].stop) if within else where.stop
    return range(start + shifts[before], stop + shifts[within])


def _restored(layer: Mapping[str, str], replacements: Mapping[str, str], found: re.Match[str]) -> str:
    if (name := found[0].strip("\n ")) not in layer:
        return found[0]
    hidden = replacements.get(name, layer[name])
    if name[0] != Sign.DISPLAY:
        return hidden
    # A formula keeps its line breaks only on a side where the translation has words.
    before, formula, after = hidden.partition(hidden.strip())
    after = "" if _NO_MORE_WORDS.match(found.string, found.end()) else after or before
    if _NO_WORDS_YET.search(found.string, max(0, found.start() - 40), found.start()):
        before = found[0].partition(name)[0]
    return before + formula + after
