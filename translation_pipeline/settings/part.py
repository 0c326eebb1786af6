"""One of several drivers that share a corpus."""

import re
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
