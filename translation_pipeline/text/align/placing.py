"""Math, code and markup as they are written: shows a model those that are short, and masks them in a translation."""

import re
from collections.abc import Mapping

from translation_pipeline.text.markdown.embedded import formula_words
from translation_pipeline.text.markdown.literal import Closers, literal_at
from translation_pipeline.text.protect.hiding import HiddenText
from translation_pipeline.text.protect.protected import CONTROL
from translation_pipeline.text.protect.spans import Kind, spliced
from translation_pipeline.text.segment.segments import Segment, renamed
from translation_pipeline.text.segment.skeleton import Skeleton

_TOKEN = re.compile(r"\\?\w+|\$+|\*+|`+|\\?\S")
_PHRASE = re.compile("\uffff(\\d+)\uffff")
_LONGEST = 160
Words = dict[tuple[str, str], str]  # the translation of words in a formula, by the formula and the words


def written(hidden: HiddenText, skeleton: Skeleton, places: range) -> str:
    """A pattern for a part of the skeleton as a translation has it. The group `p3` is the phrase of that number."""
    phrases = {one.stand_in: f"\uffff{number}\uffff" for number, one in enumerate(hidden.phrases)}
    parts = []
    for piece in skeleton.pieces(places.start, places.stop):
        pattern = _loosely(hidden.restore(piece.text, phrases))
        if piece.span and piece.span.kind is Kind.LINK and piece.span.substitute:
            pattern = f"(?:{_loosely(piece.span.substitute)}|{pattern})"
        parts.append(pattern)
    return r"\s*".join(filter(None, parts))


def _loosely(text: str) -> str:
    parts = _PHRASE.split(text)
    return "".join(rf"\s*(?P<p{part}>[^\n]+?)\s*" if index % 2 else _spaced(part) for index, part in enumerate(parts))


def _spaced(text: str) -> str:
    """A pattern for the text with any spaces between its words and signs."""
    return r"\s*".join(map(re.escape, _TOKEN.findall(text)))


def placed(text: str, patterns: Mapping[str, str]) -> tuple[str, dict[int, str]] | None:
    """The text with each placeholder where its pattern matches, and the phrases in those places."""
    free, found, phrases = text, [], dict[int, str]()
    for placeholder, pattern in sorted(patterns.items(), key=lambda each: -len(each[1])):
        if not (match := re.search(pattern, free)) or not match[0]:
            return None
        free = free[: match.start()] + "\0" * len(match[0]) + free[match.end() :]
        found.append((range(*match.span()), placeholder))
        phrases |= {int(name[1:]): words for name, words in match.groupdict().items()}
    return spliced(text, sorted(found, key=lambda each: each[0].start)).strip(), phrases


def as_shown(source: str) -> str:
    """For `inline: visible`, on one line. Empty unless it is short, and nothing but math and inline code."""
    rest = line = re.sub(r"\s*\n\s*", " ", source.strip()) if len(source) <= 2 * _LONGEST else ""
    while (span := literal_at(rest, 0, Closers(rest))) and span.kind is not Kind.TAG:
        rest = rest[span.end :].lstrip(" ,.")
    is_safe = line.isprintable() and not line.startswith("```") and not CONTROL.search(line)
    return line if len(line) <= _LONGEST and is_safe and not rest else ""


def revealed(segment: Segment, text: str | None = None) -> Segment:
    """`text`, such as a draft, takes the place of the segment's own."""
    shown = dict(segment.shown)
    masked = tuple(name for name in segment.placeholders if name not in shown)
    return Segment(renamed(text or segment.text, shown), masked, segment.terms, segment.context, (), segment.within)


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
        parts += [_spaced(source[position : where.start]), rf"(?P<p{len(phrases)}>[^{{}}\n]+?)"]
        phrases.append((source, source[where.start : where.stop]))
        position = where.stop
    return r"\s*".join([*parts, _spaced(source[position:])])
