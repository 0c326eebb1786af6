"""One of several drivers that share a corpus."""

import heapq
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from translation_pipeline.errors import SettingsError

MOST_PARTS = 10_000


@dataclass(frozen=True, slots=True)
class Part:
    index: int  # from 0
    count: int

    @classmethod
    def parse(cls, typed: str) -> Self:
        found = re.fullmatch(r"\s*(\d{1,9})\s*/\s*(\d{1,9})\s*", typed)
        if not found or not int(found[1]) < int(found[2]) <= MOST_PARTS:
            raise SettingsError(f"--part takes I/N, with I from 0 to N-1 and N up to {MOST_PARTS:,}, not {typed!r}.")
        return cls(int(found[1]), int(found[2]))

    def __str__(self) -> str:
        """As it stands in file names."""
        return f"{self.index}-of-{self.count}"

    def runs_beside(self, other: str) -> bool:
        """Takes the name of another part, or of the whole. With another count the two would share shards."""
        return other.endswith(f"-of-{self.count}")


def assign(sizes: Mapping[str, int], count: int) -> dict[str, int]:
    """Each shard's part: the largest goes first, to the part that has the least so far."""
    loads, parts = [(0, index) for index in range(count)], {}
    for name in sorted(sizes, key=lambda name: (-sizes[name], name)):
        load, parts[name] = loads[0]
        heapq.heapreplace(loads, (load + max(sizes[name], 1), parts[name]))
    return parts
