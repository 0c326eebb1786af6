"""The openai client's way to the network."""

from typing import Any

import aiohttp
import httpx2

_CONNECT_SECONDS = 30
_KEEP_ALIVE_SECONDS = 4  # uvicorn closes an idle connection after 5


class Transport(httpx2.AsyncClient):
    """Hands requests straight to aiohttp. httpx's cookies, redirects and header merging cost more than the sending."""

    def __init__(self, use_proxy: bool) -> None:
        super().__init__(transport=httpx2.AsyncBaseTransport(), trust_env=False)
        self._use_proxy = use_proxy
        self._session: aiohttp.ClientSession | None = None

    def build_request(self, method: str, url: httpx2.URL | str, **parts: Any) -> httpx2.Request:
        content, headers, timeout = parts.get("content"), parts["headers"], parts["timeout"]
        return httpx2.Request(method, url, content=content, headers=headers, extensions={"seconds": timeout})

    async def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_KEEP_ALIVE_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            trust_env=self._use_proxy,
        )
        try:
            async with self._session.request(
                request.method,
                str(request.url),
                data=request.content or None,
                headers=request.headers.multi_items(),
                timeout=aiohttp.ClientTimeout(request.extensions["seconds"], sock_connect=_CONNECT_SECONDS),
                allow_redirects=False,
            ) as response:
                return httpx2.Response(response.status, content=await response.read(), request=request)
        except (aiohttp.ClientError, TimeoutError) as error:
            raise httpx2.TransportError(type(error).__name__, request=request) from None

    async def aclose(self) -> None:
        if self._session:
            await self._session.close()
