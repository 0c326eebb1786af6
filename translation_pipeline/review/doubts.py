"""Says in plain words why a row is doubted, and where in its texts."""

import re
from collections.abc import Iterator

from pydantic import BaseModel

from translation_pipeline.memory import Memory
from translation_pipeline.pipeline.pipeline import Pipeline
from translation_pipeline.pipeline.rows.reading import OpenRow, look_up
from translation_pipeline.quality import Finding
from translation_pipeline.review.rows import ShownRow

PLAIN_WORDS = {
    "answer": "The model answered or refused the text, and did not translate it.",
    "bad_input": "The source cannot be read. Correct it in the input file.",
    "broken_structure": "The markup differs from the source's.",
    "choices": "Two choices have become the same.",
    "corrected": "A correction was applied.",
    "cut_off": "The translation ends too early.",
    "echo": "The text was not translated.",
    "empty": "The model gave no translation.",
    "glossary": "A term of the glossary is not used.",
    "judge": "The judge found a mistake, or gave no verdict.",
    "language_bound": "The task depends on the source language.",
    "length": "The translation is much shorter or longer than expected.",
    "letters": "The letter of an answer has changed.",
    "loop": "The translation repeats itself.",
    "meaning": "The meaning differs from the source's.",
    "note": "The model added a remark at the end.",
    "numbers": "A number differs from the source's.",
    "pair": "Translation has changed how the two answers differ.",
    "piecewise": "A sentence was translated in pieces, and may read badly.",
    "preamble": "The model added words at the beginning.",
    "reading": "The model added a reading.",
    "reasoning": "The reply holds the model's reasoning.",
    "register": "The politeness is not the one asked for.",
    "repeat": "The translation repeats a neighbouring one.",
    "reverted": "The refinement was worse, so the draft is used.",
    "server": "The server gave no usable reply.",
    "spans": "Code, a link or another protected part was lost or added.",
    "structure": "The model added markup.",
    "tool_call": "A tool call quotes words that are now translated.",
    "units": "A unit or currency differs from the source's.",
    "untranslated": "Some prose was not translated.",
    "wrong_language": "Some of the text is in another language.",
}
_QUOTATION = re.compile(r'"(.{4,}?)…?"(?=$| \[|\)| was )')
_MOST_WORDS = 200


class Reason(BaseModel):
    plain: str
    note: str


def reasons(row: ShownRow) -> list[Reason]:
    return [Reason(plain=PLAIN_WORDS.get(Finding.from_note(note).check, ""), note=note) for note in row.notes]


def doubted_parts(row: ShownRow, pipeline: Pipeline, memory: Memory) -> list[list[str]]:
    """Each as its words in order: the sentences that notes quote, and the segments that have other findings."""
    parts = [found[1].split() for note in row.notes if (found := _QUOTATION.search(note))]
    return [words[:_MOST_WORDS] for words in (*parts, *_doubted_segments(row, pipeline, memory)) if words]


def pieces(text: str, parts: list[list[str]]) -> list[str]:
    """The text, split so that each second piece is a doubted one. Code and markup may stand between a part's words."""
    is_marked = bytearray(len(text))
    for words in parts:
        if span := _span(text, words):
            is_marked[span[0] : span[1]] = b"\1" * (span[1] - span[0])
    bounds = [0, *(edge for found in re.finditer(b"\1+", is_marked) for edge in found.span()), len(text)]
    return [text[start:end] for start, end in zip(bounds, bounds[1:], strict=False)]  # noqa: RUF007


def _span(text: str, words: list[str]) -> tuple[int, int] | None:
    end = 0
    for word in words:
        if (end := text.find(word, end)) < 0:
            return None
        end += len(word)
    start = end
    for word in reversed(words):  # the shortest span that ends there
        start = text.rfind(word, 0, start)
    exact = text.find(" ".join(words))
    return (exact, exact + len(" ".join(words))) if exact >= 0 else (start, end)


def _doubted_segments(row: ShownRow, pipeline: Pipeline, memory: Memory) -> Iterator[list[str]]:
    segmented = OpenRow(row.source, {}).segmented(pipeline)
    look_up(segmented, pipeline.stages, memory)
    for text in segmented.all_texts() if segmented.is_complete and row.status != "ok" else ():
        for segment, outcome in zip(text.document.segments, text.selected(), strict=True):
            if outcome and any(not _QUOTATION.search(str(finding)) for finding in outcome.findings):
                for side in (segment.text, outcome.text or ""):
                    for placeholder in segment.placeholders:
                        side = side.replace(placeholder, " ")
                    yield side.split()
