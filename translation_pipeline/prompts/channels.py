"""Replies in the Harmony format, where reasoning and the answer stand in channels of their own."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from translation_pipeline.prompts.exchange import Reply, Request

REASONING_TOKENS = {"low": 512, "medium": 2048, "high": 6144}  # room for it, at each effort
FIELDS: dict[str, Any] = {
    # llm-jp's template prints a date. Today's would make the same segment a different prompt each day.
    "chat_template_kwargs": {"conversation_start_date": "2026-01-01"},
    "skip_special_tokens": False,
}
CHANNEL = "<|channel|>"
_OPENING = re.compile(r"\s*(?:<\|start\|>\s*assistant\s*)?<\|channel\|>")
_FINAL = re.compile(r"<\|channel\|>\s*final\s*(?:<\|constrain\|>[^<]*)?<\|message\|>")
_MARKER = re.compile(r"<\|(?:start|end|channel|message|return|call|constrain)\|>")
# What is left of the markers when a server drops special tokens.
_BARE_OPENING = re.compile(r"\s*(?:final|analysis|commentary)")
_BARE_ANALYSIS = re.compile(r"\s*analysis(?![a-z])")
_BARE_FINAL = re.compile(r"assistant\s*final")


class ChannelFinder:
    """Finds out whether a model answers in channels. Servers drop the markers unless they are asked to keep them."""

    def __init__(self, ask: Callable[[Request, bool], Awaitable[Reply]]) -> None:
        self._ask = ask
        self._has_channels = False

    async def ask(self, request: Request, urgent: bool) -> Reply:
        if isinstance(request.prompt, str) or "skip_special_tokens" in request.fields:
            return await self._ask(request, urgent)
        bare = None if self._has_channels else await self._ask(request, urgent)
        if bare and not _BARE_OPENING.match(bare.text):
            return bare
        # A translation may begin with "final" too, so only the markers tell.
        fields, room = request.fields | {"skip_special_tokens": False}, request.max_tokens + REASONING_TOKENS["low"]
        reply = await self._ask(replace(request, fields=fields, max_tokens=room), urgent or bool(bare))
        self._has_channels |= is_marked(reply.text)
        return reply


def is_marked(reply: str) -> bool:
    return bool(_OPENING.match(reply))


def final(reply: str) -> str:
    """The final channel. Empty if there is none, so that reasoning is never taken for the answer."""
    *before, answer = _FINAL.split(reply)
    if not before and CHANNEL in answer:
        return ""
    if not before and _BARE_ANALYSIS.match(answer):
        *before, answer = _BARE_FINAL.split(answer)
        return answer.strip() if before else ""
    answer, *after = _MARKER.split(answer)
    return answer.strip() if before or not "".join(after).strip() else ""
