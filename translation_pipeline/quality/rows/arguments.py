"""Arguments of a tool call that quote the untranslated chat."""

import re
from collections.abc import Iterable, Sequence

from translation_pipeline.quality.finding import Check, Finding, Severity

CHECK = Check("tool_call", "A tool call quotes words that are now translated.")


def translated_arguments(
    arguments: Iterable[str], sources: Sequence[str], translations: Sequence[str]
) -> Finding | None:
    """A string in a tool call's arguments that the earlier turns contain in the source only."""
    source, translation = "\n".join(sources).casefold(), "\n".join(translations).casefold()
    for value in arguments:
        quoted = value.strip().casefold()
        if sum(map(str.isalpha, quoted)) < 3 or quoted not in source or quoted in translation:
            continue
        if re.search(rf"(?<![a-z]){re.escape(quoted)}(?![a-z])", source):
            return CHECK.finding(f"the argument {value[:40]!r} quotes text that is now translated", Severity.NOTE)
    return None
