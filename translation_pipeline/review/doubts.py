"""Says in plain words why a row is doubted, and where in its texts."""

import re
from collections.abc import Iterator

from pydantic import BaseModel

from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.rows.select import Candidate
from translation_pipeline.pipeline.rows.texts import made_by_others
from translation_pipeline.quality import Finding
from translation_pipeline.quality.explanation import explain, places
from translation_pipeline.review.rows import ShownRow, ShownText

_MOST_WORDS = 200


class Reason(BaseModel):
    plain: str
    note: str


def reasons(row: ShownRow) -> list[Reason]:
    return [Reason(plain=explain(Finding.from_note(note)), note=note) for note in row.notes]


def marked_texts(row: ShownRow, pipeline: Pipeline, memory: Memory) -> Iterator[tuple[list[str], list[str]]]:
    """Each text's source and translation, split so that each second piece is a doubted one."""
    answered = pipeline.answered(
        pipeline.row(row.source, {}), memory, [one for one in pipeline.stages if one.name != "judge"]
    )
    doubted = {text.source.value: made_by_others(text).selected for text in answered.texts if row.status != "ok"}
    located = {str(finding) for own in doubted.values() for one in own for finding in one.findings}
    # What no segment has, as a judge's or a row's finding, is looked for in every text.
    others = [
        Finding.from_note(note) for note in row.notes if not note.startswith(tuple(located)) and row.status != "ok"
    ]
    for text in row.texts:
        marks = [mark for one in doubted.get(text.source, ()) if one.faults for mark in _of_segment(one, text)]
        for finding in others:
            found = places(finding, text.source, text.translation or "")
            marks += [(side, where) for side, own in enumerate(found) for where in own]
        source, translation = ([where for own, where in marks if own == side] for side in (0, 1))
        yield _pieces(text.source, source), _pieces(text.translation or "", translation)


def _of_segment(candidate: Candidate, text: ShownText) -> Iterator[tuple[int, range]]:
    """What its findings point at, or else all of it."""
    wholes = text.source, text.translation or ""
    sides = (candidate.source.readable(own).replace("…", " ") for own in (None, candidate.text or ""))
    spans = [_span(whole, side.split()[:_MOST_WORDS]) for whole, side in zip(wholes, sides, strict=True)]
    for finding in (one for one in candidate.findings if one.severity):
        found = places(finding, *(whole[span.start : span.stop] for whole, span in zip(wholes, spans, strict=True)))
        for side, span in enumerate(spans):
            own = [range(span.start + one.start, span.start + one.stop) for one in found[side]]
            yield from ((side, where) for where in (own if any(found) else [span]))


def _pieces(text: str, marks: list[range]) -> list[str]:
    is_marked = bytearray(len(text))
    for where in marks:
        is_marked[where.start : where.stop] = b"\1" * len(where)
    bounds = [0, *(edge for found in re.finditer(b"\1+", is_marked) for edge in found.span()), len(text)]
    return [text[start:end] for start, end in zip(bounds, bounds[1:], strict=False)]  # noqa: RUF007


def _span(text: str, words: list[str]) -> range:
    """Code and markup may stand between the words."""
    if (exact := text.find(" ".join(words))) >= 0:
        return range(exact, exact + len(" ".join(words)))
    end = 0
    for word in words:
        if (end := text.find(word, end)) < 0:
            return range(0)
        end += len(word)
    start = end
    for word in reversed(words):  # the shortest span that ends there
        start = text.rfind(word, 0, start)
    return range(start, end)
