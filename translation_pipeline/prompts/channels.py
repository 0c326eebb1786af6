"""Replies in the Harmony format, where reasoning and the answer stand in channels of their own."""

import asyncio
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
_BARE_OPENING = re.compile(r"\s*(?:assistant\s*)?(final|analysis|commentary)")
_BARE_ANALYSIS = re.compile(r"\s*analysis(?![a-z])")
_BARE_FINAL = re.compile(r"assistant\s*final")


class ChannelFinder:
    """Finds out whether a model answers in channels. Servers drop the markers unless they are asked to keep them.

    Some drop them even then, and leave the channels' names in every reply.
    """

    def __init__(self, ask: Callable[[Request, bool], Awaitable[Reply]], probe: Request | None = None) -> None:
        """No right reply to `probe` begins with a channel's name. Without one, the requests are such probes."""
        self._ask = ask
        self._probe = probe
        self._has_channels = False
        self._leaves_names: bool | None = None
        self._probing = asyncio.Lock()

    async def ask(self, request: Request, urgent: bool) -> Reply:
        reply = await self._ask(self._keeping_markers(request) if self._has_channels else request, urgent)
        if not _BARE_OPENING.match(reply.text):
            return reply
        # A translation may begin with "final" too, so only the markers tell, or a text that has no such word.
        if not self._leaves_names and (keeping := self._keeping_markers(request)) is not request:
            reply = await self._ask(keeping, True)
            self._has_channels |= is_marked(reply.text)
        if not (_BARE_OPENING.match(reply.text) and await self._has_a_name(self._probe or request)):
            return reply
        self._has_channels = True
        return replace(reply, text=_without_names(reply.text))

    async def _has_a_name(self, probe: Request) -> bool:
        async with self._probing:
            if self._leaves_names is None:
                reply = await self._ask(self._keeping_markers(probe), True)
                self._leaves_names = bool(_BARE_OPENING.match(reply.text))
        return self._leaves_names

    @staticmethod
    def _keeping_markers(request: Request) -> Request:
        if isinstance(request.prompt, str) or "skip_special_tokens" in request.fields:
            return request
        fields, room = request.fields | {"skip_special_tokens": False}, request.max_tokens + REASONING_TOKENS["low"]
        return replace(request, fields=fields, max_tokens=room)


def _without_names(reply: str) -> str:
    """The final channel, or nothing."""
    opening = _BARE_OPENING.match(reply)
    if opening and opening[1] == "final":
        return reply[opening.end() :]
    *before, answer = _BARE_FINAL.split(reply)
    return answer if before else ""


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
