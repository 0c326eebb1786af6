"""Patterns, for the `regex` module, of the places where a text has a value that its row has elsewhere too."""

import re

from translation_pipeline.text.segment.passage import SPACED_WORD

_OPENING, _CLOSING = "[\"'“‘«「]", "[.,]?[\"'”’»」]"
_ORDER = r"(?i:\b(?:print|output|return|write|answer|say|or|otherwise,?|else)s? (?:the \w+ |a single \w+ )?)"
_AFTER_ORDER = r"(?=[.,;)]|[ \t]*\r?$| \(| (?:if|otherwise|or|in|when|on|for|instead)\b)"
_ANSWER_LABEL = r"(?i:\banswer(?: is)?\**:?\**|^####|<answer>)\s{0,2}\**"
_BOX = r"\\(?:boxed|fbox|mbox|mathrm|text\w{0,2})\{ ?"


def whole(text: str) -> str:
    """A pattern for the text where it is no part of a longer word."""
    before = rf"(?<!{SPACED_WORD.pattern})" if SPACED_WORD.match(text) else ""
    after = rf"(?!{SPACED_WORD.pattern})" if SPACED_WORD.match(text[-1]) else ""
    return before + re.escape(text) + after


def anywhere(words: str, any_case: bool = True) -> str:
    """Where they are no part of a longer word, a name or an address."""
    return rf"(?{'i' * any_case}:(?<![/@#$=\\])(?<!\w[-.]){whole(words)}(?![/@(]|[-.]\w))"


def as_data(words: str) -> str:
    """In quotation marks, or as a line of their own."""
    own = re.escape(words)
    return rf"(?m:(?<={_OPENING}){own}(?={_CLOSING})|(?<=^[ \t>]*(?:\w+: +)?){own}(?=[ \t]*\r?$))"


def as_output(words: str) -> str:
    """Also where the letter case or a verb shows them to be a string, unlike in "No two cities" or "has no road"."""
    own = whole(words)
    cased = [own] if words.isupper() else [rf"(?<=[\w,:][ ]\**){own}"] if words[0].isupper() else []
    return "|".join([as_data(words), *cased, rf"(?m:(?<={_ORDER}\**){own}(?=\**{_AFTER_ORDER}))"])


def as_answer(words: str) -> str:
    """In a box, in quotation marks, or after the label of an answer."""
    own = whole(words)
    labelled = rf"(?<={_ANSWER_LABEL}){own}(?=\**(?:[.<]|[ \t]*\r?$))"
    return rf"(?im:(?<={_BOX}){own}(?= ?\}})|(?<={_OPENING}){own}(?={_CLOSING})|{labelled}|\A{own}(?=\.?\s*\Z))"


def is_in_box(text: str, where: range) -> bool:
    return bool(re.search(rf"{_BOX}\Z", text[max(where.start - 12, 0) : where.start]))
