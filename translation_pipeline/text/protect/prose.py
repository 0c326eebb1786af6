"""Recognises prose in the parts of a text that a parser took for something else."""

import re
from collections.abc import Iterable, Iterator

from translation_pipeline import languages
from translation_pipeline.text.function_words import COMMONEST_WORDS, any_of
from translation_pipeline.text.protect.spans import Kind, Span, clip
from translation_pipeline.text.segment.passage import UNSPACED, ParsedText
from translation_pipeline.text.segment.sentences import ends_sentence
from translation_pipeline.text.segment.skeleton import Skeleton

FUNCTION_WORD = f"(?i:{any_of(COMMONEST_WORDS)})"

_FUNCTION_WORD = re.compile(rf"\b{FUNCTION_WORD}\b")
_LETTERS = r"[^\W\d_]++(?:['’-][^\W\d_]++)*+"
_WORDS = re.compile(rf"(?<![\w\\'’-]){_LETTERS}(?:,? (?:[$£€]?\d[\d,.]*+%? )?{_LETTERS})++")
_UNSPACED_RUN = re.compile(f"[{UNSPACED}]{{8,}}")
_PLAIN_TOKEN = re.compile(r"""[-–—"'“‘(\[*_$£€#@]*+(?:[^\W_]++(?:[-–—'’.,:/&][^\W_]++)*+)?[-–—.,;:!?…"'”’)\]*_%]*+""")
_LATEX = re.compile(r"\\(?:begin|end)\{\w+\}|\\[a-z]+|\$[^$]*\$|[{}]")
_MARKER = re.compile(r"(?:\d+[.)]|[-+*>#]+)\s")
_SHORTEST_PROSE = 8
_ATTRIBUTE_VALUE = re.compile(r"""=\s*(?:"[^"]*"|'[^']*'|\{[^{}]*\})""")
_COMMENT = re.compile(r"(?<!\S)(?:#|//) .*")
_ON_PURPOSE = ("<!", "<?", "{/*", "{%", "{{")  # comments and template code


def is_prose(paragraph: str, *, needs_full_stop: bool) -> bool:
    """Whether it is plain words that begin or end as a sentence does."""
    if paragraph.lstrip().startswith("\\"):
        needs_full_stop = needs_full_stop and "\\item" not in paragraph and "\\caption" not in paragraph
        paragraph = _LATEX.sub(" ", paragraph)
    tokens = paragraph.split()
    is_finished = ends_sentence(paragraph.rstrip())
    if is_finished and _UNSPACED_RUN.search(paragraph):
        return True
    words = [token for token in tokens if any(map(str.isalpha, token))]
    if not words or sum(bool(_PLAIN_TOKEN.fullmatch(token)) for token in tokens) < 0.75 * len(tokens):
        return False
    is_capitalised = not _MARKER.match(paragraph.lstrip()) and not paragraph.lstrip("\"'“‘( \t")[:1].islower()
    if is_finished:
        return is_capitalised or len(words) >= 8
    return not needs_full_stop and len(words) >= (2 if is_capitalised else 8)


def first_prose(parts: Iterable[str], language: str) -> str:
    """The first run of words that reads as a phrase of the language, or nothing."""
    for part in parts:
        is_english, is_latin = languages.base(language) == "en", languages.script(language) == "Latn"
        if not is_latin and (run := _UNSPACED_RUN.search(part)):
            return run[0]
        for phrase in _WORDS.findall(part):
            words = sum(len(word) > 1 for word in phrase.split())
            is_long = words >= (4 if is_english and _FUNCTION_WORD.search(phrase) else 6)
            if is_long and (is_latin or not phrase.isascii()):
                return str(phrase)
    return ""


def unsent_parts(text: str, parsed: ParsedText, skeletons: Iterable[Skeleton], kept: list[Span]) -> Iterator[str]:
    """What no segment covers, but for what is marked as code or not to be translated, or is `kept` by a pattern."""
    covered = [(each.start, each.end) for each in parsed.passages]
    covered += ((each.start, each.end) for each in (*kept, *parsed.literal))
    position = 0
    for start, end in (*sorted(covered), (len(text), len(text))):
        if start - position >= _SHORTEST_PROSE:
            yield _COMMENT.sub("", text[position:start])
        position = max(position, end)
    for skeleton in skeletons:
        for span in skeleton.spans.values():
            if span.end - span.start >= _SHORTEST_PROSE and span.kind in (Kind.MATH, Kind.TAG, Kind.OTHER):
                source, start = skeleton.passage.view[span.start : span.end], skeleton.passage.start
                is_element = span.kind is Kind.TAG and "</" in source
                is_kept = any(clip(kept, start + span.start, start + span.end))
                if not (is_element or is_kept or source.startswith(_ON_PURPOSE)):
                    yield source if span.kind is Kind.MATH else _ATTRIBUTE_VALUE.sub("", source)
