"""Cuts a text into segments, and assembles its translation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from translation_pipeline import languages
from translation_pipeline.errors import TextError
from translation_pipeline.text.assembly import Template
from translation_pipeline.text.blocks import Layout, read_markdown
from translation_pipeline.text.chunks import chunks, has_words
from translation_pipeline.text.context import Context
from translation_pipeline.text.cutting import Cutting
from translation_pipeline.text.front_matter import read_front_matter
from translation_pipeline.text.limits import MAX_CHARACTERS
from translation_pipeline.text.masking import mask
from translation_pipeline.text.passage import Place, paragraphs
from translation_pipeline.text.protected import look_alike
from translation_pipeline.text.segment import Segment, Term
from translation_pipeline.text.sentences import sentence_starts
from translation_pipeline.text.skeleton import NOTHING, Skeleton
from translation_pipeline.text.spans import Kind
from translation_pipeline.text.structure import block_difference
from translation_pipeline.text.tool_data import ToolData

_PROSE_AS_CODE = (
    "untranslated: Markdown takes prose that is indented, or in an unclosed fence, for code; try format: text"
)
_SURROGATE = re.compile("[\ud800-\udfff]")
# One line that starts no Markdown block and holds no character that could start a span.
_PLAIN = re.compile(
    r"""(?=[^\W\d]|["“「]|\d++[^.)])(?:[^\\`*_~\[\]<${}%&/@.:\ufff9-\ufffc]++|[.:](?![a-zA-Z+-])|%(?![\w(.]))++(?<! )"""
)


@dataclass(frozen=True, slots=True)
class Assembled:
    text: str
    problems: tuple[str, ...] = ()


class Document(Protocol):
    @property
    def segments(self) -> tuple[Segment, ...]: ...

    def assemble(self, translations: Sequence[str]) -> Assembled:
        """Takes one translation for each segment, holding each of its placeholders once.

        Call it even when there are no segments: a text may consist of masked terms alone.
        """


def cut(text: str, cutting: Cutting) -> Document:
    """Raises TextError for a text past the limits."""
    if len(text) > MAX_CHARACTERS:
        raise TextError(f"the text has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}")
    if not text.isascii() and (half := _SURROGATE.search(text)):
        raise TextError(f"the text holds half a surrogate pair, {half[0]!a}, at character {half.start() + 1}")
    return _PlainLine(text, cutting) if _is_one_plain_segment(text, cutting) else _CutText(text, cutting)


def _is_one_plain_segment(text: str, cutting: Cutting) -> bool:
    if len(text) > cutting.budget or not _is_plain(text) or not has_words(text):
        return False
    if look_alike(cutting.placeholder).search(text) or (cutting.mask_terms and _terms(text, cutting)):
        return False
    return not cutting.single_sentences or not sentence_starts(text, cutting.source_lang)


def _is_plain(line: str) -> bool:
    return bool(_PLAIN.fullmatch(line)) and line.isprintable() and not line.startswith(("import ", "export "))


def _terms(prose: str, cutting: Cutting) -> tuple[Term, ...]:
    if cutting.glossary is None:
        return ()
    found = cutting.glossary.find(prose, plurals=languages.base(cutting.source_lang) == "en")
    return tuple(dict.fromkeys(occurrence.term for occurrence in found))


class _PlainLine:
    """A shortcut for the commonest text, with the same results as _CutText."""

    def __init__(self, text: str, cutting: Cutting) -> None:
        self._cutting = cutting
        self.segments = (Segment(text, terms=_terms(text, cutting)),)

    def assemble(self, translations: Sequence[str]) -> Assembled:
        (translation,) = translations
        if _is_plain(translation):
            return Assembled(translation)
        return _CutText(self.segments[0].text, self._cutting).assemble(translations)


class _CutText:
    def __init__(self, text: str, cutting: Cutting) -> None:
        self._tool_data = ToolData(text, read_front_matter(text).end if cutting.format == "markdown" else 0)
        self._text = text = self._tool_data.text
        self._cutting = cutting
        self._layout = read_markdown(text) if cutting.format == "markdown" else Layout(paragraphs(text, Place.TEXT), [])
        self._templates: list[Template] = []
        self._has_masked_terms = False
        segments = []
        context = Context(cutting)
        for passage in self._layout.passages:
            skeleton = Skeleton(passage, self._layout.references, cutting)
            slots = []
            for chunk in chunks(skeleton, cutting):
                masked, masks = mask(skeleton, chunk, cutting.placeholder)
                names = tuple(each.placeholder for each in masks)
                prose = skeleton.text[chunk.start : chunk.stop].replace(NOTHING, "")
                terms = () if cutting.mask_terms else _terms(prose, cutting)
                segments.append(Segment(masked, names, terms, context.advance(skeleton, chunk)))
                slots.append((chunk, masks))
            has_terms = cutting.mask_terms and any(span.kind is Kind.TERM for span in skeleton.spans.values())
            self._has_masked_terms |= has_terms
            if slots or has_terms:
                self._templates.append(Template(skeleton, slots))
        self.segments = tuple(segments)

    def assemble(self, translations: Sequence[str]) -> Assembled:
        unchanged = [segment.text == reply for segment, reply in zip(self.segments, translations, strict=True)]
        passed_over = (_PROSE_AS_CODE,) if self._layout.has_prose_as_code else ()
        if all(unchanged) and not self._has_masked_terms:
            return Assembled(self._tool_data.restore(self._text), passed_over)
        replies = iter(translations)
        parts: list[str] = []
        differences = []
        position = 0
        for template in self._templates:
            filled, difference = template.fill(replies, self._layout.references, self._cutting.target_lang)
            parts += self._text[position : template.skeleton.passage.start], filled
            differences.append(difference)
            position = template.skeleton.passage.end
        text = "".join(parts) + self._text[position:]
        if self._cutting.format == "markdown":
            differences.append(block_difference(self._layout.outline, text))
        broken = (f"broken_structure: {each}" for each in dict.fromkeys(differences) if each)
        return Assembled(self._tool_data.restore(text), (*broken, *passed_over))
