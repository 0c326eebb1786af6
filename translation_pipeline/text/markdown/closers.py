"""Searches that stay linear when a text opens a thousand things and closes none."""

import re
from bisect import bisect_left
from collections import defaultdict
from functools import cached_property

# Whatever closes a range that is kept whole.
_CLOSER = re.compile(
    r"""``* | \$\$ | \\[\])] | \\end\{[A-Za-z]+\*?\} | --> | \?> | \]\]> | \*/\} | </[A-Za-z][\w.-]*+\s*+>
      | \{%-?\s*+end[a-z]++\s*+-?%\} | \{\{[<%]\s*+/[\w-]++\s*+[>%]\}\}""",
    re.VERBOSE,
)
_IGNORED = re.compile(r"\s+|(?<=%)-|-(?=%)")


class Closers:
    """Where each closing delimiter of a text stands."""

    def __init__(self, text: str) -> None:
        self._text = text

    def after(self, position: int, closer: str) -> tuple[int, int] | None:
        """The next one, written in lower case and with no spaces."""
        places = self._places.get(closer, [])
        index = bisect_left(places, (position, 0))
        return places[index] if index < len(places) else None

    @cached_property
    def _places(self) -> dict[str, list[tuple[int, int]]]:
        places = defaultdict(list)
        for found in _CLOSER.finditer(self._text):
            places[_IGNORED.sub("", found[0].lower())].append(found.span())
        return places
