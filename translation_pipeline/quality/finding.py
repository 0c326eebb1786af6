"""What a check reports."""

from dataclasses import dataclass
from enum import IntEnum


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

    def __str__(self) -> str:
        return f"{self.check}: {self.detail}" if self.detail else self.check
