"""Turns a chat model's thinking off, which costs many tokens, or else makes room for it."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from translation_pipeline import quality
from translation_pipeline.errors import RefusedError
from translation_pipeline.prompts import Family, Reply, Request
from translation_pipeline.prompts.thoughts import Thoughts
from translation_pipeline.serving.hooks import Send
from translation_pipeline.settings import StageSettings
from translation_pipeline.text import Segment

BY_TEMPLATE, BY_EFFORT, ALWAYS = "off by enable_thinking", "off by reasoning_effort", "always"
SWITCHES: dict[str, Any] = {"chat_template_kwargs": {"enable_thinking": False}, "reasoning_effort": "none"}
_ROOM_TOKENS = 2048
_FEW_CHARS = 100  # an empty block or a word of thought costs less than asking again


def is_chosen(own: StageSettings) -> bool:
    """Whether the family or the user has settled it."""
    extra, words = own.sampling.extra, " ".join([*own.server.command, *own.server.args]).replace("_", "-")
    says_so = "reasoning_effort" in extra or "thinking" in str(extra.get("chat_template_kwargs"))
    return own.prompt != "chat" or says_so or "--default-chat-template-kwargs" in words


def without_switch(sampling: dict[str, Any]) -> dict[str, Any]:
    """The sampling of a recipe, but for what a run sets by itself."""
    extra = {key: value for key, value in sampling.get("extra", {}).items() if SWITCHES.get(key) != value}
    return {key: value for key, value in (sampling | {"extra": extra}).items() if value != {}}


def switched(request: Request, thinking: str, own: StageSettings) -> Request:
    if isinstance(request.prompt, str):
        return request
    if thinking == ALWAYS:
        return request if own.sampling.max_tokens else replace(request, max_tokens=request.max_tokens + _ROOM_TOKENS)
    if thinking == BY_EFFORT:  # Ollama and hosted models
        return replace(request, fields=request.fields | {"reasoning_effort": "none"})
    variables = (request.fields.get("chat_template_kwargs") or {}) | {"enable_thinking": False}
    return replace(request, fields=request.fields | {"chat_template_kwargs": variables})


def has_thoughts(family: Family, request: Request, reply: Reply) -> bool:
    """Apart from the answer, in a block before it, or in place of it until the room ran out."""
    source, text = request.segment.text if request.segment else "", reply.text.strip()
    answer = Thoughts(source, family.source_lang, family.target_lang).removed_from(text, reply.finished)
    if reply.thought_chars + len(text) - len(answer) > _FEW_CHARS:
        return True
    if reply.finished or not answer:
        return not reply.finished
    # A template may have opened the block, so that a reply which is cut off has no marker at all.
    candidate = quality.Hypothesis(Segment(source), answer, family.source_lang, family.target_lang)
    return bool(source) and any(finding.check == "reasoning" for finding in quality.review(candidate))


async def find_switch(family: Family, request: Request, tried: str | None, send: Send) -> tuple[str, Reply | None]:
    """Sends a request that was met with thoughts once more with each switch. Gives the reply that had none."""
    for switch in (one for one in (BY_TEMPLATE, BY_EFFORT) if one != tried):
        with suppress(RefusedError):
            reply = await send(switched(request, switch, family.stage))
            if reply.text.strip() and not has_thoughts(family, request, reply):
                return switch, reply
    return ALWAYS, None
