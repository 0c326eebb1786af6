"""Hides all that is not prose and that a Markdown parser cannot see, before the text is parsed."""

import re
from collections.abc import Callable, Iterable, Iterator

import regex

from translation_pipeline.errors import TextError
from translation_pipeline.text.markdown import embedded
from translation_pipeline.text.markdown.embedded import Phrase
from translation_pipeline.text.markdown.front_matter import read_front_matter
from translation_pipeline.text.markdown.literal import blanked, fences, literals
from translation_pipeline.text.markdown.math import formulas_like_blocks, formulas_within_sentences
from translation_pipeline.text.protect.code import CALL_HINT, FIGURE, TOOL_CALLS, programs, sample_pages
from translation_pipeline.text.protect.labels import option_letters, reasoning_blocks, reasoning_tags, turn_markers
from translation_pipeline.text.protect.mentions import is_in_box
from translation_pipeline.text.protect.spans import Kind, Span, clip, fill_gaps, spliced
from translation_pipeline.text.protect.stand_ins import Sign, StandIns
from translation_pipeline.text.protect.tool_data import tool_data
from translation_pipeline.text.segment.passage import opens_line
from translation_pipeline.text.segment.segments import SegmentOptions

PATTERN_SECONDS = 10  # for one of the user's patterns on one text


class HiddenText(StandIns):
    """`text` is the source with stand-ins. `spans` are further ranges of it to mask."""

    def __init__(self, source: str, options: SegmentOptions) -> None:
        self._is_markdown = options.format == "markdown"
        self._start = read_front_matter(source)[1] if self._is_markdown else 0
        super().__init__(source, _matches(source, options.patterns + options.literals))
        self._viewed, self._body, self._unquoted, self._literals = "", "", "", list[Span]()
        self.phrases: list[Phrase] = []

        if options.keeps_reasoning and ("<" in source or "[" in source):
            self.hide(reasoning_blocks(source, self._view(), self._start), Sign.TURN)
        self.hide(tool_data(self.text, self._start), Sign.MARK)
        if ":" in source or "<" in source:
            self.hide(turn_markers(self._view(), options.is_trace), Sign.TURN)
        if "<" in source or "[" in source:
            self.hide(reasoning_tags(self._view()), Sign.TURN)
            self.hide(_places(FIGURE, self._view()), Sign.BLOCK)
            self.hide(sample_pages(self._view()), Sign.BLOCK)
        if "{" in source:
            self._hide_phrases(embedded.icu_branches)
            self.hide(_places(embedded.ICU_MESSAGE, self._view()), Sign.ATOM)
        unfenced = list(programs(self._without_blocks(keeps_code_spans=True)))
        if options.translates_comments:
            self._hide_apart([Phrase(where, {}, is_delimited=False, opening="") for where in unfenced], Sign.BLOCK)
            self._hide_apart(list(_fenced_programs(self.text)) if self._is_markdown else [], Sign.MARK)
        else:
            self.hide(unfenced, Sign.BLOCK)
        if "(" in source and "=" in source and CALL_HINT.search(view := self._without_blocks()):
            self.hide(_places(TOOL_CALLS, view), Sign.ATOM)
        if "$" in source and options.literals:  # two `$Answer` in a script without spaces would make a formula
            slots = _merged(_matches(view := self._view(), options.literals))
            self.hide([one.where for one in slots if view[one.start] == "$"], Sign.ATOM)
        links = sorted(options.links, key=lambda link: len(link[0]), reverse=True)
        if "\\" in source:  # before the formula around a box is hidden
            self._hide_links(links, only_boxed=True)
        if self._is_markdown and ("\\" in source or "$$" in source or "<" in source):
            self._hide_phrases(embedded.formula_words)
            self._hide_phrases(embedded.component_titles)
            for find, sign in ((formulas_within_sentences, Sign.DISPLAY), (formulas_like_blocks, Sign.ATOM)):
                self.hide(find(self._view(), [one for one in self._literals if one.kind is Kind.MATH]), sign)
        self._hide_links(links)
        kept, letters = _merged(self.tracked), option_letters(self._view())
        self.spans = fill_gaps(letters, len(self.text), lambda *gap: clip(kept, *gap)) if kept else letters

    def _view(self) -> str:
        """The text without its front matter, fences and code spans, where a marker or a tag is only an example."""
        if self._viewed is not self.text:
            self._viewed, self._body = self.text, "\n" * self._start + self.text[self._start :]
            self._literals = literals(self._body) if self._is_markdown else []
            self._unquoted = _without_code(self._body, self._literals)
        return self._unquoted

    def _without_blocks(self, keeps_code_spans: bool = False) -> str:
        view = self._view()
        others = (one for one in self._literals if one.kind is not Kind.CODE)
        blocks = (one for one in others if one.kind is Kind.FENCE or opens_line(view, one.start))
        return blanked(self._body if keeps_code_spans else view, blocks)

    def _hide_phrases(self, find: Callable[[str], Iterable[Phrase]]) -> None:
        if found := list(find(self._view())):
            kept = _merged(self.tracked)
            self._hide_apart([each for each in found if self._is_free(each.where, kept)], Sign.MARK)

    def _is_free(self, where: range, kept: list[Span]) -> bool:
        """It holds no stand-in, and no pattern covers all of it."""
        is_covered = any(span.where == where for span in clip(kept, where.start, where.stop))
        return not is_covered and self.text.find("\x04", where.start, where.stop) < 0

    def _hide_links(self, links: list[tuple[str, str]], only_boxed: bool = False) -> None:
        for value, pattern in links:
            view = self._view()
            places = _places(regex.compile(pattern), view)
            found = [Phrase(one, {}, is_delimited=False) for one in places if not only_boxed or is_in_box(view, one)]
            self._hide_apart(found, Sign.ATOM, value)

    def _hide_apart(self, found: list[Phrase], sign: Sign, source: str = "") -> None:
        for each, (stand_in, own) in zip(found, self.hide((each.where for each in found), sign).items(), strict=True):
            self.phrases.append(each._replace(source=source or own, stand_in=stand_in))


def without_reasoning(text: str) -> str:
    """What is left to translate with `keep.reasoning`."""
    if "<" not in text and "[" not in text:
        return text
    blocks = reasoning_blocks(text, _without_code(text, literals(text)), 0)
    return spliced(text, ((block, "") for block in blocks))


def _without_code(text: str, spans: list[Span]) -> str:
    return blanked(text, (one for one in spans if one.kind in (Kind.FENCE, Kind.CODE)))


def _fenced_programs(text: str) -> Iterator[Phrase]:
    for opener, closer in fences(text):
        code = text[opener.end() : closer.start()]
        if code.strip() and not code.rstrip(" \t").endswith(">"):  # in a quote, each line has a mark
            where = range(closer.start() - len(code.lstrip()), opener.end() + len(code.rstrip()))
            yield Phrase(where, {}, is_delimited=False, opening=f"{opener[0]}\n")


def _places(pattern: "re.Pattern[str] | regex.Pattern[str]", text: str) -> list[range]:
    return [range(*found.span()) for found in pattern.finditer(text)]


def _matches(text: str, patterns: tuple[str, ...]) -> list[range]:
    found: list[range] = []
    for pattern in patterns:
        try:
            found += (range(*each.span()) for each in regex.finditer(pattern, text, timeout=PATTERN_SECONDS) if each[0])
        except TimeoutError:
            raise TextError(f"the pattern {pattern!r} took more than {PATTERN_SECONDS} s to search this text") from None
    return found


def _merged(ranges: list[range]) -> list[Span]:
    merged: list[Span] = []
    for each in sorted(ranges, key=lambda each: each.start):
        if merged and each.start <= merged[-1].end:
            merged[-1].end = max(merged[-1].end, each.stop)
        else:
            merged.append(Span(each.start, each.stop, kind=Kind.KEPT))
    return merged
