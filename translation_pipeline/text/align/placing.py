"""Puts a segment's placeholders back into a translation that has its code, math and markup as they are written."""

import re
from collections.abc import Mapping
from itertools import pairwise

from translation_pipeline import languages
from translation_pipeline.text.document import SegmentedText
from translation_pipeline.text.protect.spans import Kind, spliced
from translation_pipeline.text.segment.sentences import sentence_starts
from translation_pipeline.text.segment.skeleton import Skeleton

_TOKEN = re.compile(r"\\?\w+|\$+|\*+|`+|\\?\S")
_PHRASE = re.compile("\uffff(\\d+)\uffff")


def written(document: SegmentedText, skeleton: Skeleton, places: range) -> str:
    """A pattern for a part of the skeleton as a translation has it. The group `p3` is the phrase of that number."""
    phrases = {one.stand_in: f"\uffff{number}\uffff" for number, one in enumerate(document.hidden.phrases)}
    parts = []
    for piece in skeleton.pieces(places.start, places.stop):
        pattern = _loosely(document.hidden.restore(piece.text, phrases))
        if piece.span and piece.span.kind is Kind.LINK and piece.span.substitute:
            pattern = f"(?:{_loosely(piece.span.substitute)}|{pattern})"
        parts.append(pattern)
    return r"\s*".join(filter(None, parts))


def _loosely(text: str) -> str:
    parts = _PHRASE.split(text)
    return "".join(rf"\s*(?P<p{part}>[^\n]+?)\s*" if index % 2 else spaced(part) for index, part in enumerate(parts))


def spaced(text: str) -> str:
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


def divided(text: str, sources: list[str], source_lang: str, target_lang: str) -> list[str] | None:
    """A line's translation, cut into one part for each of its segments, at the ends of sentences."""
    starts = sentence_starts(text, target_lang) if len(sources) > 1 else []
    if len(starts) < len(sources) - 1:
        return None
    sizes = [languages.size(source, source_lang) for source in sources]
    cuts, share, whole = [0], 0.0, languages.size(text, target_lang)
    for index, size in enumerate(sizes[:-1]):
        share += size / sum(sizes)
        choices = starts[: len(starts) - (len(sizes) - 2 - index)]
        cuts.append(min(choices, key=lambda at: abs(languages.size(text[:at], target_lang) - share * whole)))
        starts = [at for at in starts if at > cuts[-1]]
    return [text[start:end].strip() for start, end in pairwise([*cuts, len(text)])]
