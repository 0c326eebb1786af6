"""Blanks out what Markdown marks as code or math, for the searches that run before the parser."""

import re
from collections.abc import Iterator

from translation_pipeline.text.markdown.closers import Closers
from translation_pipeline.text.markdown.dialects import ENCLOSURE, closer_of
from translation_pipeline.text.markdown.tags import CODE_ELEMENTS, TAG
from translation_pipeline.text.protect.code import LITERAL

_FENCE = re.compile(r"(?P<marks>```++|~~~++)(?P<info>[^`\r\n]*+)(?![^\r\n])")
_BEFORE_FENCE = re.compile(r"(?:\A|[\r\n])[ \t>]*+(?P<marker>(?:[-+*]|\d+[.)])[ \t]++)?\Z|(?P<label>[:>\]] *)\Z")
_CODE_SPAN = re.compile(r"(?<!`)(`{1,9}+)(?!`)(?:[^`\r\n]++|(?!\1(?!`))`++){1,50}+\1(?!`)")
_CLOSERS = {"<!--": "-->", "<![CDATA[": "]]>"}
_BLOCK = re.compile(
    rf"""(?<![^\r\n])[ \t]*+
        (?P<opener><!-- | <!\[CDATA\[ | <(?P<element>{"|".join(CODE_ELEMENTS)})\b
          | {ENCLOSURE.pattern} | (?P<tag>{TAG.pattern}))""",
    re.VERBOSE,
)


def without_fences(text: str, start: int) -> str:
    """Also blanks the front matter, which ends at `start`. A fence that never closes stays."""
    text = "\n" * start + text[start:]
    return _blank(text, [range(opener.start(), closer.end()) for opener, closer in fences(text)])


def fences(text: str) -> Iterator[tuple[re.Match[str], re.Match[str]]]:
    """The opening and the closing line of each."""
    opener = None
    for fence in _FENCE.finditer(text) if "```" in text or "~~~" in text else ():
        before = _BEFORE_FENCE.search(text, max(0, fence.start() - 60), fence.start())
        if before and not opener:
            opener = fence
        elif before and opener and not before.lastgroup and _closes(fence, opener):
            yield opener, fence
            opener = None


def _closes(fence: re.Match[str], opener: re.Match[str]) -> bool:
    return fence["marks"].startswith(opener["marks"]) and not fence["info"].strip()


def without_code_spans(text: str) -> str:
    return _CODE_SPAN.sub(lambda found: LITERAL * len(found[0]), text) if "`" in text else text


def without_blocks(text: str) -> str:
    """Display math, comments, tags of several lines, and the code in HTML elements and template tags."""
    if not any(sign in text for sign in ("<", "$$", "\\", "{")):
        return text
    closers, ranges = Closers(text), [range(0)]
    for found in _BLOCK.finditer(text):
        if found["tag"]:
            if found.start() >= ranges[-1].stop and "\n" in found["tag"]:
                ranges.append(range(*found.span("tag")))
            continue
        name = f"</{found['element']}>" if found["element"] else _CLOSERS.get(found["opener"])
        if found.start() >= ranges[-1].stop and (closer := closers.after(found.end(), name or closer_of(found))):
            ranges.append(range(found.start("opener"), closer[1]))
    return _blank(text, ranges)


def _blank(text: str, ranges: list[range]) -> str:
    parts: list[str] = []
    position = 0
    for each in ranges:
        parts += text[position : each.start], LITERAL * len(each)
        position = each.stop
    return "".join(parts) + text[position:]
