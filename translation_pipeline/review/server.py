"""Serves the review page on loopback, to whoever has the token."""

import asyncio
import secrets
import socket
from collections.abc import Callable

import jinja2
from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic import ValidationError

from translation_pipeline.corpus.folder import cause
from translation_pipeline.corpus.formats.shard import MAX_ROW_BYTES
from translation_pipeline.errors import PipelineError, SettingsError
from translation_pipeline.review.decisions import Change, Decision, Refusal
from translation_pipeline.review.desk import Conflict, Desk
from translation_pipeline.review.lists import Query

_HEADERS = {"Cache-Control": "no-store", "Referrer-Policy": "same-origin", "X-Content-Type-Options": "nosniff"}
_LOOPBACK_NAMES = ("127.0.0.1", "localhost")


def application(desk: Desk, token: str) -> web.Application:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        # Another site can reach loopback through the user's browser, also under a host name of its own.
        # Any port passes, since an SSH tunnel may change it.
        is_ours = request.headers.get("Origin", f"http://{request.host}") == f"http://{request.host}"
        if request.host.partition(":")[0] not in _LOOPBACK_NAMES or not is_ours:
            return web.Response(status=403, text="Only this page may ask, on this machine.")
        given = request.headers.get("X-Token") or request.query.get("token", "")
        if not secrets.compare_digest(given.encode(errors="replace"), token.encode()):
            return web.Response(status=403, text="Open the address that `translation-pipeline review` printed.")
        try:
            response = await handler(request)
        except ValidationError as error:
            response = web.Response(status=400, text=error.errors()[0]["msg"].removeprefix("Value error, "))
        except Conflict as conflict:
            response = web.json_response({"row": conflict.row.model_dump()}, status=409)
        except Refusal as refusal:
            response = web.Response(status=400, text=str(refusal))
        except PipelineError as error:
            response = web.Response(status=500, text=str(error))
        response.headers.update(_HEADERS)
        return response

    async def page(_: web.Request) -> web.Response:
        nonce = secrets.token_urlsafe()
        pages = jinja2.Environment(loader=jinja2.PackageLoader(__package__, "."), autoescape=True)
        policy = (
            f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'nonce-{nonce}'; connect-src 'self'; "
            "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
        )
        html = pages.get_template("page.html.jinja").render(nonce=nonce)
        return web.Response(text=html, content_type="text/html", headers={"Content-Security-Policy": policy})

    async def overview(_: web.Request) -> web.Response:
        return web.json_response(desk.overview())

    async def rows(request: web.Request) -> web.Response:
        return web.json_response(desk.page(Query.model_validate(dict(request.query))))

    async def decide(request: web.Request) -> web.Response:
        return web.json_response(desk.decide(Decision.model_validate_json(await request.read())))

    async def change(request: web.Request) -> web.Response:
        return web.json_response(desk.apply(Change.model_validate_json(await request.read())))

    app = web.Application(middlewares=[guard], client_max_size=MAX_ROW_BYTES)
    app.add_routes([web.get("/", page), web.get("/overview", overview), web.get("/rows", rows)])
    app.add_routes([web.post("/decisions", decide), web.post("/changes", change)])
    return app


def serve(desk: Desk, port: int, announce: Callable[[str], None]) -> None:
    """Until it is interrupted. `announce` is given the address."""
    token = secrets.token_urlsafe(24)
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise SettingsError(f"--port: cannot listen on {port}: {cause(error)}.") from None
    announce(f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}")
    web.run_app(application(desk, token), sock=listener, print=None, access_log=None, loop=asyncio.new_event_loop())
