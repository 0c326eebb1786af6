"""A text as segments and what stands between them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from translation_pipeline import languages
from translation_pipeline.text.cutting import Cutting
from translation_pipeline.text.segment import Segment


@dataclass(frozen=True, slots=True)
class Assembled:
    text: str
    problems: tuple[str, ...] = ()


class Document:
    def __init__(self, parts: Sequence[str | Segment]) -> None:
        self._parts = parts
        self.segments = tuple(part for part in parts if isinstance(part, Segment))

    def assemble(self, translations: Sequence[str]) -> Assembled:
        replies = iter(translations)
        return Assembled("".join(part if isinstance(part, str) else next(replies) for part in self._parts))


def cut(text: str, cutting: Cutting) -> Document:
    return _document(re.split(r"(\s*\n\s*|^\s+|\s+$)", text), ())


def between_spans(segment: Segment, target_lang: str) -> Document:
    spans = "|".join(map(re.escape, segment.placeholders)) or "(?!)"
    return _document(re.split(rf"(\s*(?:{spans})\s*)", segment.text), segment.placeholders)


def split(segment: Segment, source_lang: str) -> list[Segment]:
    words = segment.text.split(" ")
    halves = [" ".join(words[: len(words) // 2]), " ".join(words[len(words) // 2 :])]
    pieces = [Segment(half, tuple(name for name in segment.placeholders if name in half)) for half in halves]
    return pieces if all(halves) else []


def join(parts: Sequence[str], target_lang: str) -> str:
    return languages.sentence_gap(target_lang).join(parts)


def _document(runs: list[str], spans: tuple[str, ...]) -> Document:
    return Document([Segment(run) if any(map(str.isalpha, run)) and run.strip() not in spans else run for run in runs])
