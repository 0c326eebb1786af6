"""Notices when many replies share a beginning or an end that their sources do not explain."""

import re
from collections import deque
from os.path import commonprefix
from typing import NamedTuple

_WINDOW, _SUSPICIOUS, _EDGE_CHARS = 24, 6, 3
_LEAST_LETTERS = 2
# Hiragana is grammar, in which most Japanese sentences end alike.
_LETTER = re.compile(r"[^\W\d_\u3040-\u309f]")


class Affix(NamedTuple):
    text: str
    is_end: bool

    def is_on(self, reply: str) -> bool:
        return reply.endswith(self.text) if self.is_end else reply.startswith(self.text)

    def shared_with(self, replies: list[str]) -> "Affix | None":
        """The part of it that these have too, if that still holds letters."""
        text = _common([self.text, *replies], self.is_end)
        return Affix(text, self.is_end) if _letters(text) >= _LEAST_LETTERS else None


class SharedAffixes:
    def __init__(self) -> None:
        self._recent: deque[tuple[str, str]] = deque(maxlen=_WINDOW)
        self._looked_into: set[Affix] = set()
        self._count = 0

    def add(self, source: str, reply: str) -> Affix | None:
        """One that is worth a test. The first replies are all looked at, and later some."""
        self._recent.append((source, reply))
        self._count += 1
        for is_end in (False, True) if self._count <= _WINDOW or self._count % 8 == 0 else ():
            edge = Affix(reply[-_EDGE_CHARS:] if is_end else reply[:_EDGE_CHARS], is_end)
            alike = {one: own for own, one in self._recent if edge.is_on(one)}
            if len(alike) < max(_SUSPICIOUS, len(self._recent) // 2) or edge in self._looked_into:
                continue
            affix = Affix(reply, is_end).shared_with(list(alike))
            explained = max(_letters(_common(list(alike.values()), side)) for side in (is_end, True))
            if affix and _letters(affix.text) > explained:
                self._looked_into.add(edge)
                return affix
        return None


def _common(texts: list[str], at_end: bool) -> str:
    return commonprefix([text[::-1] for text in texts])[::-1] if at_end else commonprefix(texts)  # noqa: RUF071


def _letters(text: str) -> int:
    return len(_LETTER.findall(text))
