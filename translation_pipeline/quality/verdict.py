"""A judge's verdict, and how a reply is read as one."""

import json
import re
from collections.abc import Iterable
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from translation_pipeline.errors import VerdictError
from translation_pipeline.quality.checks.reasoning import THOUGHT_TAGS
from translation_pipeline.units import shortened

REASON_CHARS = 240
_RATING = {"type": "integer", "minimum": 0, "maximum": 100}
# The reason comes first, so that the ratings can follow from it.
_PROPERTIES = {
    "reason": {"type": "string", "maxLength": REASON_CHARS},
    "faithfulness": _RATING,
    "fluency": _RATING,
    "answer_satisfies_prompt": {"type": "boolean"},
}
SCHEMA = {"type": "object", "properties": _PROPERTIES, "required": list(_PROPERTIES), "additionalProperties": False}
_THOUGHTS = re.compile(rf"\A<({THOUGHT_TAGS})>.*?</\1>", re.S)
_FENCED = re.compile(r"```(?:json)?(.*)```", re.S)

Rating = Annotated[int, Field(ge=0, le=100)]


class Verdict(BaseModel):
    model_config = ConfigDict(strict=True, extra="forbid", frozen=True)

    reason: str
    faithfulness: Rating
    fluency: Rating
    answer_satisfies_prompt: bool

    @property
    def score(self) -> int:
        """An answer that no longer fits its prompt teaches a model a mistake, however well it is translated."""
        return min(self.faithfulness, self.fluency) if self.answer_satisfies_prompt else 0

    def __str__(self) -> str:
        broken = "" if self.answer_satisfies_prompt else ", the answer no longer satisfies the prompt"
        reason = self.reason or "no reason given"
        return f"{reason} (faithfulness {self.faithfulness}, fluency {self.fluency}{broken})"


def worst(verdicts: Iterable[Verdict]) -> Verdict:
    return min(verdicts, key=lambda verdict: verdict.score)


def read_verdict(reply: str, judged_texts: Iterable[str]) -> Verdict:
    """The reply must be the JSON object and no more. One that is only somewhere in it may be a quotation of the row."""
    answer = _THOUGHTS.sub("", reply.strip()).strip()
    fenced = _FENCED.fullmatch(answer)
    try:
        verdict = Verdict.model_validate(json.loads(fenced[1] if fenced else answer, object_pairs_hook=_each_key_once))
    except ValidationError as error:
        problem = error.errors()[0]
        key = f"{shortened(str(problem['loc'][0]), 40)!a}: " if problem["loc"] else ""
        raise VerdictError(f"the reply is no verdict: {key}{problem['msg']}") from None
    except (ValueError, RecursionError):
        raise VerdictError("the reply is not one JSON object" if answer else "the reply is empty") from None
    if any(_states(text, verdict) for text in judged_texts):
        raise VerdictError("the reply repeats ratings that stand in the row")
    line = "".join(char if char.isprintable() else " " for char in verdict.reason)
    return verdict.model_copy(update={"reason": shortened(" ".join(line.split()), REASON_CHARS)})


def _each_key_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(values := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return values


def _states(text: str, verdict: Verdict) -> bool:
    ratings = (("faithfulness", verdict.faithfulness), ("fluency", verdict.fluency))
    return all(re.search(rf"{name}\W{{1,8}}{rating}(?!\d)", text, re.I) for name, rating in ratings)
