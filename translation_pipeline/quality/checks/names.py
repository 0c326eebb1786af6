"""Words that prose quotes from its row's code or tools, such as the string that a function must return."""

import re
from collections.abc import Sequence

from translation_pipeline.quality.finding import Check, Finding
from translation_pipeline.quality.pair import Pair
from translation_pipeline.text import whole

CHECK = Check("names", "A word that the row's code or tools use is translated in its prose.")
_QUOTED = re.compile(
    r"""(?<!\w)(?:"([^"\n]{1,60}?)[.,]?"|'([^'\n]{1,60}?)[.,]?'|“([^”\n]{1,60}?)[.,]?”|‘([^’\n]{1,60}?)[.,]?’)(?!\w)|\b(\w++)\(\)"""
    r"|\b((?:[A-Z][a-z\d]++){2,})\b"  # a class's name, or a brand's
)
_OPENING = re.compile(r"[\"'“‘(A-Z](?:(?<=\()\)|(?<=[a-z\d][A-Z])|(?<!\w.)(?<![(A-Z]))")


def quoted_words(prose: str) -> list[str]:
    if not _OPENING.search(prose):
        return []
    found = (next(filter(None, one.groups())) for one in _QUOTED.finditer(prose))
    return [words for words in found if any(map(str.isalpha, words))]


def lost_names(names: Sequence[str], translation: str) -> list[str]:
    return [name for name in names if not re.search(whole(name), translation)]


def check(pair: Pair) -> Finding | None:
    lost = lost_names(pair.candidate.names, pair.reply.text)
    return CHECK.finding(f'"{lost[0]}" is translated, though the code or a tool has it') if lost else None
