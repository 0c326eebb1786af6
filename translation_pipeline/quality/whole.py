"""Judges one text as a run would judge a row of it. It needs `corpus`, so the package does not import it."""

from translation_pipeline import languages
from translation_pipeline.corpus.fields.shape import LONGEST_UNNAMED_PROMPT
from translation_pipeline.errors import SettingsError, TextError
from translation_pipeline.finding import Finding, Severity
from translation_pipeline.quality import language_bound, review_whole
from translation_pipeline.text import SegmentOptions

_SEGMENT_CHARS = 1200  # as in a run without a model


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
