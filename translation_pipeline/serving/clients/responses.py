"""Reads what a server sent, which may have any shape."""

import json
import re
from base64 import b64decode
from dataclasses import dataclass
from typing import Any

import numpy as np

from translation_pipeline.prompts import Reply

# What reading JSON of another shape than the expected one raises.
MALFORMED = (ValueError, LookupError, TypeError, AttributeError, RecursionError)
_COUNT = re.compile(r"([0-9]{1,9})(\.0)?")
_FINISH_REASON = re.compile(r"[a-z_]{1,30}")


@dataclass(frozen=True)
class ErrorResponse:
    status: int
    message: str
    param: object = None  # the request field that it blames

    @classmethod
    def read(cls, status: int, body: str) -> "ErrorResponse":
        """A gateway that has already answered 200 gives the real status in the body."""
        try:
            parsed = json.loads(body)
            error = parsed.get("error") or parsed
        except MALFORMED:
            return cls(status, body)
        if not isinstance(error, dict):
            return cls(status, str(error))
        if status == 200 and (code := count(error.get("code"))) and 400 <= code < 600:
            status = code
        return cls(status, str(error.get("message") or error.get("detail") or body), error.get("param"))

    def __str__(self) -> str:
        return f"HTTP {self.status}{' with no completion' * (self.status == 200)}: {self.message}"


def reply_of(text: Any, finish_reason: Any, prompt_tokens: Any = None, generation_tokens: Any = None) -> Reply:
    """Raises TypeError if there is no text. A count that cannot be read costs only the count."""
    if not isinstance(text, str):
        raise TypeError
    if finish_reason is not None:
        finish_reason = str(finish_reason).lower()
        finish_reason = finish_reason if _FINISH_REASON.fullmatch(finish_reason) else "unknown"
    return Reply(text, finish_reason, count(prompt_tokens), count(generation_tokens))


def vectors_reply(answer: Any, expected: int) -> Reply:
    """Raises one of MALFORMED unless each text has a vector with a direction."""
    by_index = {item.get("index", place): item["embedding"] for place, item in enumerate(answer["data"])}
    rows = [by_index[index] for index in range(expected)]
    # Some servers ignore `encoding_format`, and give numbers.
    vectors = np.array([np.frombuffer(b64decode(row), "<f4") if isinstance(row, str) else row for row in rows], "f4")
    lengths = np.linalg.norm(vectors, axis=1, keepdims=True)
    if len(by_index) != expected or vectors.ndim != 2 or not (np.isfinite(lengths) & (lengths > 0)).all():
        raise ValueError
    usage = answer.get("usage")
    return Reply(
        "", "stop", count(usage.get("prompt_tokens")) if isinstance(usage, dict) else None, 0, vectors / lengths
    )


def count(value: object) -> int | None:
    found = _COUNT.fullmatch(str(value))
    return int(found[1]) if found else None
