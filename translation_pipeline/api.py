"""The functions for a script or a notebook. Each imports what it needs, so that importing the package is instant."""

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from translation_pipeline.quality import Finding
    from translation_pipeline.report.model import Report

SettingsSource = str | os.PathLike[str] | Mapping[str, Any]
Table = TypeVar("Table")


def run(settings: SettingsSource) -> "Report":
    """Does what `translation-pipeline run` does, and returns the report. Look at its `status`.

    `settings` is the path of a settings file, or a mapping with the same keys.
    """
    from translation_pipeline.report.recording import run_all
    from translation_pipeline.settings import load_settings

    return run_all(load_settings(settings))


def translate(table: Table, settings: SettingsSource) -> Table:
    """Returns a pandas or Arrow table of the same kind, with the output's columns added.

    The settings need no `input` or `output`. No shard is written, but the translation memory is used and kept.
    """
    from translation_pipeline.inspection.tables import translate_table

    translated: Table = translate_table(table, settings)
    return translated


def check(source: str, translation: str, source_lang: str = "en", target_lang: str = "ja") -> "list[Finding]":
    """The rules' findings on one whole text. There are none if its row would be `ok`."""
    from translation_pipeline import languages, quality
    from translation_pipeline.corpus.fields.shape import LONGEST_UNNAMED_PROMPT
    from translation_pipeline.errors import SettingsError, TextError
    from translation_pipeline.prompts import Family
    from translation_pipeline.text import SegmentOptions

    if not (isinstance(source, str) and isinstance(translation, str | None)):
        raise TextError(f"check takes two strings, not {type(source).__name__} and {type(translation).__name__}.")
    try:
        codes = languages.normalise(source_lang), languages.normalise(target_lang)
    except ValueError as error:
        raise SettingsError(f"{error}.") from None
    if not (translation and translation.strip()):
        return [quality.Finding("missing", "there is no translation", quality.Severity.FAIL)] * bool(source.strip())
    found = quality.review_whole(source, translation, SegmentOptions(*codes, "markdown", Family.segment_chars))
    bound = quality.language_bound(source, *codes) if len(source) <= LONGEST_UNNAMED_PROMPT else None
    return [one for one in (*found, bound) if one and one.severity]
