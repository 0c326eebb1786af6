"""Values that a row has in several places, and alternatives that must stay apart."""

from collections.abc import Iterable

from translation_pipeline.finding import Check, Finding

NAMES = Check("names", "A value that the row's code, tests or checker must match is translated in its prose.")
TOOL_CALL = Check("tool_call", "A tool call no longer agrees with the chat.")
LINK = Check("link", "An answer no longer agrees with its question, its choice or its offsets.")
CHOICES = Check("choices", "Two choices have become the same.")
PAIR = Check("pair", "Translation has changed how the answers differ.")


def merged(check: Check, alternatives: Iterable[tuple[str, str]]) -> Finding | None:
    """Two that differ in the source and not in the translation."""
    first: dict[str, str] = {}
    for source, translation in alternatives:
        other = first.setdefault(essence(translation), source)
        if essence(other) != essence(source):
            return check.finding(f"{other[:40]!r} and {source[:40]!r} have the same translation")
    return None


def essence(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".。")
