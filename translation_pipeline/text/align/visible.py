"""Shows a model the short math and code that placeholders stand for, and masks them again in its reply."""

import re
from dataclasses import replace

from translation_pipeline.text.align.placing import placed, spaced
from translation_pipeline.text.markdown.embedded import formula_words
from translation_pipeline.text.protect.masking import renamed
from translation_pipeline.text.segment.segments import Segment

Words = dict[tuple[str, str], str]  # the translation of words in a formula, by the formula and the words


def revealed(segment: Segment, text: str | None = None) -> Segment:
    """`text`, such as a draft, takes the place of the segment's own."""
    shown = dict(segment.shown)
    masked = tuple(name for name in segment.placeholders if name not in shown)
    return replace(segment, text=renamed(text or segment.text, shown), placeholders=masked, shown=())


def concealed(segment: Segment, reply: str) -> tuple[str, Words] | None:
    """None unless the reply has all that was shown, as often as the source and changed only in its spacing."""
    if verbatim := _verbatim(segment, reply):
        return verbatim, {}
    phrases: list[tuple[str, str]] = []
    patterns = {name: _pattern(source, phrases) for name, source in segment.shown}
    if not (found := placed(reply, patterns)) or any(re.search(one, found[0]) for one in patterns.values()):
        return None
    return found[0], {phrases[number]: words for number, words in found[1].items()}


def _verbatim(segment: Segment, reply: str) -> str | None:
    """For the usual reply, which spares compiling a pattern for each formula."""
    for name, source in sorted(segment.shown, key=lambda each: -len(each[1])):
        if source not in reply or any(formula_words(source)):
            return None
        reply = reply.replace(source, name, 1)
    rest = "".join(reply.split())
    return None if any("".join(source.split()) in rest for _, source in segment.shown) else reply.strip()


def _pattern(source: str, phrases: list[tuple[str, str]]) -> str:
    if "`" in source:
        return re.escape(source)
    parts, position = [], 0
    for where in (one.where for one in formula_words(source)):
        parts += [spaced(source[position : where.start]), rf"(?P<p{len(phrases)}>[^{{}}\n]+?)"]
        phrases.append((source, source[where.start : where.stop]))
        position = where.stop
    return r"\s*".join([*parts, spaced(source[position:])])
