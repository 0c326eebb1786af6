"""Talks to a server of the OpenAI protocol."""

import json
import math
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any

import openai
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
from translation_pipeline.serving.clients.responses import MALFORMED, ErrorResponse, count, reply_of, vectors_reply
from translation_pipeline.serving.clients.transport import RepeatingOpenAI, Transport
from translation_pipeline.serving.sockets import is_loopback
from translation_pipeline.settings import ServerSettings
from translation_pipeline.units import some

_PROBE_SECONDS = 5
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
        # A proxy from the environment must never see traffic to loopback, or to a node that we started a server on.
        local = not server.url or is_loopback(url)
        self._openai = RepeatingOpenAI(
            base_url=url,
            api_key=key or "none",
            max_retries=0,
            timeout=server.request_timeout,
            http_client=Transport(use_proxy=not local),
        )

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
        path, body = self.route(request)
        if self.other_server:
            body = self.other_server.fitted(body)
        try:
            response = await self._openai.post_bytes(self._url + path, to_json(body))
        except openai.APIStatusError as refusal:
            response = refusal.response
        except openai.APIConnectionError as failure:
            raise TransientError(f"the connection failed ({failure.__cause__ or failure})") from None
        else:
            with suppress(*MALFORMED):
                answer = json.loads(response.content)
                if request.to_embed:
                    return vectors_reply(answer, len(request.to_embed))
                return _reply(answer, is_chat="messages" in body)
        said = ErrorResponse.read(response.status_code, response.text)
        if self.other_server and not _TOO_LONG_WORDS.search(said.message) and self.other_server.adapt(body, said):
            return await self.send(request)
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
            return await self._openai.get(path, cast_to=str, options={"timeout": _PROBE_SECONDS})
        except openai.APIStatusError as error:
            if error.status_code in (401, 403) and path.startswith("/v1"):
                raise key_refusal(self._url, str(ErrorResponse.read(error.status_code, error.response.text))) from None
            return if_missing if error.status_code < 500 else None
        except openai.APIError:
            return None

    async def metrics(self, pattern: re.Pattern[str]) -> defaultdict[str, float]:
        """The pattern finds a name and a value. Each name's values are summed over its labels."""
        sums: defaultdict[str, float] = defaultdict(float)
        for name, value in pattern.findall(await self.get("/metrics") or ""):
            with suppress(ValueError):
                sums[name] += float(value) if math.isfinite(float(value)) else 0
        return sums

    async def close(self) -> None:
        await self._openai.close()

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
    counts = (usage.get("prompt_tokens"), usage.get("completion_tokens")) if isinstance(usage, dict) else ()
    reply = reply_of("" if text is None else text, choice.get("finish_reason"), *counts)
    thoughts = is_chat and (choice["message"].get("reasoning") or choice["message"].get("reasoning_content"))
    return replace(reply, has_thoughts=True) if thoughts and str(thoughts).strip() else reply
