"""Arguments of a tool call that quote the untranslated chat."""

import re
from collections.abc import Iterator, Sequence

from translation_pipeline.quality.finding import Check, Finding, Severity

CHECK = Check("tool_call", "A tool call quotes words that are now translated.")


def translated_arguments(arguments: object, sources: Sequence[str], translations: Sequence[str]) -> Finding | None:
    """A string in a tool call's parsed arguments that the earlier turns contain in the source only."""
    source, translation = "\n".join(sources).casefold(), "\n".join(translations).casefold()
    for value in _strings(arguments):
        quoted = value.strip().casefold()
        if sum(map(str.isalpha, quoted)) < 3 or quoted not in source or quoted in translation:
            continue
        if re.search(rf"(?<![a-z]){re.escape(quoted)}(?![a-z])", source):
            return CHECK.finding(f"the argument {value[:40]!r} quotes text that is now translated", Severity.NOTE)
    return None


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
