"""What the checks judge."""

from dataclasses import dataclass

from translation_pipeline.text import Segment


@dataclass(frozen=True, slots=True)
class Candidate:
    """A model's reply to one segment."""

    segment: Segment
    text: str
    source_lang: str
    target_lang: str
    finished: bool = True  # False when the server stopped for length or repetition
    placeholder: str = "[{}]"  # the style of the segment's placeholders
