"""The code and the names in a source must come back unchanged, and no such thing may be added."""

import re
import unicodedata

import regex

from translation_pipeline.finding import Check, Finding, Severity
from translation_pipeline.quality.pair import Pair, Side
from translation_pipeline.text import Kind

CHECK = Check("tokens", "A name, handle, variable, emoji or blank is lost, changed or added.")
_BLANK = re.compile("_{2,}")
# A translation may spell a name of the source better, and Japanese has signs such as ♪ for a tone.
_ADDABLE = regex.compile(r"(?<![A-Za-z\d&/])[@#]\p{L}{1,40}|\p{Emoji_Presentation}")
_SIGN = re.compile("[@#\u2300-\u2bff\U0001f000-\U0001ffff]")
_NO_HASHTAG = re.compile(r"#(?:include|define|undef|if|ifn?def|endif|pragma|import|region|[\da-f]{3,8}|.*[-_.].*)")


def check(pair: Pair) -> Finding | None:
    """Readers accept a lost emoji or a respelled handle, so those are doubts. A translated hashtag is only noted."""
    if lost := _lost(pair.source, pair.reply):
        keeps_tags = _plain(pair.reply.prose).count("#") >= pair.source.prose.count("#")
        if not (faults := [one for one in lost if not (keeps_tags and _is_hashtag(one, pair.source))]):
            return CHECK.finding(f"translated {_some(lost)}", Severity.NOTE, lost)
        is_code = any(one in pair.source.parts(Kind.CODE) or _NO_HASHTAG.fullmatch(one) for one in faults)
        return CHECK.finding(f"lost {_some(faults)}", Severity.FLAG if is_code else Severity.DOUBT, lost)
    if not _SIGN.search(pair.reply.prose):
        return None
    known = set(_plain(pair.source.text))
    added = [one for one in _ADDABLE.findall(pair.reply.prose) if one[0] not in known]
    return CHECK.finding(f"added {_some(added)}", Severity.DOUBT, added=added) if added else None


def _lost(source: Side, reply: Side) -> list[str]:
    if not (tokens := source.parts(Kind.CODE, Kind.NAME)):
        return []
    kept, plain = _plain(reply.prose), {one: _plain(one) for one in tokens}
    # A name may be said once less. Each blank is a question of its own.
    lacks_blank = kept.count("__") < sum(plain[one] == "__" for one in tokens)
    return [one for one, own in plain.items() if (lacks_blank if own == "__" else not re.search(_pattern(own), kept))]


def _is_hashtag(token: str, source: Side) -> bool:
    """Which may be translated, unlike a directive, a colour, or "the #general channel"."""
    return token[0] == "#" and not _NO_HASHTAG.fullmatch(token) and f"the {token} " not in source.folded


def _pattern(token: str) -> str:
    """It may be spaced otherwise after a sign. It is not kept as the beginning of a longer name."""
    spaced = re.sub(r",(?:\\ )?", "[,、] ?", re.escape(token)).replace("=", " ?= ?").replace(r"\+", r" ?\+ ?")
    end = r"(?![a-z\d])" if token[-1].isascii() and token[-1].isalnum() else ""
    return (f"(?i:{spaced})" if token[0] == "@" else spaced) + end


def _some(tokens: list[str]) -> str:
    return ", ".join(list(dict.fromkeys(token[:40] for token in tokens))[:3])


def _plain(text: str) -> str:
    """A blank may have any length, and an emoji either style."""
    return _BLANK.sub("__", unicodedata.normalize("NFKC", text)).replace("\ufe0f", "")
