"""Runs the checks on a whole translation that was not made segment by segment."""

from dataclasses import replace

from translation_pipeline import languages
from translation_pipeline.corpus.fields.shape import LONGEST_UNNAMED_PROMPT
from translation_pipeline.errors import SettingsError, TextError
from translation_pipeline.finding import Finding, Severity
from translation_pipeline.quality.pair import Hypothesis
from translation_pipeline.quality.reviewing import review
from translation_pipeline.quality.rows.language_bound import language_bound
from translation_pipeline.quality.weighing import weighed
from translation_pipeline.text import SegmentOptions, Unit, align, segment_text

_SEGMENT_CHARS = 1200  # as in a run without a model


def review_unit(unit: Unit, options: SegmentOptions) -> tuple[Finding, ...]:
    """No finding makes it unusable, since there may be no other translation."""
    found = list(unit.findings)
    if unit.translation is not None and (unit.segments or unit.translation != unit.source.text):
        hypothesis = Hypothesis(
            unit.source, unit.translation, options.source_lang, options.target_lang, True, options.placeholder
        )
        found += [replace(one, severity=min(one.severity, Severity.FLAG)) for one in review(hypothesis)]
    return tuple(found)


def review_whole(source: str, translation: str, options: SegmentOptions) -> tuple[Finding, ...]:
    """Weighed as those of a row are. Raises TextError for a text past the limits."""
    alignment = align(segment_text(source, options), translation, is_loose=True)
    units = [(unit.source.text, review_unit(unit, options)) for unit in alignment.units]
    return tuple(weighed([*(one for _, own in units for one in own), *alignment.findings], units))


def review_text(source: str, translation: str, source_lang: str, target_lang: str) -> list[Finding]:
    """What would keep a row of this one text from being `ok`."""
    if not (isinstance(source, str) and isinstance(translation, str | None)):
        raise TextError(f"check takes two strings, not {type(source).__name__} and {type(translation).__name__}.")
    try:
        codes = languages.normalise(source_lang), languages.normalise(target_lang)
    except ValueError as error:
        raise SettingsError(f"{error}.") from None
    if not (translation and translation.strip()):
        return [Finding("missing", "there is no translation", Severity.FAIL)] * bool(source.strip())
    found = review_whole(source, translation, SegmentOptions(*codes, "markdown", _SEGMENT_CHARS))
    bound = language_bound(source, *codes) if len(source) <= LONGEST_UNNAMED_PROMPT else None
    return [one for one in (*found, bound) if one and one.severity]
