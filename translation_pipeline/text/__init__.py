"""Splits a text into segments that are safe to translate, and assembles their translations. Pure functions."""

from translation_pipeline.text.align.alignment import Alignment, Unit, align
from translation_pipeline.text.align.packs import Pack
from translation_pipeline.text.document import Document, segment_text
from translation_pipeline.text.glossary import Glossary, Term
from translation_pipeline.text.protect.substrings import MaskedSubstrings
from translation_pipeline.text.restore.assembly import Assembled, AssemblyFinding
from translation_pipeline.text.segment.segments import Segment, SegmentOptions
from translation_pipeline.text.segment.sentences import STOPS, ends_sentence
from translation_pipeline.text.segment.splitting import between_spans, join, split

# Raise it when segmenting or assembly changes the output.
VERSION = 2

__all__ = [
    "STOPS",
    "VERSION",
    "Alignment",
    "Assembled",
    "AssemblyFinding",
    "Document",
    "Glossary",
    "MaskedSubstrings",
    "Pack",
    "Segment",
    "SegmentOptions",
    "Term",
    "Unit",
    "align",
    "between_spans",
    "ends_sentence",
    "join",
    "segment_text",
    "split",
]
