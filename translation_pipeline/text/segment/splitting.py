"""For repairs: smaller parts of a segment that a model could not translate as it was, or the same with more masked."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from translation_pipeline import languages
from translation_pipeline.text.glossary import Glossary
from translation_pipeline.text.protect.spans import spliced
from translation_pipeline.text.restore.assembly import Assembled
from translation_pipeline.text.segment.chunks import has_words
from translation_pipeline.text.segment.passage import SPACED_WORD, UNSPACED
from translation_pipeline.text.segment.segments import Segment, renamed, split_at
from translation_pipeline.text.segment.sentences import FALLBACKS, gap_between, sentence_starts

_SENTENCES, _CLAUSES, _SPACES, _, _CHARACTERS, _ = FALLBACKS
# Splitting a short phrase at a space or within a word would only spoil it.
_SHORTEST_PHRASE = 24
_LEAD = re.compile(r"[\s,.;:!?)、。）]*")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_IN_A_WORD = re.compile(f"(?<={SPACED_WORD.pattern}){SPACED_WORD.pattern}")


def split(segment: Segment, source_lang: str) -> list[Segment]:
    """Two parts of about equal length, each with words in it, or none if the segment is too small."""
    text = segment.text
    parts = split_at(text, segment.placeholders)
    prose = "".join("\0" * len(part) if index % 2 else part for index, part in enumerate(parts))
    for places in _places(prose, source_lang):
        whole = (place for place in places if prose[place - 1 : place + 1] != "\0\0")
        for place in sorted(whole, key=lambda place: abs(2 * place - len(text)))[:8]:
            if has_words(prose[:place]) and has_words(prose[place:]):
                return [_part(segment, text[:place].strip()), _part(segment, text[place:].strip())]
    return []


def join(parts: Sequence[str], target_lang: str) -> str:
    """Joins the translations of what `split` returned. A segment holds no line break, so none is lost."""
    text = ""
    for part in parts:
        text += gap_between(text, part, target_lang) + part if text and part else part
    return text


class BetweenSpans:
    """The prose between the placeholders. Assembling it gives the segment's translation with all of them in place."""

    def __init__(self, segment: Segment, target_lang: str) -> None:
        self._text = segment.text
        self._gap = languages.sentence_gap(target_lang)
        self._places: list[tuple[int, int]] = []
        parts = split_at(segment.text, segment.placeholders)
        for run, end in list(zip(parts, accumulate(map(len, parts)), strict=True))[::2]:
            start = end - len(run)
            if has_words(run):
                lead = _LEAD.match(run) if start else None
                self._places.append((start + (lead.end() if lead else 0), start + len(run.rstrip())))
        self.segments = tuple(_part(segment, segment.text[start:end]) for start, end in self._places)

    def assemble(self, translations: Sequence[str]) -> Assembled:
        changed = (
            (range(start, end), self._gap_at(start, start) + translation + self._gap_at(end, end - 1))
            for (start, end), translation in zip(self._places, translations, strict=True)
            if translation != self._text[start:end]
        )
        return Assembled(spliced(self._text, changed))

    def _gap_at(self, edge: int, inside: int) -> str:
        """Japanese has no space beside a placeholder, where its English translation needs one."""
        is_inner = 0 < edge < len(self._text) and " " not in self._text[edge - 1 : edge + 1]
        return self._gap if is_inner and _UNSPACED.match(self._text, inside) else ""


def _places(prose: str, language: str) -> Iterator[list[int]]:
    yield sentence_starts(prose.replace("\0", "X"), language)
    patterns = (_SENTENCES, _CLAUSES, _SPACES, _CHARACTERS) if len(prose) >= _SHORTEST_PHRASE else (_SENTENCES,)
    for pattern in patterns:
        ends = (found.end() for found in pattern.finditer(prose))
        yield [end for end in ends if len(prose) // 8 <= end <= len(prose) * 7 // 8]


def _part(segment: Segment, text: str) -> Segment:
    parts = split_at(text, segment.placeholders)
    found = {term for _, term in Glossary(segment.terms).find("\0".join(parts[::2]))} if segment.terms else set()
    return Segment(text, tuple(parts[1::2]), tuple(term for term in segment.terms if term in found))


class MaskedSubstrings:
    """`segment` has a placeholder for each place where one of the substrings stands whole.

    What a model changed in one reply, it cannot change in the next.
    """

    def __init__(self, segment: Segment, substrings: Iterable[str], style: str = "[{}]") -> None:
        wanted = sorted(set(filter(None, substrings)), key=len, reverse=True)
        parts: list[str] = []  # prose and what is masked by turns
        for index, part in enumerate(split_at(segment.text, segment.placeholders)):
            parts += [part] if index % 2 else _split_at_whole(part, wanted)
        self._values = {style.format(number): value for number, value in enumerate(parts[1::2], 1)}
        parts[1::2] = self._values
        self.segment = replace(segment, text="".join(parts), placeholders=tuple(self._values), shown=())

    def restore(self, reply: str) -> str | None:
        """The translation of the first segment. None unless the reply has each placeholder once."""
        is_whole = sorted(split_at(reply, self.segment.placeholders)[1::2]) == sorted(self._values)
        return renamed(reply, self._values) if is_whole else None


def _split_at_whole(text: str, wanted: list[str]) -> list[str]:
    """As `re.split` would with the patterns of `mentions.whole`, each of which takes a millisecond to compile."""
    edges, at = [0], 0
    while starts := [start for one in wanted if (start := text.find(one, at)) >= 0]:
        at = min(starts)
        ends = (at + len(one) for one in wanted if text.startswith(one, at))
        if not _IN_A_WORD.match(text, at) and (end := next((e for e in ends if not _IN_A_WORD.match(text, e)), 0)):
            edges += [at, at := end]
        else:
            at += 1
    return [text[start:end] for start, end in pairwise([*edges, len(text)])]
