"""A judge's verdict: the errors that it names, the score that follows from them, and how a reply is read as one."""

import json
import math
import re
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ValidationError, model_validator

from translation_pipeline.errors import VerdictError
from translation_pipeline.quality.checks.reasoning import THOUGHT_TAGS
from translation_pipeline.text.markdown.literal import WHOLE_FENCE
from translation_pipeline.units import shortened

CHECK = "judge"
MOST_ERRORS = 10  # in one reply
_QUOTE_CHARS = _REASON_CHARS = 120
# One error leaves a short row 40% or 95% of its score. A longer row bears more in proportion: by people's ratings,
# 50 paragraphs of a good system hold about three major errors.
_COSTS = {"major": -math.log(0.4), "minor": -math.log(0.95)}
_SHORT_ROW_CHARS = 600
_ONE_ERROR_CHARS = 250  # a longer quote counts as several
_THOUGHTS = re.compile(rf"\A<({THOUGHT_TAGS})>.*?</\1>", re.S)


def object_schema(**properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


_ERROR = object_schema(
    quote={"type": "string", "maxLength": _QUOTE_CHARS},
    severity={"type": "string", "enum": list(_COSTS)},
    reason={"type": "string", "maxLength": _REASON_CHARS},
)
SCHEMA = object_schema(errors={"type": "array", "items": _ERROR, "maxItems": MOST_ERRORS})


class NamedError(BaseModel, frozen=True):
    quote: str  # from the translation, or from the source for an omission
    severity: Annotated[Literal["major", "minor"], BeforeValidator(lambda value: str(value).lower())]
    reason: str

    def __str__(self) -> str:
        return f'"{shortened(self.quote, _QUOTE_CHARS)}" ({self.severity}) {self.reason}'.rstrip()


class _Reply(BaseModel, extra="forbid"):
    errors: list[NamedError]


class Verdict(BaseModel, frozen=True):
    errors: tuple[NamedError, ...] = ()
    chars: int = 0  # of the source's prose that was judged
    rated: tuple[int, str] | None = None  # a stored verdict from when judges gave ratings: the score, and why

    @model_validator(mode="before")
    @classmethod
    def _of_ratings(cls, values: Any) -> Any:
        if "faithfulness" not in values:
            return values
        ratings, fits = (values["faithfulness"], values["fluency"]), values["answer_satisfies_prompt"]
        broken = "" if fits else ", the answer no longer satisfies the prompt"
        why = f"{values['reason'] or 'no reason given'} (faithfulness {ratings[0]}, fluency {ratings[1]}{broken})"
        return {"rated": (min(ratings) if fits else 0, why)}

    @property
    def score(self) -> int:
        weighed = round(100 * math.exp(-cost(self.errors) / max(self.chars / _SHORT_ROW_CHARS, 1)))
        return min(weighed, self.rated[0]) if self.rated else weighed


def cost(errors: Iterable[NamedError]) -> float:
    return sum(_COSTS[one.severity] * max(len(one.quote) / _ONE_ERROR_CHARS, 1) for one in errors)


def joined(verdicts: Sequence[Verdict]) -> Verdict:
    """Of the parts of one row."""
    return Verdict(
        errors=tuple(error for one in verdicts for error in one.errors),
        chars=sum(one.chars for one in verdicts),
        rated=min((one.rated for one in verdicts if one.rated), default=None),
    )


def read_errors(reply: str, judged_texts: Sequence[str]) -> tuple[NamedError, ...]:
    """Those whose quote is in the texts. Raises VerdictError.

    The reply must be the JSON object and no more. One that is only somewhere in it may be a quotation of the row.
    """
    answer = _THOUGHTS.sub("", reply.strip()).strip()
    answer = fenced[2] if (fenced := WHOLE_FENCE.fullmatch(answer)) else answer
    try:
        errors = _Reply.model_validate(json.loads(answer, object_pairs_hook=_printable_once)).errors
    except ValidationError as error:
        problem = error.errors()[0]
        key = f"{shortened(str(problem['loc'][-1]), 40)!a}: " if problem["loc"] else ""
        raise VerdictError(f"the reply is no verdict: {key}{problem['msg']}") from None
    except (ValueError, RecursionError):
        raise VerdictError("the reply is not one JSON object" if answer else "the reply is empty") from None
    if any(squeezed(answer) in squeezed(text) for text in judged_texts):
        raise VerdictError("the reply repeats a verdict that stands in the row")
    found = (
        NamedError(quote=quote, severity=one.severity, reason=shortened(one.reason, _REASON_CHARS))
        for one in errors
        if (quote := _as_in_texts(one.quote, judged_texts))
    )
    return tuple(dict.fromkeys(found))


def squeezed(text: str) -> str:
    """A model does not copy spaces and line breaks exactly."""
    return "".join(text.split())


def _as_in_texts(quote: str, texts: Sequence[str]) -> str:
    pattern = re.compile(r"\s*".join(map(re.escape, squeezed(quote.strip('"…').removesuffix("...")))), re.I)
    return next((_line(found[0]) for text in texts if (found := pattern.search(text))), "")


def _line(text: str) -> str:
    """A note that says `(cleared by` flags nothing."""
    line = " ".join("".join(char if char.isprintable() else " " for char in text).split())
    return line.replace("(cleared by", "( cleared by")


def _printable_once(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(values := dict(pairs)) < len(pairs):
        raise ValueError("a key is repeated")
    return {key: _line(value) if isinstance(value, str) else value for key, value in values.items()}
