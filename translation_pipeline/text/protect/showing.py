"""Which masked parts `inline: visible` shows."""

import re

from translation_pipeline.text.protect.protected import CONTROL_TOKEN

_LONGEST = 160
_PART = r"(?:(`+)(?!`).+?\1|\$\$.+?\$\$|\$[^$]+\$|\\\(.+?\\\)|\\\[.+?\\\])"
_SHOWN = re.compile(rf"(?!```)(?>{_PART}[ ,.]*)+")
_CONTROL_TOKEN = re.compile(CONTROL_TOKEN, re.VERBOSE)


def as_shown(source: str) -> str:
    """On one line. Empty unless it is short, and nothing but math and inline code."""
    line = re.sub(r"\s*\n\s*", " ", source.strip()) if len(source) <= 2 * _LONGEST else ""
    is_safe = line.isprintable() and not _CONTROL_TOKEN.search(line)
    return line if len(line) <= _LONGEST and is_safe and _SHOWN.fullmatch(line) else ""
