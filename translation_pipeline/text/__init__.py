"""Cuts a text into segments that are safe to translate, and assembles their translations. Pure functions."""

from translation_pipeline.text.cutting import Cutting
from translation_pipeline.text.document import Assembled, Document, cut
from translation_pipeline.text.glossary import Glossary
from translation_pipeline.text.segment import Segment, Term
from translation_pipeline.text.smaller import between_spans, join, split

# Raise it when cutting or assembly changes the output.
VERSION = 1

__all__ = [
    "VERSION",
    "Assembled",
    "Cutting",
    "Document",
    "Glossary",
    "Segment",
    "Term",
    "between_spans",
    "cut",
    "join",
    "split",
]
