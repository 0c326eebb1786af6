"""A short way to write a reply to a source. Every example in these tests is model-written and model-labelled."""

import re

from translation_pipeline.quality import Hypothesis, review
from translation_pipeline.text import Segment

SOURCE = "The museum will reopen next spring after repairs."
JAPANESE = "博物館は修理を経て来春に再開する。"
GERMAN = "Das Museum öffnet nach der Renovierung im nächsten Frühjahr wieder."


def candidate(source, text, pair="en>ja", terms=(), **options):
    placeholders = tuple(re.findall(r"\[\d\]|X\dX", source))
    return Hypothesis(Segment(source, placeholders, terms), text, *pair.split(">"), **options)


def objections(*arguments, **options):
    """Whether the text is unusable, by the name of each check that objects."""
    return {finding.check: finding.unusable for finding in review(candidate(*arguments, **options))}
