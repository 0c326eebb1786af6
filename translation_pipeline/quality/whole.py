"""Runs the checks on a whole translation that was not made segment by segment."""

from translation_pipeline.quality.finding import Finding
from translation_pipeline.quality.pair import Candidate
from translation_pipeline.quality.reviewing import review
from translation_pipeline.text import SegmentOptions, Unit, align, segment_text


def review_unit(unit: Unit, options: SegmentOptions) -> tuple[Finding, ...]:
    """No finding makes it unusable, since there may be no other translation."""
    found = [Finding(one.check, one.detail) for one in unit.findings]
    if unit.translation is not None and (unit.segments or unit.translation != unit.source.text):
        candidate = Candidate(
            unit.source, unit.translation, options.source_lang, options.target_lang, True, options.placeholder
        )
        found += [Finding(one.check, one.detail) for one in review(candidate)]
    return tuple(found)


def review_whole(source: str, translation: str, options: SegmentOptions) -> tuple[Finding, ...]:
    """Raises TextError for a text past the limits."""
    alignment = align(segment_text(source, options), translation, is_loose=True)
    in_units = (finding for unit in alignment.units for finding in review_unit(unit, options))
    return (*in_units, *(Finding(one.check, one.detail) for one in alignment.findings))
