"""Lists what no segment covers, except for what its author marked as code or as not to be translated."""

import re
from collections.abc import Iterator

from translation_pipeline.text.protect.spans import Kind, Span, clip
from translation_pipeline.text.segment.passage import ParsedText
from translation_pipeline.text.segment.skeleton import Skeleton

_SHORTEST_PROSE = 8
_ATTRIBUTE_VALUE = re.compile(r"""=\s*(?:"[^"]*"|'[^']*'|\{[^{}]*\})""")
_COMMENT = re.compile(r"(?<!\S)(?:#|//) .*")
_ON_PURPOSE = ("<!", "<?", "{/*", "{%", "{{")  # comments and template code


def unsent_parts(text: str, parsed: ParsedText, skeletons: list[Skeleton], kept: list[Span]) -> Iterator[str]:
    """`kept` are the ranges that the user's patterns match."""
    covered = [(each.start, each.end) for each in parsed.passages]
    covered += ((each.start, each.end) for each in (*kept, *parsed.literal))
    position = 0
    for start, end in (*sorted(covered), (len(text), len(text))):
        if start - position >= _SHORTEST_PROSE:
            yield _COMMENT.sub("", text[position:start])
        position = max(position, end)
    for skeleton in skeletons:
        for span in skeleton.spans.values():
            if span.end - span.start >= _SHORTEST_PROSE and span.kind in (Kind.MATH, Kind.TAG, Kind.OTHER):
                source, start = skeleton.passage.view[span.start : span.end], skeleton.passage.start
                is_element = span.kind is Kind.TAG and "</" in source
                is_kept = any(clip(kept, start + span.start, start + span.end))
                if not (is_element or is_kept or source.startswith(_ON_PURPOSE)):
                    yield source if span.kind is Kind.MATH else _ATTRIBUTE_VALUE.sub("", source)
