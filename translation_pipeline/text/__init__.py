"""Splits a text into segments that are safe to translate, and assembles their translations. Pure functions."""

from translation_pipeline.text.align.alignment import Alignment, Unit, align
from translation_pipeline.text.align.likeness import Likeness, likeness
from translation_pipeline.text.align.packs import DIVIDER, Blocks, Pack
from translation_pipeline.text.align.visible import Words, concealed, revealed
from translation_pipeline.text.document import Document, segment_text
from translation_pipeline.text.glossary import Glossary, Term
from translation_pipeline.text.protect.spans import Kind, Span
from translation_pipeline.text.protect.substrings import MaskedSubstrings, whole
from translation_pipeline.text.protect.unmarked import unmarked_spans
from translation_pipeline.text.restore.assembly import Assembled
from translation_pipeline.text.segment.segments import ARGUMENT, Segment, SegmentOptions
from translation_pipeline.text.segment.sentences import ends_sentence
from translation_pipeline.text.segment.splitting import between_spans, join, split

__all__ = [
    "ARGUMENT",
    "DIVIDER",
    "Alignment",
    "Assembled",
    "Blocks",
    "Document",
    "Glossary",
    "Kind",
    "Likeness",
    "MaskedSubstrings",
    "Pack",
    "Segment",
    "SegmentOptions",
    "Span",
    "Term",
    "Unit",
    "Words",
    "align",
    "between_spans",
    "concealed",
    "ends_sentence",
    "join",
    "likeness",
    "revealed",
    "segment_text",
    "split",
    "unmarked_spans",
    "whole",
]
