"""Finds out whether a server has cut a prompt to its context, as Ollama does with no error."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import replace

from translation_pipeline.errors import RefusedError
from translation_pipeline.prompts import Reply, Request

_PADDING = " the" * 24
_SLACK = 8  # tokens by which two counts of about the same prompt may differ
_MOST_BYTES_A_TOKEN = 6


class PromptLimit:
    """A low count may also come from a cache or a good tokenizer. Only a cut prompt's count cannot grow."""

    def __init__(self, send: Callable[[Request], Awaitable[Reply]]) -> None:
        self._send = send
        self._whole_bytes = self._whole_tokens = 0  # the most that a prompt had which was read whole
        self._cut_tokens = 0  # the count of a cut one
        self._testing = asyncio.Lock()

    async def was_exceeded(self, request: Request, tokens: int | None) -> bool:
        """`tokens` is the server's count of the prompt."""
        size = request.prompt_bytes()
        # Ollama keeps the context, one token less, or half of it and two more. People choose round contexts.
        if not tokens or not (size > _MOST_BYTES_A_TOKEN * tokens or min((tokens + 1) % 64, (tokens + 1) % 50) <= 3):
            return False
        async with self._testing:
            if size <= self._whole_bytes and tokens <= self._whole_tokens and tokens != self._cut_tokens:
                return False
            own, padded = await self._count(request), await self._count(request, _PADDING)
            # Some servers give every prompt the same count.
            if abs(padded - own) < _SLACK and 0 < await self._count(_shortest(request)) < own - _SLACK:
                self._cut_tokens = own
                return True
            if padded >= own:
                self._whole_bytes = max(self._whole_bytes, size + len(_PADDING))
                self._whole_tokens = max(self._whole_tokens, padded)
            return False

    async def _count(self, request: Request, padding: str = "") -> int:
        """With a beginning that no cache has."""
        opening = f"{secrets.randbelow(9000) + 1000} "
        if isinstance(request.prompt, str):
            request = replace(request, prompt=opening + request.prompt + padding)
        else:
            messages = [dict(message) for message in request.prompt]
            messages[0]["content"] = opening + messages[0]["content"]
            messages[-1]["content"] += padding
            request = replace(request, prompt=messages)
        try:
            return (await self._send(replace(request, max_tokens=1))).prompt_tokens or 0
        except RefusedError:  # a server that refuses does not cut
            return 0


def _shortest(request: Request) -> Request:
    return replace(request, prompt="Hi" if isinstance(request.prompt, str) else [{"role": "user", "content": "Hi"}])
