"""The openai package's client, without the work that is the same for every request."""

import copy
from typing import TYPE_CHECKING, Any

import aiohttp
import httpx2
import openai

if TYPE_CHECKING:
    from openai._models import FinalRequestOptions

_CONNECT_SECONDS = 30
_KEEP_ALIVE_SECONDS = 4  # uvicorn closes an idle connection after 5


class RepeatingOpenAI(openai.AsyncOpenAI):
    """Builds the options, address and headers of each route once. That took longer than sending."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._routes: dict[str, tuple[FinalRequestOptions, httpx2.Request]] = {}

    async def post_bytes(self, url: str, content: bytes) -> httpx2.Response:
        if route := self._routes.get(url):
            return await self.request(httpx2.Response, route[0].model_copy(update={"content": content}))
        return await self.post(url, content=content, cast_to=httpx2.Response)

    def _build_request(self, options: "FinalRequestOptions", **more: Any) -> httpx2.Request:
        if not options.content:
            return super()._build_request(options, **more)
        if options.url not in self._routes:
            self._routes[options.url] = options, super()._build_request(options, **more)
        request = copy.copy(first := self._routes[options.url][1])
        request.extensions = {"aiohttp": first.extensions["aiohttp"] | {"data": options.content}}
        return request


class Transport(httpx2.AsyncClient):
    """Hands requests straight to aiohttp. httpx's cookies, redirects and header merging cost more than the sending."""

    def __init__(self, use_proxy: bool) -> None:
        super().__init__(transport=httpx2.AsyncBaseTransport(), trust_env=False)
        self._use_proxy = use_proxy
        self._session: aiohttp.ClientSession | None = None

    def build_request(self, method: str, url: httpx2.URL | str, **parts: Any) -> httpx2.Request:
        """Its extensions are aiohttp's arguments."""
        # No server here reads the headers about the client's platform.
        headers = {name: value for name, value in httpx2.Headers(parts["headers"]).items() if "stainless" not in name}
        timeout = aiohttp.ClientTimeout(parts["timeout"], sock_connect=_CONNECT_SECONDS)
        sending = {"url": str(url), "headers": headers, "data": parts.get("content"), "timeout": timeout}
        return httpx2.Request(method, url, extensions={"aiohttp": sending})

    async def send(self, request: httpx2.Request, **_: Any) -> httpx2.Response:
        self._session = self._session or aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, keepalive_timeout=_KEEP_ALIVE_SECONDS),
            cookie_jar=aiohttp.DummyCookieJar(),
            trust_env=self._use_proxy,
        )
        try:
            async with self._session.request(
                request.method, **request.extensions["aiohttp"], allow_redirects=False
            ) as response:
                return httpx2.Response(response.status, content=await response.read(), request=request)
        except (aiohttp.ClientError, TimeoutError) as error:
            raise httpx2.TransportError(type(error).__name__, request=request) from None

    async def aclose(self) -> None:
        if self._session:
            await self._session.close()
