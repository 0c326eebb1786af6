"""Which masked parts `inline: visible` shows."""

import re

from translation_pipeline.text.markdown.closers import Closers
from translation_pipeline.text.markdown.literal import literal_at
from translation_pipeline.text.protect.protected import CONTROL
from translation_pipeline.text.protect.spans import Kind

_LONGEST = 160


def as_shown(source: str) -> str:
    """On one line. Empty unless it is short, and nothing but math and inline code."""
    rest = line = re.sub(r"\s*\n\s*", " ", source.strip()) if len(source) <= 2 * _LONGEST else ""
    while (span := literal_at(rest, 0, Closers(rest))) and span.kind is not Kind.TAG:
        rest = rest[span.end :].lstrip(" ,.")
    is_safe = line.isprintable() and not line.startswith("```") and not CONTROL.search(line)
    return line if len(line) <= _LONGEST and is_safe and not rest else ""
