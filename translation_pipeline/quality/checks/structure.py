"""Markup that the reply has and its source lacks, and characters that are not text."""

import re

from translation_pipeline.finding import Check, Finding, Severity
from translation_pipeline.quality.pair import Pair

CHECK = Check("structure", "The model added markup.")
_QUOTES = {'"': '"', "“": "”", "„": "“", "「": "」", "『": "』", "«": "»", "»": "«", "'": "'", "‘": "’"}

_SURROGATE = re.compile("[\ud800-\udfff]")
_DAMAGE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffd\ud800-\udfff]")
ENTITY = re.compile(r"&(?:[A-Za-z]{2,8}|#\d{1,6}|#x[0-9A-Fa-f]{1,5});")
_INVISIBLE = re.compile("[\u061c\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
# These scripts need marks for direction or for the boundaries of words.
_MARKED_SCRIPTS = frozenset({"Arab", "Hebr", "Thaa", "Syrc", "Thai", "Laoo", "Khmr", "Mymr"})
_MARKUP_SIGN = re.compile(r"[\n`*_~<\]|@/#{\\&%]")
_MARKER = re.compile(r"[-+>•・]|\d+[.)．]")
_MARKUP = {
    "a paragraph": r"\n[ \t]*\n\s*",
    "a heading": r"^ {0,3}(?:#{1,6} |(?:-{3,}|={3,}) *$)",
    "a list marker": r"^[ \t]*(?:[-*+] |[•・])",
    "a quotation marker": r"^ {0,3}>",
    "emphasis": r"\*\*|__|~~|\*[^\s*][^*\n]{0,200}\*|(?<!\w)_[^\s_][^_\n]{0,200}_(?!\w)",
    "code": r"`",
    "a link": r"\]\([^\s()]*[./#][^\s()]*\)",
    "an address": r"https?://|(?<!//)www\.|\w ?@ ?\w{1,60} ?\. ?\w",
    "a tag": r"</?[A-Za-z][\w-]*(?: [^<>]{0,200})?/?>|</[^\W\d][\w-]*>|\A<[^\W\d]+>|<0x[0-9A-F]{2}>",
    "a table cell": r"\|",
    "JSON": r'\A(?:\[?\s*\{|\[)\s*"',
    "an escape": r"\\|(?:%[89A-F][0-9A-F]){2,}",
    "an HTML entity": ENTITY.pattern,
}
_PATTERNS = {name: re.compile(pattern, re.MULTILINE) for name, pattern in _MARKUP.items()}
_NUMBERED = re.compile(r"^[ \t]*(\d{1,3})[.)．] ", re.MULTILINE)
_QUOTE_MARK = re.compile("[\"“”„「」『』«»]|(?<!\\w)['‘]|['’](?!\\w)")


def check(pair: Pair) -> Finding | None:
    source, reply = pair.source.text, pair.reply.text
    if _DAMAGE.search(reply):
        if _SURROGATE.search(reply):
            return CHECK.finding("half of a surrogate pair", Severity.FAIL)
        if not _DAMAGE.search(source):
            return CHECK.finding("a control or replacement character")
    if marks := added_marks(pair):
        return CHECK.finding(f"added the invisible character U+{ord(min(marks)):04X}")
    may_be_markup = _MARKUP_SIGN.search(reply) or _MARKER.match(reply) or "www." in reply
    if may_be_markup and (added := _added_markup(source, reply)):
        return CHECK.finding(f"added {added}")
    return CHECK.doubt("added quotes around the text") if adds_quotes(pair) else None


def added_marks(pair: Pair) -> set[str]:
    marks = set(_INVISIBLE.findall(pair.reply.text))
    if pair.reply.script in _MARKED_SCRIPTS:
        marks &= {"\u202d", "\u202e", "\ufeff"}  # an override reverses the text
    return {mark for mark in marks if mark not in pair.source.text}


def adds_quotes(pair: Pair) -> bool:
    """Whether one pair of quotes holds the whole reply, and the source has none."""
    text = pair.reply.text
    is_quoted = len(text) > 2 and _QUOTES.get(text[0]) == text[-1] and text[-1] not in text[1:-1]
    may_be_title = text.startswith("『") and pair.source.size < 60
    return is_quoted and not may_be_title and not _QUOTE_MARK.search(pair.source.text)


def _added_markup(source: str, reply: str) -> str | None:
    adds_mark = any(reply.count(mark) > source.count(mark) for mark in "*_~")  # `2 * 3 * 4` may lose its spaces
    for name, pattern in _PATTERNS.items():
        if (adds_mark or name != "emphasis") and len(pattern.findall(reply)) > len(pattern.findall(source)):
            return name
    # "3. Oktober" opens a German sentence with a number that the source has too.
    if any(not re.search(rf"(?<!\d){number}(?!\d)", source) for number in _NUMBERED.findall(reply)):
        return "a list number"
    return "a line break" if "\n" in reply and "\n" not in source else None
