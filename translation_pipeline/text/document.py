"""Splits a text into segments, and assembles its translation."""

import re
from collections.abc import Sequence
from typing import Protocol

from translation_pipeline.errors import TextError
from translation_pipeline.text.assembly import Assembled, AssemblyFinding, Template
from translation_pipeline.text.glossary import Term
from translation_pipeline.text.markdown.blocks import read_markdown
from translation_pipeline.text.markdown.front_matter import read_front_matter
from translation_pipeline.text.markdown.inline import passage_spans
from translation_pipeline.text.markdown.structure import block_difference
from translation_pipeline.text.masking import mask
from translation_pipeline.text.passage import MAX_CHARACTERS, BlockType, read_plain
from translation_pipeline.text.protected import look_alike
from translation_pipeline.text.segmenting import Context, chunks, has_words
from translation_pipeline.text.segments import Segment, SegmentOptions
from translation_pipeline.text.sentences import sentence_starts
from translation_pipeline.text.skeleton import NOTHING, Skeleton
from translation_pipeline.text.spans import Kind
from translation_pipeline.text.tool_data import ToolData

_PROSE_AS_CODE = AssemblyFinding(
    "untranslated", "Markdown takes prose that is indented, or in an unclosed fence, for code; try format: text"
)
_SURROGATE = re.compile("[\ud800-\udfff]")
# One line that starts no Markdown block and holds no character that could start a span.
_PLAIN = re.compile(
    r"""(?=[^\W\d]|["“「]|\d++[^.)])(?:[^\\`*_~\[\]<${}%&/@.:\ufff9-\ufffc]++|[.:](?![a-zA-Z+-])|%(?![\w(.]))++(?<! )"""
)


class Document(Protocol):
    @property
    def segments(self) -> tuple[Segment, ...]: ...

    def assemble(self, translations: Sequence[str]) -> Assembled:
        """Takes one translation for each segment, holding each of its placeholders once.

        Call it even when there are no segments: a text may consist of masked terms alone.
        """


def segment(text: str, options: SegmentOptions) -> Document:
    """Raises TextError for a text past the limits."""
    if len(text) > MAX_CHARACTERS:
        raise TextError(f"the text has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}")
    if not text.isascii() and (half := _SURROGATE.search(text)):
        raise TextError(f"the text holds half a surrogate pair, {half[0]!a}, at character {half.start() + 1}")
    return _PlainLine(text, options) if _is_one_plain_segment(text, options) else _SegmentedText(text, options)


def _is_one_plain_segment(text: str, options: SegmentOptions) -> bool:
    if len(text) > options.budget or not _is_plain(text) or not has_words(text):
        return False
    if look_alike(options.placeholder).search(text) or (options.mask_terms and _terms(text, options)):
        return False
    return not options.single_sentences or not sentence_starts(text, options.source_lang)


def _is_plain(line: str) -> bool:
    return bool(_PLAIN.fullmatch(line)) and line.isprintable() and not line.startswith(("import ", "export "))


def _terms(prose: str, options: SegmentOptions) -> tuple[Term, ...]:
    return tuple(dict.fromkeys(found.term for found in options.find_terms(prose))) if options.glossary else ()


class _PlainLine:
    """A shortcut for the commonest text, with the same results as _SegmentedText."""

    def __init__(self, text: str, options: SegmentOptions) -> None:
        self._options = options
        self.segments = (Segment(text, terms=_terms(text, options)),)

    def assemble(self, translations: Sequence[str]) -> Assembled:
        (translation,) = translations
        if _is_plain(translation):
            return Assembled(translation)
        return _SegmentedText(self.segments[0].text, self._options).assemble(translations)


class _SegmentedText:
    def __init__(self, text: str, options: SegmentOptions) -> None:
        self._tool_data = ToolData(text, read_front_matter(text).end if options.format == "markdown" else 0)
        self._text = text = self._tool_data.text
        self._options = options
        self._parsed = read_markdown(text) if options.format == "markdown" else read_plain(text, BlockType.TEXT)
        self._templates: list[Template] = []
        self._has_masked_terms = False
        segments = []
        context = Context(options)
        for passage in self._parsed.passages:
            markup = passage_spans(passage, self._parsed.references) if options.format == "markdown" else []
            skeleton = Skeleton(passage, markup, options)
            slots = []
            for chunk in chunks(skeleton, options):
                masked, masks = mask(skeleton, chunk, options.placeholder)
                names = tuple(each.placeholder for each in masks)
                prose = skeleton.text[chunk.start : chunk.stop].replace(NOTHING, "")
                terms = () if options.mask_terms else _terms(prose, options)
                segments.append(Segment(masked, names, terms, context.advance(skeleton, chunk)))
                slots.append((chunk, masks))
            has_terms = options.mask_terms and any(span.kind is Kind.TERM for span in skeleton.spans.values())
            self._has_masked_terms |= has_terms
            if slots or has_terms:
                self._templates.append(Template(skeleton, slots))
        self.segments = tuple(segments)

    def assemble(self, translations: Sequence[str]) -> Assembled:
        unchanged = [each.text == reply for each, reply in zip(self.segments, translations, strict=True)]
        passed_over = (_PROSE_AS_CODE,) if self._parsed.has_prose_as_code else ()
        if all(unchanged) and not self._has_masked_terms:
            return Assembled(self._tool_data.restore(self._text), passed_over)
        replies = iter(translations)
        parts: list[str] = []
        differences = []
        position = 0
        for template in self._templates:
            filled, difference = template.fill(replies, self._parsed.references, self._options.target_lang)
            parts += self._text[position : template.skeleton.passage.start], filled
            differences.append(difference)
            position = template.skeleton.passage.end
        text = "".join(parts) + self._text[position:]
        if self._options.format == "markdown":
            differences.append(block_difference(self._parsed.outline, text))
        broken = (AssemblyFinding("broken_structure", each) for each in dict.fromkeys(differences) if each)
        return Assembled(self._tool_data.restore(text), (*broken, *passed_over))
