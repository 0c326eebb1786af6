"""Splits a text into segments that are safe to translate, and assembles their translations. Pure functions."""

from translation_pipeline.text.assembly import Assembled, AssemblyFinding
from translation_pipeline.text.document import Document, segment
from translation_pipeline.text.glossary import Glossary, Term
from translation_pipeline.text.packing import Pack
from translation_pipeline.text.segments import Segment, SegmentOptions
from translation_pipeline.text.splitting import between_spans, join, split

# Raise it when segmenting or assembly changes the output.
VERSION = 2

__all__ = [
    "VERSION",
    "Assembled",
    "AssemblyFinding",
    "Document",
    "Glossary",
    "Pack",
    "Segment",
    "SegmentOptions",
    "Term",
    "between_spans",
    "join",
    "segment",
    "split",
]
