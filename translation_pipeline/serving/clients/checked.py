"""What holds for every engine's client: nothing that a server says reaches a run unchecked."""

import re
from collections.abc import Awaitable
from dataclasses import replace
from typing import TypeVar

from translation_pipeline.errors import ForbiddenError, RefusedError, RequestError, ServerError, TransientError
from translation_pipeline.prompts import Reply, Request
from translation_pipeline.serving.clients.client import Client, Load, key_refusal
from translation_pipeline.serving.launch_spec import LaunchSpec
from translation_pipeline.serving.redaction import hide

T = TypeVar("T")
_NOTE_CHARS, _MESSAGE_CHARS = 320, 1000
_SHORTEST_TOKEN = 8
_SURROGATE, _REPLACEMENT = re.compile("[\ud800-\udfff]"), "\N{REPLACEMENT CHARACTER}"


class CheckedClient(Client):
    def __init__(self, client: Client, url: str, secrets: list[str], probe: Request) -> None:
        """`probe` is a harmless request, which tells a refused key from a refused text."""
        self._client = client
        self._url = url
        self._secrets = secrets
        # A password such as "changeme" may also be a word of a right translation.
        self._tokens = [one for one in secrets if len(one) >= _SHORTEST_TOKEN and not (one.isalpha() or one.isdigit())]
        self._probe = probe

    async def send(self, request: Request) -> Reply:
        try:
            reply = await self._checked(self._client.send(request))
        except ForbiddenError:
            await self._check_key()
            raise
        for token in self._tokens:
            if token in reply.text and token not in str(request.prompt):
                raise TransientError(self._printable(f"the reply quotes a secret: {reply.text}", _NOTE_CHARS))
        if _SURROGATE.search(reply.text):  # it cannot be stored, and the checks find the mark that replaces it
            return replace(reply, text=_SURROGATE.sub(_REPLACEMENT, reply.text))
        return reply

    async def is_ready(self) -> bool:
        return await self._checked(self._client.is_ready())

    async def is_up(self) -> bool:
        return await self._checked(self._client.is_up())

    async def loading(self, name: str) -> LaunchSpec | None:
        return await self._checked(self._client.loading(name))

    async def load(self) -> Load | None:
        return await self._checked(self._client.load())

    async def close(self) -> None:
        await self._client.close()

    async def _check_key(self) -> None:
        try:
            await self._checked(self._client.send(self._probe))
        except ForbiddenError as error:
            raise key_refusal(self._url, str(error)) from None
        except RefusedError:
            pass  # it got past whatever checks the key

    async def _checked(self, call: Awaitable[T]) -> T:
        try:
            return await call
        except RequestError as error:
            clean: Exception = type(error)(self._printable(str(error), _NOTE_CHARS))
        except ServerError as error:
            clean = type(error)(self._printable(str(error), _MESSAGE_CHARS))
        raise clean  # out here it has no context, which a traceback would show

    def _printable(self, message: str, limit: int) -> str:
        """One line that can be stored. It is cut last, as half a secret would not be found."""
        line = " ".join(hide(message, self._secrets).split())[:limit]
        return "".join(char if char.isprintable() else _REPLACEMENT for char in line)
