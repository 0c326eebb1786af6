"""Says in plain words what a finding means, and where in its texts it lies."""

import re
from typing import NamedTuple

from translation_pipeline.quality.finding import CHECKS, Finding

# Findings that come from the pipeline itself, and from no check.
_OTHERS = {
    "bad_input": "The source cannot be read. Correct it in the input file.",
    "broken_structure": "The markup differs from the source's.",
    "changed": "Code, a formula, a link or a block differs from the source's.",
    "mended": "A model has mended the existing translation.",
    "missing": "Some or all of the translation is missing.",
    "corrected": "A correction was applied.",
    "judge": "The judge found a mistake, or gave no verdict.",
    "pair": "Translation has changed how the two answers differ.",
    "piecewise": "A sentence was translated in pieces, and may read badly.",
    "reverted": "The refinement was worse, so the draft is used.",
    "server": "The server gave no usable reply.",
    "untranslated": "Some prose was not translated.",
}
# A detail names its places by quoting them, by listing them after "lost" or "added", or as "x became y".
_QUOTED = re.compile(r"""(?<!\w)(["'])(.+?)…?\1(?=$|[ ,;)])""", re.DOTALL)
_LISTED = re.compile(r"(?:^|; )(lost|added) (.+?)(?=; |$| \[[^\d])")
_CHANGED = re.compile(r"(.+) became (.+?)(?=$| \[[^\d])")


class Places(NamedTuple):
    """Ranges of characters, in order. With none on either side, the finding is about all of the two texts."""

    source: list[range]
    translation: list[range]


def explain(finding: Finding) -> str:
    """One sentence for a reviewer. It is empty for a check that this release does not have."""
    return CHECKS[finding.check].explanation if finding.check in CHECKS else _OTHERS.get(finding.check, "")


def places(finding: Finding, source: str, translation: str) -> Places:
    """What the finding points at in a segment and its translation, or in the whole texts that hold them."""
    lost = added = [words for _, words in _QUOTED.findall(finding.detail)]
    if not lost and (changed := _CHANGED.match(finding.detail)):
        lost, added = [changed[1]], [changed[2]]
    elif not lost:
        listed = {verb: items.split(", ") for verb, items in _LISTED.findall(finding.detail)}
        lost, added = listed.get("lost", []), listed.get("added", [])
    return Places(_ranges(lost, source), _ranges(added, translation))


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
