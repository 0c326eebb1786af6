"""Says where in its texts a finding lies."""

import re

from translation_pipeline.finding import Finding

_QUOTED = re.compile(r"""(?<!\w)(["'])(.+?)…?\1(?=$|[ ,;)])""", re.DOTALL)
# Each rules out the places within a Latin word or within a number, and no others.
_WORD_EDGE = "(?!(?<=[A-Za-z])[A-Za-z])"
_NUMBER_START, _NUMBER_END = r"(?!(?<=\d)\d|(?<=\d[.,])\d)", r"(?!(?<=\d)[.,]?\d)"


def places(finding: Finding, source: str, translation: str) -> tuple[list[range], list[range]]:
    """What the finding points at in a segment and its translation, or in the whole texts that hold them.

    One with no place of its own, such as a judge's sentence, points at what it quotes. With no ranges on either side,
    it is about all of the two texts.
    """
    quoted = () if finding.in_source or finding.in_translation else [one for _, one in _QUOTED.findall(finding.detail)]
    return _ranges([*finding.in_source, *quoted], source), _ranges([*finding.in_translation, *quoted], translation)


def _ranges(phrases: list[str], text: str) -> list[range]:
    patterns = [_pattern(phrase) for phrase in sorted(phrases, key=len, reverse=True) if phrase.strip()]
    return [range(*found.span()) for found in re.finditer("|".join(patterns), text)] if patterns else []


def _pattern(phrase: str) -> str:
    """3 is not found in 35 or 3.5. Code or markup, which a check does not see, may stand between two words."""
    first, *others = map(re.escape, phrase.split())
    # Each gap ends at the next word for good, which keeps the search linear.
    rest = "".join(rf"(?>[\s\S]{{0,{200 if len(others) > 2 else 4}}}?{word})" for word in others)
    return _WORD_EDGE + _NUMBER_START + first + rest + _NUMBER_END + (_WORD_EDGE if len(phrase) < 20 else "")
