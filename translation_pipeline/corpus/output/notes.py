"""What a written row's notes say of it. The footer's counts come from these, so a copied row counts like a new one."""

import re
from collections.abc import Collection, Iterable

_UNANSWERED = re.compile(r"judge: not judged|meaning: not scored|reverted: the [a-z ]+ stands \(server")
_NO_FLAG = re.compile(r"(?:reverted|corrected|mended|more|tool_call)\b|.* \(cleared by ")


def checks_of(notes: Iterable[str]) -> set[str]:
    return {note.partition(":")[0] for note in notes} - {"more"}


def is_unanswered(notes: Iterable[str]) -> bool:
    """Whether a score, a verdict or a refinement was asked for in vain."""
    return any(map(_UNANSWERED.match, notes))


def flags_of(notes: Iterable[str]) -> set[str]:
    return checks_of(note for note in notes if not _NO_FLAG.match(note))


def mended_for(notes: Iterable[str]) -> set[str]:
    """What was wrong with the existing translation."""
    return {note.split()[1] for note in notes if note.startswith("mended: ")}


def parts(note: str, columns: Collection[str]) -> tuple[str, str, str]:
    """Its check, its detail and the column that it names, if any."""
    column = next((one for one in columns if len(columns) > 1 and note.endswith(f" [{one}]")), "")
    check, _, detail = note.removesuffix(f" [{column}]" if column else "").partition(": ")
    return check, detail, column
