"""What a check reports."""

from collections.abc import Container, Iterable
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Literal


class Severity(IntEnum):
    NOTE = 0  # the row stays ok
    DOUBT = 1  # the text is unusual, and may be right; `weighed` says whether that flags its row
    FLAG = 2  # an error: the text is stored, and the row is flagged
    FAIL = 3  # an error after which the text must not be stored


@dataclass(frozen=True, slots=True)
class Finding:
    check: str
    detail: str
    severity: Severity = Severity.FLAG
    # Its place, as words that the texts hold, since a segment's offsets mean nothing in its row.
    in_source: tuple[str, ...] = ()
    in_translation: tuple[str, ...] = ()

    @property
    def kind(self) -> Literal["note", "doubt", "error"]:
        return "error" if self.severity > Severity.DOUBT else "doubt" if self.severity else "note"

    @property
    def unusable(self) -> bool:
        return self.severity is Severity.FAIL

    def cleared(self, by: str) -> "Finding":
        """As a note that flags nothing, and names the first thing that cleared it."""
        detail = self.detail if " (cleared by " in self.detail else f"{self.detail} (cleared by {by})"
        return replace(self, detail=detail, severity=Severity.NOTE)

    def __str__(self) -> str:
        return f"{self.check}: {self.detail}" if self.detail else self.check


@dataclass(frozen=True, slots=True)
class Check:
    """What a check says of itself. Making one enters it in `CHECKS`."""

    name: str
    explanation: str  # one plain sentence for a reviewer

    def __post_init__(self) -> None:
        CHECKS[self.name] = self.explanation

    def finding(
        self, detail: str, severity: Severity = Severity.FLAG, lost: Iterable[str] = (), added: Iterable[str] = ()
    ) -> Finding:
        return Finding(self.name, detail, severity, tuple(lost), tuple(added))

    def doubt(self, detail: str) -> Finding:
        return Finding(self.name, detail, Severity.DOUBT)


# Each name with its explanation. These first ones come from the pipeline itself.
CHECKS = {
    "bad_input": "The source cannot be read. Correct it in the input file.",
    "broken_structure": "The markup differs from the source's.",
    "changed": "Code, a formula, a link or a block differs from the source's.",
    "corrected": "A correction was applied.",
    "judge": "The judge found a mistake, or gave no verdict.",
    "meaning": "The meaning differs from the source's.",
    "mended": "A model has mended the existing translation.",
    "missing": "Some or all of the translation is missing.",
    "piecewise": "A sentence was translated in pieces, and may read badly.",
    "reverted": "The refinement was worse, so the draft is used.",
    "server": "The server gave no usable reply.",
    "untranslated": "Some prose was not translated.",
    "verifier": "The function that `verifier` names objects to this row.",
}


def muted(findings: Iterable[Finding], ignored: Container[str]) -> tuple[Finding, ...]:
    """Those of the ignored checks become notes. A text that cannot be used stays so."""
    return tuple(
        replace(one, severity=Severity.NOTE) if one.check in ignored and not one.unusable else one for one in findings
    )
