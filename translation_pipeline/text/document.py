"""Splits a text into segments, and assembles its translation."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

from translation_pipeline.errors import TextError
from translation_pipeline.finding import Finding
from translation_pipeline.text.align.packs import EDGE, Blocks, gaps
from translation_pipeline.text.align.placing import as_shown
from translation_pipeline.text.markdown.anchors import linked_headings, slug
from translation_pipeline.text.markdown.blocks import read_markdown
from translation_pipeline.text.markdown.embedded import Phrase
from translation_pipeline.text.markdown.inline import passage_spans
from translation_pipeline.text.markdown.structure import block_difference
from translation_pipeline.text.protect.code import may_be_code
from translation_pipeline.text.protect.comments import CODE_IN_COMMENTS, bare, harmless, prose_in
from translation_pipeline.text.protect.hiding import HiddenText
from translation_pipeline.text.protect.prose import first_prose, unsent_parts
from translation_pipeline.text.protect.protected import look_alike
from translation_pipeline.text.protect.spans import around, spliced
from translation_pipeline.text.restore.assembly import Assembled, fill, postprocess
from translation_pipeline.text.segment.chunks import Chunk, chunks_of, context, has_words
from translation_pipeline.text.segment.passage import MAX_CHARACTERS, BlockType, read_plain
from translation_pipeline.text.segment.segments import ARGUMENT, Segment, SegmentOptions
from translation_pipeline.text.segment.sentences import sentence_starts
from translation_pipeline.text.segment.skeleton import NOTHING, Skeleton

_SURROGATE = re.compile("[\ud800-\udfff]")
# One line that starts no Markdown block and holds no character that could start a span.
_PLAIN = re.compile(
    r"""(?!import |export )(?=[^\W\d]|["“「]|\d++[^.)])"""
    r"""(?:[^\\`*_~\[\]<${}%&/@.:\ufff9-\ufffc]++|[.:](?![a-zA-Z+-])|%(?![\w(.]))++(?<! )"""
)
# What a plain line needs in order to be code, a turn or an option: one of these starts, or one of these signs.
_START_TO_INSPECT = re.compile(
    r"[a-z](?!.*[a-z][.?]$)|[A-Za-z][.)]|[A-Z]{3}|[\w ]{1,20}+:|(?:Select|Insert|Update|Delete|Create|Dim|End) "
)
_SIGN_TO_INSPECT = re.compile(r"[=#←.):(;](?:(?<=[=#←])|(?<=A[.)])|(?<=[TR]:)|(?<=[^ ]\()|(?<=;)$)")


class Document:
    """A text in segments. This one is a plain line, the commonest text, and has the same results as SegmentedText."""

    quotes: frozenset[str] = frozenset()  # those of `options.links` that it has

    def __init__(self, text: str, options: SegmentOptions) -> None:
        self.source, self.options = text, options
        self.segments: tuple[Segment, ...] = (Segment(text, terms=options.terms_in(text)),)

    def assemble(self, translations: Sequence[str]) -> Assembled:
        """Takes one translation for each segment, holding each of its placeholders once.

        Call it even when there are no segments: a text may consist of masked terms alone.
        """
        (translation,) = translations
        if is_plain(translation):
            return Assembled(translation)
        return SegmentedText(self.source, self.options).assemble(translations)

    def blocks(self, is_visible: bool = True) -> Blocks:
        """Its segments as they stand in the text, for packing. Unless `is_visible`, nothing between them shows."""
        return Blocks(self.segments, (EDGE, EDGE), self.options.placeholder)


def segment_text(text: str, options: SegmentOptions) -> Document:
    """Raises TextError for a text past the limits."""
    return Document(text, options) if _is_one_plain_segment(text, options) else SegmentedText(text, options)


def _is_one_plain_segment(text: str, options: SegmentOptions) -> bool:
    if len(text) > options.budget or options.links or not is_plain(text) or not has_words(text):
        return False
    if look_alike(options.placeholder).search(text) or (options.mask_terms and options.terms_in(text)):
        return False
    if options.patterns or options.literals or _START_TO_INSPECT.match(text) or _SIGN_TO_INSPECT.search(text):
        hidden = HiddenText(text, options)
        if hidden.spans or hidden.text != text:
            return False
    return not options.single_sentences or not sentence_starts(text, options.source_lang)


def is_plain(line: str) -> bool:
    return len(line) <= MAX_CHARACTERS and bool(_PLAIN.fullmatch(line)) and line.isprintable()


class SegmentedText(Document):
    """The segments of the passages come first, and then those of the embedded phrases."""

    def __init__(self, text: str, options: SegmentOptions) -> None:
        if len(text) > MAX_CHARACTERS:
            raise TextError(f"the text has {len(text):,} characters, and the limit is {MAX_CHARACTERS:,}")
        if not text.isascii() and (half := _SURROGATE.search(text)):
            raise TextError(f"the text holds half a surrogate pair, {half[0]!a}, at character {half.start() + 1}")
        self.source, self.options = text, options
        self.hidden = HiddenText(text, options)
        self._text = text = self.hidden.text
        self._is_markdown = options.format == "markdown"
        self.parsed = read_markdown(text) if self._is_markdown else read_plain(text, BlockType.TEXT)
        self.skeletons: dict[Skeleton, list[Chunk]] = {}
        self.segments = self._in_passages = tuple(self._segment_passages())
        self.chunks = [chunk for own in self.skeletons.values() for chunk in own]
        self._has_masked_terms = options.mask_terms and any(one.has_terms() for one in self.skeletons)
        self.phrases = [self._segment_phrase(each) for each in self.hidden.phrases]
        for phrase, document in zip(self.hidden.phrases, self.phrases, strict=True):
            within = self._within(phrase)
            self.quotes |= {phrase.source} if within == ARGUMENT else set()
            self.segments += tuple(replace(each, within=within) if within else each for each in document.segments)

    def _segment_phrase(self, phrase: Phrase) -> "SegmentedText | CommentedCode":
        opening = phrase.opening
        patterns = self.options.patterns + (phrase.patterns if opening is None else CODE_IN_COMMENTS)
        within = tuple(one for one in self.options.links if self._is_link(phrase) and len(one[0]) < len(phrase.source))
        options = replace(self.options, format="text", patterns=patterns, translates_comments=False, links=within)

        def segment(source: str) -> SegmentedText:
            document = SegmentedText(source, options)
            self._has_masked_terms |= document._has_masked_terms
            self.quotes |= document.quotes
            return document

        return segment(phrase.source) if opening is None else CommentedCode(phrase.source, opening, segment)

    def _is_link(self, phrase: Phrase) -> bool:
        return not phrase.is_delimited and any(phrase.source == value for value, _ in self.options.links)

    def _within(self, phrase: Phrase) -> str:
        if self._is_link(phrase):
            return ARGUMENT
        shown = (source for each in self._in_passages for _, source in each.shown)
        return next((source for source in shown if re.search(rf"\{{ *{re.escape(phrase.source)} *\}}", source)), "")

    def _shown(self, hidden: str) -> str:
        return as_shown(self.hidden.restore(hidden, {})) if self.options.shows_inline else ""

    def _segment_passages(self) -> Iterator[Segment]:
        text, options, before = self._text, self.options, ""
        for passage in self.parsed.passages:
            markup = passage_spans(passage, self.parsed.references) if self._is_markdown else []
            skeleton = Skeleton(passage, markup, self.hidden.spans, options)
            self.skeletons[skeleton] = list(chunks_of(skeleton, options))
            for index, chunk in enumerate(self.skeletons[skeleton]):
                prose = skeleton.text[chunk.places.start : chunk.places.stop].replace(NOTHING, "")
                terms = () if options.mask_terms else options.terms_in(prose)
                masked = ((name, skeleton.where(places)) for name, places in chunk.masks.items())
                shown = tuple((name, one) for name, at in masked if (one := self._shown(text[at.start : at.stop])))
                yield Segment(chunk.text, tuple(chunk.masks), terms, before and context(before, options), shown)
                if length := options.context_chars:
                    before = (before + (" " if index else "\n") + chunk.prose(shown)).lstrip()[-length - 1 :]

    def blocks(self, is_visible: bool = True) -> Blocks:
        own = gaps(self._text, self.chunks, self._shown if is_visible else lambda _: "")
        of_phrases = [EDGE] * (len(self.segments) - len(self.chunks))
        return Blocks(self.segments, (*own, *of_phrases), self.options.placeholder)

    def assemble(self, translations: Sequence[str]) -> Assembled:
        unchanged = [each.text == reply for each, reply in zip(self.segments, translations, strict=True)]
        if all(unchanged) and not self._has_masked_terms:
            return Assembled(self.source, self._untranslated)
        replies = iter(translations)
        text, differences = self._fill(replies)
        phrases, arguments = {}, dict[str, str]()
        for phrase, document in zip(self.hidden.phrases, self.phrases, strict=True):
            own = islice(replies, len(document.segments))
            escaped = [" ".join(reply.split()).translate(phrase.escapes) for reply in own]
            phrases[phrase.stand_in] = (assembled := document.assemble(escaped)).text
            differences += [each.detail for each in assembled.findings if isinstance(document, CommentedCode)]
            arguments |= {phrase.source: assembled.text, **dict(assembled.arguments)} if self._is_link(phrase) else {}
        if may_be_code(self._text, (each.text for each in self._in_passages)):
            differences.append("lines that may be code with no fence were translated")
        broken = (Finding("broken_structure", each) for each in dict.fromkeys(differences) if each)
        return Assembled(self.hidden.restore(text, phrases), (*broken, *self._untranslated), tuple(arguments.items()))

    def _fill(self, replies: Iterator[str]) -> tuple[str, list[str]]:
        """The text with its passages translated, and what differs in its structure."""
        is_document = self._is_markdown and self.options.is_document
        anchors = linked_headings(self._text, self.parsed, self.source) if is_document else {}
        parts, differences = [], []
        for skeleton, chunks in self.skeletons.items():
            if not (chunks or skeleton.has_terms()):
                continue
            passage, pieces = skeleton.passage, fill(skeleton, chunks, replies, self.options.target_lang)
            filled, difference = postprocess(skeleton, pieces, self.parsed.references, self.options.target_lang)
            if passage.start in anchors and slug(filled) != slug(passage.source):
                filled += f" {{#{anchors[passage.start]}}}"
            parts.append((range(passage.start, passage.end), filled))
            differences.append(difference)
        text = spliced(self._text, parts)
        if self._is_markdown and parts:
            differences.append(block_difference(self.parsed.outline, self._text, text))
        return text, differences

    @cached_property
    def _untranslated(self) -> tuple[Finding, ...]:
        """The last check: whatever no segment covers is copied to the output, so it must hold no prose."""
        if not self._is_markdown:
            return ()
        parts = unsent_parts(self._text, self.parsed, self.skeletons, self.hidden.spans)
        prose = first_prose(parts, self.options.source_lang)
        detail = f'"{prose[:60]}" was parsed as code or markup and was not translated; try format: text'
        return (Finding("untranslated", detail),) if prose else ()


class CommentedCode:
    """A program whose comments and docstrings are translated."""

    def __init__(self, code: str, opening: str, segment: Callable[[str], SegmentedText]) -> None:
        """`opening` is the line of its fence, which names the language."""
        self._code, self._opening = opening + code, opening
        self._parts = [(where, words, segment(words)) for where, words in prose_in(self._code)]
        self.segments = tuple(one for *_, document in self._parts for one in document.segments)

    def comments_in(self, translation: str) -> Iterator[tuple[SegmentedText, str | None]]:
        """Each comment, with its words in a translation of the program. None unless they are one line."""
        between = around([where for where, *_ in self._parts], len(self._opening), len(self._code))
        first, *codes = (self._code[one.start : one.stop] for one in between)
        rest = translation[len(first) :] if translation.startswith(first) else ""
        for (_, _, document), code in zip(self._parts, codes, strict=True):
            words, found, rest = rest.partition(code) if code else (rest, rest, "")
            yield document, words if found and "\n" not in words else None

    def assemble(self, translations: Sequence[str]) -> Assembled:
        replies, parts = iter(translations), []
        for where, words, document in self._parts:
            if (text := document.assemble(list(islice(replies, len(document.segments)))).text) != words:
                parts.append((where, harmless(text)))
        code = spliced(self._code, parts)
        if bare(code) == bare(self._code):
            return Assembled(code.removeprefix(self._opening))
        changed = "a translated comment would change its program, so it is left out"
        return Assembled(self._code.removeprefix(self._opening), (Finding("broken_structure", changed),))
