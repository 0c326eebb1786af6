"""A row as a judge reads it, and its division into parts that each fit a request."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from translation_pipeline.units import shortened

_PROMPT_ROLES = ("user", "human")
_CONTEXT_SHARE = 5  # at most a fifth of a part is context
_SHORTEST_HALVED = 200


@dataclass(frozen=True, slots=True)
class AlignedText:
    field: str  # where it stands in the row
    role: str | None  # who speaks, in a chat
    source: str
    translation: str
    segments: tuple[tuple[str, str], ...] = ()  # the source's, each with its translation; a long text is cut at these

    @property
    def chars(self) -> int:
        return len(self.source) + len(self.translation)


@dataclass(frozen=True, slots=True)
class RowPart:
    texts: tuple[AlignedText, ...]
    is_whole: bool = True
    prompt: AlignedText | None = None  # from an earlier part: what the first of the texts may answer

    @property
    def prose_chars(self) -> int:
        """Of the source. Code gives a translator no occasion for errors."""
        prose = sum(len(source) for text in self.texts for source, _ in text.segments)
        return prose or sum(len(text.source) for text in self.texts)

    def halves(self) -> list["RowPart"]:
        """For a part that overflows the model's context. Empty if it cannot be made smaller."""
        chars = sum(text.chars for text in self.texts)
        parts = _parts(self.texts, max(chars * 2 // 3, _SHORTEST_HALVED), self.prompt)
        if len(parts) == 1 and parts[0].texts == self.texts:
            return [replace(self, prompt=None)] if self.prompt else []
        return parts


def split_row(texts: Sequence[AlignedText], most_chars: int) -> list[RowPart]:
    """Every segment is in exactly one part, beside its own translation. A segment is never cut."""
    if sum(text.chars for text in texts) <= most_chars:
        return [RowPart(tuple(texts))] if texts else []
    return _parts(texts, most_chars, None)


def _parts(texts: Sequence[AlignedText], most_chars: int, prompt: AlignedText | None) -> list[RowPart]:
    context_chars = most_chars // _CONTEXT_SHARE
    room = most_chars - context_chars
    parts: list[RowPart] = []
    for group in _packed([piece for text in texts for piece in _pieces(text, room)], room):
        parts.append(RowPart(group, False, prompt and _opening(prompt, context_chars)))
        # Without roles, a row's first text is its prompt.
        prompt = next((text for text in reversed(group) if text.role in _PROMPT_ROLES), prompt or group[0])
    return parts


def _pieces(text: AlignedText, room: int) -> Iterator[AlignedText]:
    if text.chars <= room or not text.segments:
        yield text
        return
    # Each segment counts with the line break that follows it.
    lines = (replace(text, source=f"{one}\n", translation=f"{other}\n") for one, other in text.segments)
    for group in _packed(lines, room):
        source, translation = "".join(one.source for one in group), "".join(one.translation for one in group)
        segments = tuple((one.source[:-1], one.translation[:-1]) for one in group)
        yield replace(text, source=source[:-1], translation=translation[:-1], segments=segments)


def _packed(texts: Iterable[AlignedText], room: int) -> Iterator[tuple[AlignedText, ...]]:
    group: list[AlignedText] = []
    used = 0
    for text in texts:
        if group and used + text.chars > room:
            yield tuple(group)
            group, used = [], 0
        group.append(text)
        used += text.chars
    yield tuple(group)


def _opening(text: AlignedText, chars: int) -> AlignedText:
    kept = min(chars / max(text.chars, 1), 1)
    source, translation = (shortened(one, math.ceil(len(one) * kept)) for one in (text.source, text.translation))
    return AlignedText(text.field, text.role, source, translation)
