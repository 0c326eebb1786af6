"""The `judge` section."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from translation_pipeline.settings.stage import StageSettings
from translation_pipeline.settings.values import AnyCase

_FOR_TRANSLATING = (
    "template",
    "examples",
    "segment_chars",
    "context_chars",
    "columns",
    "pack",
    "inline",
    "row_context",
)
_CONTEXT_TOKENS = 8192  # the task, a part of the default size, and reasoning


class JudgeSettings(StageSettings):
    min_score: float = Field(70, ge=0, le=100)
    """A row with a lower score, from 0 to 100, is flagged."""
    only: Annotated[Literal["all", "doubted"], AnyCase] = "all"
    """`doubted` judges only the rows that doubts alone have flagged. A good verdict clears those doubts."""
    share: float = Field(1.0, gt=0, le=1)
    """The random share of rows to judge."""
    seed: int = 0
    """Chooses that sample."""
    part_chars: int = Field(6000, ge=100)
    """The most characters in one request. A longer row is judged in parts."""
    structured_output: bool | None = None
    """Makes the server enforce the verdict's JSON schema. Default: on where supported."""

    @model_validator(mode="after")
    def _only_what_a_judge_uses(self) -> Self:
        if unused := [key for key in _FOR_TRANSLATING if key in self.model_dump(exclude_defaults=True)]:
            raise ValueError(f"the judge reads whole rows with its own prompt, so leave out {', '.join(unused)}")
        if 0 < self.min_score <= 1:
            raise ValueError("min_score: the judge's scores go from 0 to 100, not from 0 to 1")
        if not self.server.url and "max_model_len" not in self.server.model_fields_set:
            self.server.max_model_len = _CONTEXT_TOKENS * (2 if self.reasoning_effort == "high" else 1)
            self.server.model_fields_set.discard("max_model_len")  # a run keeps it within the model's limit
        return self
