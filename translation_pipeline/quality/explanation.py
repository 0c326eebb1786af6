"""Says in plain words what a finding means, and where in its texts it lies."""

import re
from typing import NamedTuple

from translation_pipeline.finding import CHECKS, Finding

_QUOTED = re.compile(r"""(?<!\w)(["'])(.+?)…?\1(?=$|[ ,;)])""", re.DOTALL)


class Places(NamedTuple):
    """Ranges of characters, in order. With none on either side, the finding is about all of the two texts."""

    source: list[range]
    translation: list[range]


def explain(finding: Finding) -> str:
    """One sentence for a reviewer. It is empty for a check that this release does not have."""
    return CHECKS.get(finding.check, "")


def places(finding: Finding, source: str, translation: str) -> Places:
    """What the finding points at in a segment and its translation, or in the whole texts that hold them.

    One with no place of its own, such as a judge's sentence, points at what it quotes.
    """
    quoted = () if finding.in_source or finding.in_translation else [one for _, one in _QUOTED.findall(finding.detail)]
    return Places(
        _ranges([*finding.in_source, *quoted], source), _ranges([*finding.in_translation, *quoted], translation)
    )


def _ranges(phrases: list[str], text: str) -> list[range]:
    patterns = [_pattern(phrase) for phrase in sorted(phrases, key=len, reverse=True) if phrase.strip()]
    return [range(*found.span()) for found in re.finditer("|".join(patterns), text)] if patterns else []


def _pattern(phrase: str) -> str:
    """3 is not found in 35 or 3.5. Code or markup, which a check does not see, may stand between two words."""
    words = phrase.split()
    before = r"(?<!\d)(?<!\d[.,])" if words[0][0].isdigit() else "(?<![A-Za-z])" * _is_latin(words[0][0])
    after = r"(?![.,]?\d)" if words[-1][-1].isdigit() else "(?![A-Za-z])" * (len(phrase) < 20 and _is_latin(phrase[-1]))
    first, *others = map(re.escape, words)
    # Each gap ends at the next word for good, which keeps the search linear.
    return (
        before + first + "".join(rf"(?>[\s\S]{{0,{200 if len(words) > 3 else 4}}}?{word})" for word in others) + after
    )


def _is_latin(char: str) -> bool:
    return char.isascii() and char.isalpha()
