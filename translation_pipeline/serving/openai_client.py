"""Talks to a server of the OpenAI protocol."""

import json
import re
from collections import defaultdict
from typing import Any

import httpx2
import openai
from pydantic_core import to_json

from translation_pipeline.errors import OverloadedError, RefusedError, ServerError, TooLongError, TransientError
from translation_pipeline.prompts import Reply, Request
from translation_pipeline.serving.chat_template import ChatTemplate
from translation_pipeline.serving.client import Client
from translation_pipeline.serving.sockets import is_loopback
from translation_pipeline.serving.transport import Transport
from translation_pipeline.settings import ServerSettings

_PROBE_SECONDS = 5.0
_PER_REQUEST_HEADERS = ("x-stainless-retry-count", "x-stainless-read-timeout")
_TOO_LONG_PARAMS = ("input_tokens", "input_text", "max_tokens", "max_completion_tokens")
# Older servers and other engines name no parameter.
_TOO_LONG_WORDS = re.compile(r"context[ _](length|window)|maximum model length|max_(model|seq)_len|too (long|large)")


class OpenAIClient(Client):
    def __init__(
        self, url: str, key: str | None, model: str, server: ServerSettings, template: ChatTemplate | None = None
    ) -> None:
        self.model = model
        self.template = template
        self._url, self._key = url, key
        self._context_tokens = server.max_model_len
        self._served: list[str] = []
        # A proxy from the environment must never see traffic to loopback, or to a node that we started a server on.
        local = not server.url or is_loopback(url)
        self._openai = openai.AsyncOpenAI(
            base_url=url,
            api_key=key or "none",
            max_retries=0,
            timeout=server.request_timeout,
            http_client=Transport(use_proxy=not local),
        )
        # Headers about the client's platform, which no server here reads, take a tenth of a request's time.
        unread = [name for name in self._openai.default_headers if name.lower().startswith("x-stainless")]
        omitted: dict[str, Any] = dict.fromkeys([*unread, *_PER_REQUEST_HEADERS], openai.omit)
        self._openai = self._openai.with_options(default_headers=omitted)

    async def is_ready(self) -> bool:
        listing = await self.get("/v1/models") if await self.is_healthy() else None
        try:
            models = json.loads(listing or "")["data"]
            self._served = [model["id"] for model in models]
        except (ValueError, LookupError, TypeError):
            return False
        limits = [model["max_model_len"] for model in models if model.get("max_model_len")]
        self._context_tokens = min(limits, default=self._context_tokens)
        return True

    async def is_healthy(self) -> bool:
        return await self.get("/health", if_missing="") is not None

    async def send(self, request: Request) -> Reply:
        path, body = self.route(request)
        try:
            # A whole address, bytes in and the bare response out: the client's cheapest path.
            response = await self._openai.post(self._url + path, content=to_json(body), cast_to=httpx2.Response)
            answer = json.loads(response.content)
            choice, usage = answer["choices"][0], answer.get("usage") or {}
            text = choice["text"] if path == "/v1/completions" else choice["message"].get("content")
            tokens = usage.get("prompt_tokens"), usage.get("completion_tokens")
            return Reply("" + (text or ""), choice.get("finish_reason"), *tokens)
        except openai.APIStatusError as error:
            raise self._meaning_of(error) from None
        except openai.APIConnectionError as error:
            raise TransientError(f"the connection failed ({error.__cause__ or error})") from None
        except (ValueError, LookupError, TypeError, AttributeError):
            raise TransientError("the server's answer is not a completion") from None

    def route(self, request: Request) -> tuple[str, dict[str, Any]]:
        if self.template:
            request = self.template.rendered(request)
        body = {**request.fields, "model": self.model, "max_tokens": request.max_tokens_within(self._context_tokens)}
        if isinstance(request.prompt, str):
            return "/v1/completions", body | {"prompt": request.prompt}
        return "/v1/chat/completions", body | {"messages": request.prompt}

    async def get(self, path: str, if_missing: str | None = None) -> str | None:
        """A page's text, or None if the server does not give it now."""
        try:
            return await self._openai.get(path, cast_to=str, options={"timeout": _PROBE_SECONDS})
        except (openai.AuthenticationError, openai.PermissionDeniedError) as error:
            if path.startswith("/v1"):
                raise self._meaning_of(error) from None
            return if_missing
        except openai.NotFoundError:
            return if_missing
        except openai.APIError:
            return None

    async def metrics(self, pattern: re.Pattern[str]) -> defaultdict[str, float]:
        """The pattern finds a name and a value. Each name's values are summed over its labels."""
        sums: defaultdict[str, float] = defaultdict(float)
        for name, value in pattern.findall(await self.get("/metrics") or ""):
            sums[name] += float(value)
        return sums

    async def close(self) -> None:
        await self._openai.close()

    def _meaning_of(self, error: openai.APIStatusError) -> Exception:
        status = error.status_code
        detail = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error.body)
        said = f"HTTP {status}: {(detail.replace(self._key, '[hidden]') if self._key else detail)[:300]}"
        if status in (401, 403):
            return ServerError(f"{self._url} refuses the API key (HTTP {status}). See server.api_key_env.")
        if status in (404, 405):
            return ServerError(
                f"{self._url} does not serve the model {self.model!r} on this route ({said}). "
                f"It lists {', '.join(self._served) or 'no model'}; see server.served_model_name."
            )
        if status == 429:
            return OverloadedError(said)
        if status >= 500 or status in (408, 409):
            return TransientError(said)
        too_long = status == 413 or error.param in _TOO_LONG_PARAMS or _TOO_LONG_WORDS.search(detail)
        return TooLongError(said) if too_long else RefusedError(said)
