"""Talks to a server of the OpenAI protocol."""

import json
import math
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic_core import to_json

from translation_pipeline.errors import (
    ForbiddenError,
    OverloadedError,
    RefusedError,
    ServerError,
    TooLongError,
    TransientError,
)
from translation_pipeline.prompts import Reply, Request
from translation_pipeline.serving.clients.chat_template import ChatTemplate
from translation_pipeline.serving.clients.client import Client, key_refusal, known_context
from translation_pipeline.serving.clients.other_server import OtherServer
from translation_pipeline.serving.clients.prompt_limit import PromptLimit
from translation_pipeline.serving.clients.responses import MALFORMED, ErrorResponse, count, reply_of, vectors_reply
from translation_pipeline.serving.clients.transport import Transport
from translation_pipeline.settings import ServerSettings
from translation_pipeline.units import some

_TEXT_PARTS = ("text", "output_text")
_TOO_LONG_PARAMS = ("input_tokens", "input_text", "max_tokens", "max_completion_tokens")
# Older servers and other engines name no parameter.
_TOO_LONG_WORDS = re.compile(
    r"context[ _](length|window|size)|maximum model length|max_(model|seq)_len|too (long|large)", re.I
)


class OpenAIClient(Client):
    def __init__(
        self, url: str, key: str | None, model: str, server: ServerSettings, template: ChatTemplate | None = None
    ) -> None:
        self.model = model
        self.template = template
        self.other_server: OtherServer | None = None  # set if it does not take vLLM's fields
        self._url = url
        self._context_tokens = known_context(server)
        self._served: dict[str, dict[str, Any]] = {}
        self._transport = Transport(url, key, server)
        self._prompt_limit = PromptLimit(self._send)

    async def is_ready(self) -> bool:
        is_healthy = await self.get("/health", if_missing="") is not None
        listing = await self.get("/v1/models") if is_healthy else None
        try:
            self._served = {str(model["id"]): model for model in json.loads(listing or "")["data"]}
        except MALFORMED:
            return False
        limits = {name: limit for name, model in self._served.items() if (limit := count(model.get("max_model_len")))}
        # An adapter has no length of its own.
        self._context_tokens = limits.get(self.model) or min(limits.values(), default=self._context_tokens)
        return True

    async def send(self, request: Request) -> Reply:
        reply = await self._send(request)
        may_be_cut = self.other_server and self.other_server.cuts_prompts and not request.to_embed
        if may_be_cut and await self._prompt_limit.was_exceeded(request, reply.prompt_tokens):
            raise TooLongError(f"Ollama cut the prompt to {reply.prompt_tokens} tokens. Raise OLLAMA_CONTEXT_LENGTH.")
        return reply

    async def _send(self, request: Request) -> Reply:
        path, body = self.route(request)
        if self.other_server:
            body = self.other_server.fitted(body)
        status, content = await self._transport.call(path, to_json(body))
        if status < 300:
            with suppress(*MALFORMED):
                answer = json.loads(content)
                if request.to_embed:
                    return vectors_reply(answer, len(request.to_embed))
                return _reply(answer, is_chat="messages" in body)
        said = ErrorResponse.read(status, content.decode(errors="replace"))
        if self.other_server and not _TOO_LONG_WORDS.search(said.message) and self.other_server.adapt(body, said):
            return await self._send(request)
        raise self._error_for(said)

    def route(self, request: Request) -> tuple[str, dict[str, Any]]:
        if request.to_embed:  # base64 is a quarter of the bytes, and far quicker to read
            wanted = {"model": self.model, "input": request.to_embed, "encoding_format": "base64"}
            return "/v1/embeddings", request.fields | wanted
        if self.template and not isinstance(request.prompt, str):
            request = self.template.rendered(request, server_adds_start=self.other_server is not None)
            if not self.other_server:
                request = replace(request, fields=request.fields | {"add_special_tokens": False})
        body = {**request.fields, "model": self.model, "max_tokens": request.max_tokens_within(self._context_tokens)}
        if isinstance(request.prompt, str):
            return "/v1/completions", body | {"prompt": request.prompt}
        return "/v1/chat/completions", body | {"messages": request.prompt}

    async def get(self, path: str, if_missing: str | None = None) -> str | None:
        """A page's text, or None if the server does not give it now."""
        try:
            status, content = await self._transport.call(path)
        except TransientError:
            return None
        text = content.decode(errors="replace")
        if status in (401, 403) and path.startswith("/v1"):
            raise key_refusal(self._url, str(ErrorResponse.read(status, text)))
        return text if status < 300 else if_missing if status < 500 else None

    async def metrics(self, pattern: re.Pattern[str]) -> defaultdict[str, float]:
        """The pattern finds a name and a value. Each name's values are summed over its labels."""
        sums: defaultdict[str, float] = defaultdict(float)
        for name, value in pattern.findall(await self.get("/metrics") or ""):
            with suppress(ValueError):
                sums[name] += float(value) if math.isfinite(float(value)) else 0
        return sums

    async def close(self) -> None:
        await self._transport.close()

    def _error_for(self, response: ErrorResponse) -> Exception:
        status, said = response.status, str(response)
        if status == 401:
            return key_refusal(self._url, said)
        if status == 403:
            return ForbiddenError(said)
        if status in (404, 405):
            return ServerError(
                f"{self._url} does not serve the model {self.model!r} on this route. See server.served_model_name. "
                f"It lists {some(list(self._served)) or 'no model'}, and says {said}"
            )
        if status == 429:
            return OverloadedError(said)
        if status >= 500 or status in (408, 409):
            return TransientError(said)
        if status == 413 or response.param in _TOO_LONG_PARAMS or _TOO_LONG_WORDS.search(response.message):
            return TooLongError(said)
        return TransientError(said) if status < 300 else RefusedError(said)


def _reply(answer: Any, is_chat: bool) -> Reply:
    if answer.get("error"):
        raise ValueError
    choice, usage = answer["choices"][0], answer.get("usage")
    text = choice["message"].get("content") if is_chat else choice["text"]
    thoughts = is_chat and (choice["message"].get("reasoning") or choice["message"].get("reasoning_content"))
    if isinstance(text, list):  # parts, of which some are thoughts
        said = [part for part in text if part.get("type", "text") in _TEXT_PARTS and not part.get("thought")]
        thoughts, text = thoughts or [one for one in text if one not in said], "".join(one["text"] for one in said)
    counts = (usage.get("prompt_tokens"), usage.get("completion_tokens")) if isinstance(usage, dict) else ()
    reply = reply_of("" if text is None else text, choice.get("finish_reason"), *counts)
    return replace(reply, thought_chars=len(str(thoughts))) if thoughts else reply
