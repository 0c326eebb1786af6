"""Says where in a row's texts each of its findings lies."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import accumulate
from typing import NamedTuple

from markdown_it import MarkdownIt

from translation_pipeline.corpus.output.notes import flags_of
from translation_pipeline.quality import Finding
from translation_pipeline.quality.explanation import places
from translation_pipeline.review.index import MENDED
from translation_pipeline.review.preview import Preview, TextFindings

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")  # as Markdown counts them
_QUOTED_BLOCK = re.compile(r'code block "(.+?)…?"(?: \[.*)?$')
_COMMENT = re.compile(r"(?:#|//|--\s).*", re.S)
Sides = tuple[str, str]  # a source and its translation
Marks = tuple[list[range], list[range]]


class Doubt(NamedTuple):
    text: int
    note: str
    source: Sequence[range] = ()  # with no marks at all, it is about the whole text
    translation: Sequence[range] = ()
    existing: Sequence[range] = ()
    start: int = 0  # where to begin editing the translation, if that has no mark

    @property
    def cursor(self) -> int:
        return self.translation[0].start if self.translation else self.start


def doubts(preview: Preview, columns: Sequence[str], existing: Sequence[str | None]) -> list[Doubt]:
    """In the order of reading. `columns` and `existing` have a value for each text."""
    row, found = preview.row, list[Doubt]()
    sides = [(text.source, text.translation or "") for text in row.texts]
    for index, own in enumerate(preview.findings):
        found += _of_text(index, own, sides[index])
    located = tuple({one.note for one in found})
    for note in row.notes if row.status != "ok" else ():
        if flags_of([note]) and not note.startswith(located):  # a judge's or a row's, so it may be in any text
            named = [index for index, column in enumerate(columns) if note.endswith(f" [{column}]")]
            marks = ((at, _places(Finding(*note.partition(": ")[::2]), sides[at])) for at in named or range(len(sides)))
            found += [Doubt(index, note, *own) for index, own in marks if any(own)]
    doubted = {one.text for one in found}
    for index, text in enumerate(row.texts):
        own_notes = [note for note in row.notes if note.endswith(f" [{columns[index]}]")] or row.notes
        mended = next((note for note in own_notes if note.startswith(MENDED)), None)
        if mended and text.translation not in (None, existing[index]):
            found += [
                Doubt(index, mended, (), [new], [old]) for old, new in _changes(existing[index] or "", sides[index][1])
            ]
        elif text.translation is None and index not in doubted and flags_of(own_notes):
            found.append(Doubt(index, next(note for note in own_notes if flags_of([note]))))
    return sorted((_with_start(one, sides[one.text]) for one in found), key=lambda one: (one.text, one.cursor))


def _with_start(doubt: Doubt, wholes: Sides) -> Doubt:
    """What only the source shows is about as many lines into the translation."""
    if doubt.cursor or not doubt.source or any(doubt.translation):
        return doubt
    source, lines = wholes[0], wholes[1].split("\n")
    number = source.count("\n", 0, doubt.source[0].start) * len(lines) // (source.count("\n") + 1)
    return doubt._replace(translation=(), start=sum(len(line) + 1 for line in lines[:number]))


def _of_text(index: int, own: TextFindings, wholes: Sides) -> Iterator[Doubt]:
    """A segment's finding marks what it points at, or else all of the segment."""
    yield from (Doubt(index, str(one), *_places(one, wholes)) for one in own.whole)
    if not any(segment.findings for segment in own.segments):
        return
    proses, ends = [_without_code(whole) for whole in wholes], [0, 0]
    for segment in own.segments:
        spans = []
        for side, text in enumerate((segment.source, segment.translation)):
            words = text.replace("…", " ").split()
            # In order, since a text may say a thing twice. Comments and words in formulas come out of order.
            span = _span(proses[side], words, ends[side])
            ends[side] = span.stop if span else ends[side]
            spans.append(span or (_span(wholes[side], words, 0) if segment.findings else span))
        for finding in segment.findings:
            found = _places(finding, wholes, spans)
            source, translation = found if any(found) else ([spans[0]], [spans[1]])
            yield Doubt(index, str(finding), source, translation, start=spans[1].start)


def _places(finding: Finding, wholes: Sides, spans: Sequence[range] = ()) -> Marks:
    if block := _QUOTED_BLOCK.search(finding.detail):
        quoted = "".join(block[1].split())
        if any(lines := _in_fenced_code(quoted, wholes)) or any(lines := _in_bare_code(quoted, wholes)):
            return lines
    spans = spans or [range(len(whole)) for whole in wholes]
    found = places(finding, *(whole[span.start : span.stop] for whole, span in zip(wholes, spans, strict=True)))
    source, translation = (
        [range(span.start + one.start, span.start + one.stop) for one in own]
        for span, own in zip(spans, found, strict=True)
    )
    return source, translation


def _in_fenced_code(quoted: str, wholes: Sides) -> Marks:
    """A note quotes only a block's beginning, which others may share. What matters is the lines that differ."""
    blocks = [[(where.start, whole[where.start : where.stop]) for where in _code_blocks(whole)] for whole in wholes]
    marks: Marks = [], []
    if len(blocks[0]) != len(blocks[1]):
        for side, own in enumerate(blocks):
            lone = (one for one in own if one[1].strip() not in wholes[1 - side] and quoted in "".join(one[1].split()))
            marks[side].extend(range(start, start + len(text.rstrip())) for start, text in lone)
        return marks
    for pair in zip(*blocks, strict=True):
        if any(quoted in "".join(text.split()) for _, text in pair):
            for change in _changes(pair[0][1], pair[1][1], is_code=True):
                for side, where in enumerate(change):
                    marks[side].extend([range(pair[side][0] + where.start, pair[side][0] + where.stop)] * bool(where))
    return marks


def _in_bare_code(quoted: str, wholes: Sides) -> Marks:
    """Its end is not known, so this is the first line that differs from its beginning on."""
    source, translation = (re.search(r"\s*".join(map(re.escape, quoted)), whole) for whole in wholes)
    if not (source and translation):
        return [range(*source.span())] if source else [], [range(*translation.span())] if translation else []
    lines = (_LINE.finditer(whole, found.start()) for whole, found in zip(wholes, (source, translation), strict=True))
    for one, other in zip(*lines, strict=False):
        if _code_of(one[0]) != _code_of(other[0]):
            return [range(*one.span())], [range(*other.span())]
    return [], []


def _code_of(line: str) -> str:
    """A comment may be translated."""
    return _COMMENT.sub("", line).rstrip()


def _changes(*texts: str, is_code: bool = False) -> Iterator[tuple[range, range]]:
    """The lines that differ."""
    lines = [_LINE.findall(text) for text in texts]
    starts = [[0, *accumulate(map(len, own))] for own in lines]
    keys = ([_code_of(line) if is_code else line.rstrip() for line in own] for own in lines)
    for kind, *edges in SequenceMatcher(None, next(keys), next(keys)).get_opcodes():
        if kind != "equal":
            yield range(starts[0][edges[0]], starts[0][edges[1]]), range(starts[1][edges[2]], starts[1][edges[3]])


def _code_blocks(text: str) -> list[range]:
    starts = [0, *accumulate(map(len, _LINE.findall(text)))]
    maps = (token.map for token in MarkdownIt().parse(text) if token.type in ("fence", "code_block"))
    return [range(starts[lines[0]], starts[min(lines[1], len(starts) - 1)]) for lines in maps if lines]


def _without_code(text: str) -> str:
    """Of the same length."""
    chars = list(text)
    for where in _code_blocks(text):
        chars[where.start : where.stop] = " " * len(where)
    return "".join(chars)


def _span(text: str, words: list[str], first: int) -> range:
    """Code and markup may stand between the words."""
    end = first
    for word in words:
        if (end := text.find(word, end)) < 0:
            return range(0)
        end += len(word)
    start = end
    for word in reversed(words):  # the shortest span that ends there
        start = text.rfind(word, 0, start)
    return range(start, end)
