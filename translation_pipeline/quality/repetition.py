"""How much a text repeats itself, in time linear in its length."""

import re
from typing import NamedTuple

_COUNTER = re.compile(r"\d+")
_DENSE = re.compile("[\u3040-\u9fff\uac00-\ud7af]")
_REACH = 1500  # how far ahead a repeat is looked for


class Repetition(NamedTuple):
    """The share of a text that comes again, and the phrase with the most copies in a row."""

    share: float = 0.0
    copies: int = 1
    phrase: str = ""


def repeats_itself(text: str) -> bool:
    """Whether a faithful translation of this source might be taken for a loop."""
    found = repetition(text.lower())
    return found.copies >= 3 or found.share > 0.3


def repetition(text: str, width: int | None = None) -> Repetition:
    """Looks for stretches of `width` characters, by default about two words, that come again."""
    # Numbers count as equal, which makes "step 1, step 2, step 3" a loop.
    text = _COUNTER.sub("0", text)
    width = width or (5 if _DENSE.search(text) else 10)
    step = (width + 1) // 2
    repeated, copies, phrase, covered = 0, 1, "", 0
    for start in range(0, len(text) - width, step):
        if start < covered or (again := text.find(text[start : start + width], start + 1, start + _REACH)) < 0:
            continue
        period, end = again - start, start + width
        while end + period < len(text) and text[end] == text[end + period]:
            end += 1
        while start > covered and text[start - 1] == text[start - 1 + period]:
            start -= 1
        repeated, covered = repeated + end - start, end
        # The last copy may lack the comma or space that parts the others.
        in_a_row = 1 + (end - start + min(2, period // 3)) // period
        if in_a_row > copies:
            copies, phrase = in_a_row, text[start : start + period]
    return Repetition(repeated / len(text), copies, phrase) if repeated else Repetition()
