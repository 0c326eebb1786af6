"""The server's command line and the routes that every model has. Its key comes from `$SERVER_API_KEY`."""

import argparse
import asyncio
import os
import secrets

from aiohttp import web
from aiohttp.typedefs import Handler

from translation_pipeline.serving.ctranslate2_server.completions import Completions
from translation_pipeline.serving.ctranslate2_server.embeddings import Embeddings
from translation_pipeline.serving.ctranslate2_server.route import Route, error


def application(route: Route, name: str, key: str | None) -> web.Application:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        given = request.headers.get("Authorization", "").encode(errors="replace")
        if key and request.path != "/health" and not secrets.compare_digest(given, f"Bearer {key}".encode()):
            return error(401, "wrong key")
        return await handler(request)

    async def health(_: web.Request) -> web.Response:
        return web.Response()

    async def models(_: web.Request) -> web.Response:
        return web.json_response({"object": "list", "data": [{"id": name, "object": "model"}]})

    async def answer(request: web.Request) -> web.Response:
        body = await request.json()
        return await route.answer(body) if body.get("model") == name else error(404, "unknown model")

    app = web.Application(middlewares=[guard])
    app.add_routes([web.get("/health", health), web.get("/v1/models", models), web.post(route.path, answer)])
    return app


async def serve(flags: argparse.Namespace) -> None:
    route = Embeddings(flags) if flags.embed else Completions(flags)
    app = application(route, flags.served_model_name, os.environ.get("SERVER_API_KEY"))
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, flags.host, flags.port, backlog=1024).start()
    print(f"Serving {flags.model} on {flags.host}:{flags.port}", flush=True)
    await route.batcher.run()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Serve a T5 model or an embedding model on the CPU.")
    parser.add_argument("model", help="a hub name, a checkpoint's folder or a CTranslate2 model's folder")
    parser.add_argument("--revision", help="the commit of a model on the hub")
    parser.add_argument("--embed", action="store_true", help="it is a sentence-transformers model")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--served-model-name", default="translator")
    parser.add_argument("--max-model-len", type=int, default=512)
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--threads", type=int, default=0, help="0 lets CTranslate2 choose")
    asyncio.run(serve(parser.parse_args()))
