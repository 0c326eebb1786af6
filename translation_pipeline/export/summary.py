"""What an export holds, and what it left out."""

from collections import Counter

from pydantic import BaseModel, Field


class Summary(BaseModel):
    folder: str
    splits: Counter[str] = Field(default_factory=Counter)  # rows, also of a split that has none left
    flagged_kept: int = 0
    rows_without_text: int = 0  # kept, though a translated column is null or empty, as in the source
    dropped: Counter[str] = Field(default_factory=Counter)  # rows by status
    dropped_by_reason: Counter[str] = Field(default_factory=Counter)
    untranslated_columns: list[str] = []  # of those that trainers read
    shards_left_out: list[str]
    licence: str | None
    licence_files: list[str]
