"""Choices of a question that translation has made equal."""

from collections.abc import Sequence

from translation_pipeline.quality.finding import Check, Finding

CHECK = Check("choices", "Two choices have become the same.")


def equal_choices(sources: Sequence[str], translations: Sequence[str]) -> Finding | None:
    """Two choices of a question that differ in the source and not in the translation."""
    first: dict[str, str] = {}
    for source, translation in zip(sources, translations, strict=True):
        other = first.setdefault(_choice(translation), source)
        if _choice(other) != _choice(source):
            return CHECK.finding(f"{other[:40]!r} and {source[:40]!r} have the same translation")
    return None


def _choice(text: str) -> str:
    return " ".join(text.casefold().split()).rstrip(".。")
