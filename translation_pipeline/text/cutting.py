"""How texts are cut for one model."""

from dataclasses import dataclass
from typing import Literal

from translation_pipeline.text.glossary import Glossary


@dataclass(frozen=True)
class Cutting:
    source_lang: str
    target_lang: str
    format: Literal["markdown", "text"]
    budget: int  # the most characters in a segment
    single_sentences: bool = False
    placeholder: str = "[{}]"  # a format string that takes the placeholder's number
    context_chars: int = 0  # how much of the preceding prose goes into Segment.context
    glossary: Glossary | None = None
    mask_terms: bool = False  # terms become placeholders that come back as their translations
