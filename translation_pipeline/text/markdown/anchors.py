"""Keeps the links to a heading valid after its words have changed."""

import re
from collections import Counter
from urllib.parse import unquote

from translation_pipeline.text.protect.labels import reasoning_tags, turn_markers
from translation_pipeline.text.segment.passage import BlockType, ParsedText

_FRAGMENT = re.compile(r"""(?:\]\(|\]:[ ]*|href=["'])\#([\w%.-]++)""")
_NOT_IN_SLUG = re.compile(r"\]\([^()]*\)|<[^<>]*>|[\W_]")
_EXPLICIT = re.compile(r"""\{:?[ ]*\#([\w.-]+)|\s(?:id|name)=["']([\w.-]+)""")


def linked_headings(text: str, parsed: ParsedText, source: str) -> dict[int, str]:
    """By the start of each heading that a link in the text points to: the anchor that the link uses.

    A chat that is written as one text gets none. Only `source`, in which nothing is hidden, has its markers.
    """
    fragments = _FRAGMENT.findall(text) if "#" in text else []
    if not fragments or turn_markers(source) or any(reasoning_tags(source)):
        return {}
    explicit = {first or second for first, second in _EXPLICIT.findall(text)}
    wanted = {slug(unquote(each)): unquote(each) for each in reversed(fragments) if each not in explicit}
    anchors = {}
    seen: Counter[str] = Counter()
    for passage in parsed.passages:
        if passage.block_type in (BlockType.HEADING, BlockType.UNDERLINED) and not _EXPLICIT.search(passage.source):
            name = slug(passage.source)
            anchors[passage.start] = wanted.pop(f"{name}{seen[name] or ''}", "")  # a repeated heading gets -1, -2, ...
            seen[name] += 1
    return {start: anchor for start, anchor in anchors.items() if re.fullmatch(r"[\w.-]+", anchor)}


def slug(heading: str) -> str:
    """Letters and digits only, because site generators differ in what they do with punctuation."""
    return _NOT_IN_SLUG.sub("", heading).lower()
