"""Whatever in a source is not a word of its language must come back unchanged."""

import re
import unicodedata

import regex

from translation_pipeline.quality.finding import Check, Finding
from translation_pipeline.quality.pair import Pair

CHECK = Check("tokens", "A name, handle, variable, emoji or blank of the source is lost or changed.")
_TOKEN = regex.compile(
    r"""(?<![A-Za-z\d_]) (?:
          [@\#$%&]{1,2} [A-Za-z_][A-Za-z\d_]*+ (?:[.-][A-Za-z\d_]++)*+ (?:%|;(?<=&[A-Za-z\d_]+;))?
        | (?<![^\s(]) (?: --[a-z][a-z\d-]++ | :[a-z][a-z\d_]++ )     # a flag, or a colon as sigil
        | [A-Za-z][A-Za-z\d_-]++ (?:\.[a-z][A-Za-z\d_]++)++         # a file's or a member's name
        | _*+ [A-Za-z\d]++ (?:_++[A-Za-z\d]++)++                  # snake_case
        | (?![A-Za-z]*?([A-Za-z])\1\1) [a-z]{2,}+ [A-Z][A-Za-z\d]++  # camelCase, and no word that is drawn out
      )
      | (?<![A-Za-z\d_])_{2,}+(?![A-Za-z]) | _{3,}+ | \p{Extended_Pictographic}(?<![©®™])
    """,
    regex.VERBOSE,
)
_HINT = re.compile(r"[@#$%&_A-Z\u2030-\U0010ffff](?:(?<![A-Z])|(?<=[a-z].))|[.:][a-z]|--")


def check(pair: Pair) -> Finding | None:
    source = pair.source.prose
    lost = dict.fromkeys(source[each.start : each.stop][:40] for each in lost_tokens(source, pair.reply.prose))
    return CHECK.finding(f"lost {', '.join(list(lost)[:3])}") if lost else None


def lost_tokens(source: str, translation: str) -> list[range]:
    """Where the source has something that is not a word, and that the translation lacks. In order and apart."""
    if not (_HINT.search(source) and (tokens := list(_TOKEN.finditer(source)))):
        return []
    kept = _plain(translation)
    return [range(*token.span()) for token in tokens if _plain(token[0]) not in kept]


def _plain(text: str) -> str:
    """A blank may have any length."""
    return regex.sub("_{2,}", "__", unicodedata.normalize("NFKC", text))
