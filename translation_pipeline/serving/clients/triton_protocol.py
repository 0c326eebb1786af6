"""What every client of Triton's HTTP protocol has."""

import json
import re
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from translation_pipeline.errors import (
    ForbiddenError,
    OverloadedError,
    RefusedError,
    ServerError,
    TooLongError,
    TransientError,
)
from translation_pipeline.prompts import Request
from translation_pipeline.serving.clients.chat_template import ChatTemplate
from translation_pipeline.serving.clients.client import Client, key_refusal, known_context
from translation_pipeline.serving.clients.responses import MALFORMED, ErrorResponse
from translation_pipeline.serving.clients.transport import Transport
from translation_pipeline.settings import ServerSettings

_TOO_LONG = re.compile(r"maximum (model|context) length|max_(model|seq|input)_len|max_num_tokens|too long", re.I)
_NO_MODEL = re.compile(r"unknown model|no available versions|is not ready|not at ready state", re.I)


class TritonProtocolClient(Client):
    def __init__(
        self, url: str, key: str | None, model: str, server: ServerSettings, template: ChatTemplate | None
    ) -> None:
        self.url, self.key = url, key
        self.model = model
        self._server = server
        self._template = template
        self._transport = Transport(url, key, server)

    @property
    def model_path(self) -> str:
        return f"/v2/models/{quote(self.model, safe='')}"

    async def is_ready(self) -> bool:
        return await self.answers(f"{self.model_path}/ready")

    async def close(self) -> None:
        await self._transport.close()

    def as_text(self, request: Request) -> tuple[str, dict[str, Any]]:
        """The prompt, with a chat rendered since Triton does not, and the sampling fields with the token budget."""
        if self._template:
            request = self._template.rendered(request, server_adds_start=True)
        max_tokens = request.max_tokens_within(known_context(self._server))
        return str(request.prompt), request.fields | {"max_tokens": max_tokens}

    async def call(self, path: str, body: object = None) -> Any:
        """A POST, or with no body a GET. Raises what `send` may."""
        status, content = await self._transport.call(path, None if body is None else json.dumps(body).encode())
        text = content.decode(errors="replace")
        with suppress(*MALFORMED):
            parsed = json.loads(text)
            if status == 200 and not (isinstance(parsed, dict) and parsed.get("error")):
                return parsed
        raise self._error_for(ErrorResponse.read(status, text))

    async def answers(self, path: str) -> bool:
        try:
            status, _ = await self._transport.call(path)
        except TransientError:
            return False
        if status in (401, 403):
            raise key_refusal(self.url, f"HTTP {status}.")
        return status == 200

    def _error_for(self, response: ErrorResponse) -> Exception:
        status, text, said = response.status, response.message, str(response)
        if status == 401:
            return key_refusal(self.url, said)
        if status == 403:
            return ForbiddenError(said)
        if _NO_MODEL.search(text):  # somebody has unloaded it, and a restart loads it again
            return TransientError(said)
        if status in (404, 405, 501):
            return ServerError(f"{self.url} does not serve {self.model!r} as server.engine says ({said}).")
        if status == 413 or _TOO_LONG.search(text):  # a backend's error has no status of its own
            return TooLongError(said)
        if status in (429, 503):
            return OverloadedError(said)
        return TransientError(said) if status >= 500 or status < 300 else RefusedError(said)
