"""Whatever in a source is not a word of its language must come back unchanged, and no such thing may be added."""

import re
import unicodedata
from collections import Counter

import regex

from translation_pipeline.quality.finding import Check, Finding
from translation_pipeline.quality.pair import Pair
from translation_pipeline.text.function_words import FUNCTION_WORDS, any_of

CHECK = Check("tokens", "A name, handle, variable, emoji or blank is lost, changed or added.")
_TOKEN = regex.compile(
    rf"""(?<![A-Za-z\d_]) (?:
          [@\#$%&]{{1,2}} [A-Za-z_][A-Za-z\d_]*+ (?:[.-][a-z\d_][A-Za-z\d_]*+)*+ (?:%|;(?<=&[A-Za-z\d_]+;))?
        | (?<![^\s(]) (?:                                           # a sign that prose puts after a word, before one
              --[a-z][a-z\d-]++ | -[a-z](?![\w'’-]) (?<!-[ai])
            | (?:~|\.\.?) (?:/[A-Za-z\d_-]++)++
            | (?<!\d\ ) [:/!?^~] (?!(?:{any_of(FUNCTION_WORDS)})\b) [a-z][a-z\d_]++
          )
        | (?![Aa]\(n\)) [A-Za-z][A-Za-z\d_.]*+ (?:                   # names that a sign of programs joins
              :: [A-Za-z\d_]++ | (?<=[a-z]{{2}}) ==? [a-z]++ (?!\ ?[*+/\d-])
            | (?:\+[A-Z][a-z]++)*+ \+[A-Z]\d*+ \b                   # keys that are pressed together
            | \[[i-n]\] | \( (?:[a-z](?:,\ ?[a-z])++ | [i-nt-z])? \)    # variables, unlike a footnote's `[a]`
          )++
        | [A-Za-z][A-Za-z\d_-]++ (?:\.[a-z][A-Za-z\d_]++)++         # a file's or a member's name,
          (?<!\.(?:{any_of(FUNCTION_WORDS)}))                       # and no full stop that lacks its space
        | _*+ [A-Za-z\d]++ (?:_++[A-Za-z\d]++)++                    # snake_case
        | (?![A-Za-z]*?([A-Za-z])\1\1)                              # no word that is drawn out, but
          (?: [a-z]{{2,}}+ | (?:[A-Z][a-z]++){{2}} ) [A-Z][A-Za-z\d]++  # camelCase, or PascalCase of three words
      )
      | (?<![A-Za-z\d_])_{{2,}}+(?![A-Za-z]) | _{{3,}}+
      | (?=[\p{{Extended_Pictographic}}\p{{Regional_Indicator}}]|.\ufe0f?\u20e3) (?![©®™]) \X
    """,
    regex.VERBOSE,
)
_HINT = re.compile(
    r"[@#$%&_A-Z\u2030-\u2fff\U0001f000-\U0010ffff](?:(?<![A-Z])|(?<=[a-z].))|[.:/!?^~=\[][a-z]|[(:+/](?<=\S.)\S"
    r"|-(?<![^\s(]-)[-a-z]"
)
_BLANK = re.compile("_{2,}")
# A translation may spell a name of the source better, and Japanese has signs such as ♪ for a tone.
_ADDABLE = regex.compile(r"(?<![A-Za-z\d&/])[@#]\p{L}{1,40}|\p{Emoji_Presentation}")
_SIGN = re.compile("[@#\u2300-\u2bff\U0001f000-\U0001ffff]")


def check(pair: Pair) -> Finding | None:
    source, reply = pair.source.text, pair.reply.prose
    for placeholder in pair.candidate.segment.placeholders:  # not a space: the `/hour` of `$20$/hour` is no command
        source = source.replace(placeholder, "\ufffc")
    if lost := [source[each.start : each.stop] for each in lost_tokens(source, reply)]:
        return CHECK.finding(f"lost {_some(lost)}")
    if not _SIGN.search(reply):
        return None
    known = set(_plain(source))
    added = [one for one in _ADDABLE.findall(reply) if one[0] not in known]
    return CHECK.finding(f"added {_some(added)}") if added else None


def lost_tokens(source: str, translation: str) -> list[range]:
    """Where the source has something that is not a word, and that the translation lacks. In order and apart."""
    if not (_HINT.search(source) and (tokens := list(_TOKEN.finditer(source)))):
        return []
    kept, counts = _plain(translation), Counter(_plain(token[0]) for token in tokens)
    unmatched = counts.keys() - {token[0] for token in _TOKEN.finditer(kept)}
    lost = {one for one in unmatched if not re.search(_pattern(one), kept)}
    if kept.count("__") < counts["__"]:  # A name may be said once less. Each blank is a question of its own.
        lost.add("__")
    return [range(*token.span()) for token in tokens if _plain(token[0]) in lost]


def _pattern(token: str) -> str:
    """It may be spaced otherwise after a sign. It is not kept as the beginning of a longer name."""
    spaced = re.sub(r",(?:\\ )?", "[,、] ?", re.escape(token)).replace("=", " ?= ?").replace(r"\+", r" ?\+ ?")
    return spaced + r"(?![a-z\d])" if token[-1].isascii() and token[-1].isalnum() else spaced


def _some(tokens: list[str]) -> str:
    return ", ".join(list(dict.fromkeys(token[:40] for token in tokens))[:3])


def _plain(text: str) -> str:
    """A blank may have any length, and an emoji either style."""
    return _BLANK.sub("__", unicodedata.normalize("NFKC", text)).replace("\ufe0f", "")
