"""The HTTP connections to one server."""

from functools import cached_property

import aiohttp

from translation_pipeline.errors import TransientError
from translation_pipeline.serving.sockets import is_loopback
from translation_pipeline.settings import ServerSettings

_PAGE = aiohttp.ClientTimeout(total=5)
_CONNECT_SECONDS = 30
_KEEP_ALIVE_SECONDS = 4  # uvicorn closes an idle connection after 5


class Transport:
    def __init__(self, url: str, key: str | None, server: ServerSettings) -> None:
        self._url = url
        self._key = key
        self._timeout = aiohttp.ClientTimeout(total=server.request_timeout, sock_connect=_CONNECT_SECONDS)
        # A proxy from the environment must never see traffic to loopback, or to a node that we started a server on.
        self._uses_proxy = bool(server.url) and not is_loopback(url)

    async def call(self, path: str, body: bytes | None = None) -> tuple[int, bytes]:
        """A POST of JSON, or with no body a short GET. Gives the status and the answer, or raises TransientError."""
        method, timeout = ("GET", _PAGE) if body is None else ("POST", self._timeout)
        try:
            async with self._session.request(
                method, self._url + path, data=body, timeout=timeout, allow_redirects=False
            ) as response:
                return response.status, await response.read()
        except (aiohttp.ClientError, TimeoutError) as error:
            raise TransientError(f"the connection failed ({type(error).__name__})") from None

    async def close(self) -> None:
        await self._session.close()

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        key = {"Authorization": f"Bearer {self._key}"} if self._key else {}
        return aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_KEEP_ALIVE_SECONDS),
            headers={"Content-Type": "application/json"} | key,
            cookie_jar=aiohttp.DummyCookieJar(),
            trust_env=self._uses_proxy,
        )
