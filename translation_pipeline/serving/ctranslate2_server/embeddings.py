"""`/v1/embeddings` with a sentence-transformers model. Tokens past the limit are not read."""

import argparse
import asyncio
from base64 import b64encode
from collections.abc import Iterable
from typing import Any

from aiohttp import web

from translation_pipeline.serving.ctranslate2_server.batcher import Job
from translation_pipeline.serving.ctranslate2_server.encoder import Encoder
from translation_pipeline.serving.ctranslate2_server.route import Route


class Embeddings(Route):
    path = "/v1/embeddings"

    def __init__(self, flags: argparse.Namespace) -> None:
        super().__init__(flags)
        self._encoder = Encoder(flags.model, flags.revision, flags.max_model_len, flags.threads)

    async def answer(self, body: dict[str, Any]) -> web.Response:
        texts = [body["input"]] if isinstance(body["input"], str) else body["input"]
        jobs = [Job(self._encoder.tokens(text)) for text in texts]
        vectors = await asyncio.gather(*map(self.batcher.submit, jobs))
        as_bytes = body.get("encoding_format") == "base64"
        data = [
            {"index": index, "embedding": b64encode(vector.astype("<f4")).decode() if as_bytes else vector.tolist()}
            for index, vector in enumerate(vectors)
        ]
        usage = {"prompt_tokens": sum(len(job.tokens) for job in jobs)}
        return web.json_response({"object": "list", "data": data, "usage": usage})

    def work(self, batch: list[Job]) -> Iterable[Any]:
        return self._encoder.embed([job.tokens for job in batch])
