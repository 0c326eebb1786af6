"""A request and its reply, whatever the engine."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from translation_pipeline.quality import repeats_itself
from translation_pipeline.text import Segment

Message = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Request:
    prompt: str | list[Message]  # text to continue, or a chat
    max_tokens: int
    fields: dict[str, Any] = field(default_factory=dict)  # sampling and the family's own, under vLLM's names
    to_embed: tuple[str, ...] = ()  # texts whose vectors are wanted, in place of a prompt
    awaited_by: int = 0  # characters of the texts that are sent only after its reply
    segment: Segment | None = field(default=None, compare=False)  # that the reply should translate

    @property
    def may_loop(self) -> bool:
        """The source repeats itself, so a right reply does too."""
        return bool(self.segment and repeats_itself(self.segment.text))

    def prompt_bytes(self) -> int:
        if isinstance(self.prompt, str):
            return sum(len(text.encode()) for text in (self.prompt, *self.to_embed))
        return sum(len(str(message["content"]).encode()) for message in self.prompt)

    def max_tokens_within(self, context_tokens: int | None) -> int:
        """Older servers refuse a budget that overflows the context. Few tokenizers need a token for under 3 bytes."""
        if context_tokens is None:
            return self.max_tokens
        room = max(context_tokens - self.prompt_bytes() // 3 - 32, context_tokens // 8)
        return min(self.max_tokens, room)


@dataclass(frozen=True, slots=True)
class Reply:
    text: str
    finish_reason: str | None = "stop"  # None where the engine does not tell
    prompt_tokens: int | None = None
    generation_tokens: int | None = None
    vectors: NDArray[np.float32] | None = None  # a row of length 1 for each text to embed
    thought_chars: int = 0  # of what the server gave apart from the text

    @property
    def finished(self) -> bool:
        return self.finish_reason in ("stop", "eos", None)
