"""What a check reports."""

import re
from dataclasses import dataclass
from enum import IntEnum

CLEARED = "(cleared by"


class Severity(IntEnum):
    NOTE = 0  # the row stays ok
    FLAG = 1  # the text is stored, and the row is flagged
    FAIL = 2  # the text must not be stored


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    detail: str
    severity: Severity = Severity.FLAG

    @classmethod
    def from_note(cls, note: str, severity: Severity = Severity.FLAG) -> "Finding":
        """Reads back what `str` wrote into the memory or the output."""
        check, _, detail = note.partition(": ")
        return cls(check, detail, severity)

    @property
    def unusable(self) -> bool:
        return self.severity is Severity.FAIL

    @property
    def is_doubt(self) -> bool:
        """Whether the text is only unusual, and may be right. It follows from the note, which is all that is stored."""
        check = CHECKS.get(self.check)
        return bool(check and check.doubts and self.severity is Severity.FLAG and re.match(check.doubts, self.detail))

    def cleared(self, by: str) -> "Finding":
        """A doubt that something better has shown to be a false alarm."""
        return Finding(self.check, f"{self.detail} {CLEARED} {by})", Severity.NOTE)

    def __str__(self) -> str:
        return f"{self.check}: {self.detail}" if self.detail else self.check


@dataclass(frozen=True, slots=True)
class Check:
    """What a check says of itself. Making one enters it in `CHECKS`."""

    name: str
    explanation: str  # one plain sentence for a reviewer
    doubts: str = ""  # a pattern for the beginning of those details that are doubts; the others are certain

    def __post_init__(self) -> None:
        CHECKS[self.name] = self

    def finding(self, detail: str, severity: Severity = Severity.FLAG) -> Finding:
        return Finding(self.name, detail, severity)


CHECKS: dict[str, Check] = {}
