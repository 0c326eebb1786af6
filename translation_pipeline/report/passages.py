"""Finds the text that a written row's notes are about. The output does not say, so the rules read the row again."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import chain
from typing import NamedTuple

from translation_pipeline.corpus.output.notes import checks_of, flags_of
from translation_pipeline.errors import TextError
from translation_pipeline.quality import Finding, review_unit
from translation_pipeline.quality.explanation import places
from translation_pipeline.settings import Settings
from translation_pipeline.text import SegmentOptions, Unit, align, segment_text
from translation_pipeline.text.markdown.literal import fences
from translation_pipeline.units import shortened

_MOST_PASSAGES, _CHARS, _SHORT_CHARS = 6, 1200, 300


@dataclass(frozen=True)
class Passage:
    """A text of a row, or a paragraph of a long one."""

    field: str
    role: str | None
    source: str
    translation: str | None  # None where its column failed


class _Reviewed(NamedTuple):
    passage: Passage
    notes: Callable[[], list[str]] = list  # most paragraphs need no reading


class PassageFinder:
    def __init__(self, settings: Settings, most_chars: float = float("inf")) -> None:
        """Once the rules have read `most_chars`, only what a note quotes can place it."""
        self._options = SegmentOptions(settings.source_lang, settings.target_lang, settings.format, _CHARS)
        self._chars_left = most_chars

    def of(self, texts: Sequence[Passage], notes: Sequence[str]) -> list[Passage]:
        """Where nothing places a note, all the texts that it may be about."""
        flags = [note for note in notes if flags_of([note])]
        is_plain = not flags or (len(texts) == 1 and len(texts[0].source) <= _SHORT_CHARS)
        reviewed = cache(lambda text: [_Reviewed(text)] if is_plain else list(self._reviewed(text)))
        placed, unplaced = list[Passage](), [] if flags else _beyond_the_system_prompt(texts)[:1]
        for note in flags:
            column = next((one for text in texts if note.endswith(f" [{(one := _column(text))}]")), None)
            own = [one for one in texts if column in (None, _column(one))]
            if passage := _place(note.removesuffix(f" [{column}]"), [*chain(*map(_paragraphs, own))], reviewed):
                placed.append(passage)
            else:
                unplaced += _beyond_the_system_prompt(own)
        distinct = {(one.source, one.translation): one for one in placed or unplaced}  # a pair's sides share some
        return [_cut(one, _CHARS if placed else _SHORT_CHARS) for one in distinct.values()][:_MOST_PASSAGES]

    def _reviewed(self, text: Passage) -> Iterator[_Reviewed]:
        """Its paragraphs, and then all of it."""
        between: list[str] = []
        if text.translation is not None and len(text.source) <= self._chars_left:
            self._chars_left -= len(text.source)
            with suppress(TextError):
                alignment = align(segment_text(text.source, self._options), text.translation, is_loose=True)
                between = list(map(str, alignment.findings))
                for unit in alignment.units:
                    translation = unit.translation and unit.source.readable(unit.translation)
                    part = replace(text, source=unit.source.readable(), translation=translation)
                    notes = cache(partial(self._notes, unit))
                    yield _Reviewed(part if len(text.source) > _SHORT_CHARS else text, notes)
        yield _Reviewed(text, lambda: between)

    def _notes(self, unit: Unit) -> list[str]:
        return [str(one) for one in review_unit(unit, self._options)]


def _paragraphs(text: Passage) -> list[Passage]:
    """Of a long text, where they plainly pair up."""
    sources, translations = text.source.split("\n\n"), (text.translation or "").split("\n\n")
    if (
        len(text.source) <= _CHARS
        or len(sources) != len(translations)
        or not text.translation
        or any(fences(text.source))
    ):
        return [text]
    return [replace(text, source=one, translation=other) for one, other in zip(sources, translations, strict=True)]


def _place(note: str, texts: list[Passage], reviewed: Callable[[Passage], list[_Reviewed]]) -> Passage | None:
    """By the same note, else by what it quotes, else by a note of the same check. No text is parsed in vain."""
    check, _, detail = note.partition(": ")
    finding = Finding(check, detail)
    lacks = partial(_lacks, [one for quote in re.findall(r'"(.+?)"|(\w+)', detail.lower()) for one in quote])
    likeliest = (
        one for text in sorted(texts, key=lacks) for one in sorted(reviewed(text), key=lambda each: lacks(each.passage))
    )
    same = (one for one, notes in likeliest if note in notes())
    quoted = (
        one for text in texts for one, _ in reviewed(text) if any(places(finding, one.source, one.translation or ""))
    )
    alike = (one for text in texts for one, notes in reviewed(text) if check in checks_of(notes()))
    return next(same, None) or next(quoted, None) or next(alike, None)


def _lacks(words: list[str], passage: Passage) -> int:
    both = f"{passage.source} {passage.translation}".lower()
    return sum(word not in both for word in words)


def _beyond_the_system_prompt(texts: Sequence[Passage]) -> list[Passage]:
    return [one for one in texts if one.role != "system"] or list(texts)


def _column(text: Passage) -> str:
    return text.field.partition(".")[0]


def _cut(text: Passage, chars: int) -> Passage:
    return replace(
        text, source=shortened(text.source, chars), translation=text.translation and shortened(text.translation, chars)
    )
