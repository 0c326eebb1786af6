"""The server's routes and command line. Its key comes from `$SERVER_API_KEY`."""

import argparse
import asyncio
import os
import secrets
from typing import Any

import ctranslate2
from aiohttp import web
from aiohttp.typedefs import Handler
from tokenizers import Tokenizer

from translation_pipeline.serving.t5_server.batcher import Batcher
from translation_pipeline.serving.t5_server.conversion import converted

_END = "</s>"
_TRAINED_LENGTH = 512


class Routes:
    def __init__(self, flags: argparse.Namespace) -> None:
        folder = converted(flags.model)
        self._name = flags.served_model_name
        self._limit = min(flags.max_model_len, _TRAINED_LENGTH)
        self._key = os.environ.get("SERVER_API_KEY")
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # `</s>` in a text stays text
        self.batcher = Batcher(ctranslate2.Translator(str(folder), intra_threads=flags.threads), flags.batch_size)

    @web.middleware
    async def guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        given = request.headers.get("Authorization", "").encode(errors="replace")
        if (
            self._key
            and request.path != "/health"
            and not secrets.compare_digest(given, f"Bearer {self._key}".encode())
        ):
            return _error(401, "wrong key")
        return await handler(request)

    async def health(self, _: web.Request) -> web.Response:
        return web.Response()

    async def models(self, _: web.Request) -> web.Response:
        return web.json_response({"object": "list", "data": [{"id": self._name, "object": "model"}]})

    async def completions(self, request: web.Request) -> web.Response:
        body = await request.json()
        if body.get("model") != self._name:
            return _error(404, "unknown model")
        tokens = [str(self._tokenizer.id_to_token(index)) for index in self._tokenizer.encode(body["prompt"]).ids]
        if len(tokens) > self._limit:
            return _error(400, f"the prompt has {len(tokens)} tokens, and the limit is {self._limit}", "input_tokens")
        reply = await self.batcher.translate(tokens, min(body.get("max_tokens") or 16, self._limit), _options(body))
        ids = [self._tokenizer.token_to_id(token) for token in reply if token != _END]
        text = self._tokenizer.decode([index for index in ids if index is not None], skip_special_tokens=False)
        text = text.replace("<unk>", "\N{REPLACEMENT CHARACTER}")  # T5 has no Ä, for one; the checks must see the gap
        choice = {"index": 0, "text": text, "finish_reason": "stop" if reply[-1:] == [_END] else "length"}
        usage = {"prompt_tokens": len(tokens), "completion_tokens": len(reply)}
        return web.json_response({"object": "text_completion", "choices": [choice], "usage": usage})


def _options(body: dict[str, Any]) -> dict[str, Any]:
    options = {"beam_size": 1, "repetition_penalty": body.get("repetition_penalty", 1)}
    if temperature := body.get("temperature"):
        top_k, top_p = max(body.get("top_k", 0), 0), body.get("top_p", 1)
        options |= {"sampling_temperature": temperature, "sampling_topk": top_k, "sampling_topp": top_p}
    return options


def _error(status: int, message: str, param: str | None = None) -> web.Response:
    return web.json_response({"error": {"message": message, "param": param}}, status=status)


async def serve(flags: argparse.Namespace) -> None:
    routes = Routes(flags)
    app = web.Application(middlewares=[routes.guard])
    app.router.add_get("/health", routes.health)
    app.router.add_get("/v1/models", routes.models)
    app.router.add_post("/v1/completions", routes.completions)
    runner = web.AppRunner(app, access_log=None)
    await runner.setup()
    await web.TCPSite(runner, flags.host, flags.port, backlog=1024).start()
    print(f"Serving {flags.model} on {flags.host}:{flags.port}", flush=True)
    await routes.batcher.run()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description="Serve a T5 model on the CPU.")
    parser.add_argument("model", help="a hub name, a checkpoint's folder or a CTranslate2 model's folder")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8000)
    parser.add_argument("--served-model-name", default="translator")
    parser.add_argument("--max-model-len", type=int, default=_TRAINED_LENGTH)
    parser.add_argument("--batch-size", type=int, default=64)
    parser.add_argument("--threads", type=int, default=0, help="0 lets CTranslate2 choose")
    asyncio.run(serve(parser.parse_args()))
