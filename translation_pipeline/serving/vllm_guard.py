"""Middleware that makes vLLM ask for its key on every route. Its own check leaves out /invocations and others.

This file is copied to the server, whose Python has none of our packages.
"""

import hashlib
import hmac
import os
from collections.abc import Awaitable, Callable
from typing import Any

DIGEST_VARIABLE = "TRANSLATION_GUARD_SHA256"
_OPEN_PAGES = ("/health", "/version", "/metrics")  # they do no work, and monitors read them
Call = Callable[..., Awaitable[Any]]


def digest(key: bytes) -> str:
    return hashlib.sha256(key).hexdigest()


class Guard:
    def __init__(self, app: Call) -> None:
        self._app = app
        self._digest = os.environ[DIGEST_VARIABLE]

    async def __call__(self, scope: dict[str, Any], receive: Call, send: Call) -> None:
        if scope["type"] == "lifespan" or self._allows(scope):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            headers = [(b"content-type", b"application/json")]
            await send({"type": "http.response.start", "status": 401, "headers": headers})
            await send({"type": "http.response.body", "body": b'{"error": "Unauthorized"}'})

    def _allows(self, scope: dict[str, Any]) -> bool:
        if scope.get("method") == "GET" and scope["path"] in _OPEN_PAGES:
            return True
        key = dict(scope["headers"]).get(b"authorization", b"").partition(b" ")[2]
        return hmac.compare_digest(digest(key), self._digest)
