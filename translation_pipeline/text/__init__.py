"""Splits a text into segments that are safe to translate, and assembles their translations. Pure functions."""
# ruff: noqa: F401
# mypy: implicit-reexport

from translation_pipeline.text.align.alignment import Alignment, Unit, align
from translation_pipeline.text.align.likeness import Likeness, likeness
from translation_pipeline.text.align.packs import DIVIDER, Blocks, Pack
from translation_pipeline.text.align.placing import concealed, revealed
from translation_pipeline.text.document import Document, segment_text
from translation_pipeline.text.glossary import Glossary, Term
from translation_pipeline.text.protect.spans import Kind, Span
from translation_pipeline.text.protect.unmarked import unmarked_spans
from translation_pipeline.text.restore.assembly import Assembled
from translation_pipeline.text.segment.segments import ARGUMENT, Segment, SegmentOptions
from translation_pipeline.text.segment.sentences import ends_sentence
from translation_pipeline.text.segment.splitting import BetweenSpans, MaskedSubstrings, join, split
