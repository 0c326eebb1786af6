"""A server with a fixed number of slots and a fixed time for each token, for the benchmarks.

`/figures` gives its own account of the requests since that page was last read.
"""

import argparse
import asyncio
import codecs
import re
import time
import zlib
from array import array
from base64 import b64encode

from aiohttp import web
from pseudo_japanese import translate
from pseudo_vectors import embed

CHARS_IN_A_TOKEN = 4
VERDICT = '{"errors": []}'
# Delimited math, a command, and a variable: a letter alone, unless it is an article or a pronoun.
MATH = re.compile(
    r"\$[^$\n]+(?<! )\$(?!\d)|\\\(.*?\\\)|\\[a-z]+|(?<![A-Za-z'’])(?![aAI] [a-z]{2}|I['’])[A-Za-z](?![A-Za-z])"
)


def with_its_math(text):
    """A model copies formulas. The pseudo-translation would change their letters, and each would cost repairs."""
    kept = iter(MATH.findall(text))
    return re.sub("\ue000", lambda _: next(kept), translate(MATH.sub("\ue000", text)))


def tokens_of(*texts):
    return sum(map(len, texts)) // CHARS_IN_A_TOKEN + 1


class SlotServer:
    def __init__(self, flags):
        self.flags = flags
        self.slots = asyncio.Semaphore(flags.max_num_seqs)
        self.reset()

    def reset(self):
        self.first = self.last = None
        self.requests = self.tokens = self.busy = 0

    async def complete(self, request):
        messages = (body := await request.json())["messages"]
        text, prompt_tokens = messages[-1]["content"], tokens_of(*(message["content"] for message in messages))
        await self.work(prompt_tokens, tokens := tokens_of(text))
        if self.flags.wrong_share:
            text = "\n".join(map(self.spoiled, text.split("\n")))
        reply = VERDICT if "response_format" in body else with_its_math(text)
        choice = {"message": {"role": "assistant", "content": reply}, "finish_reason": "stop"}
        usage = {"prompt_tokens": prompt_tokens, "completion_tokens": tokens}
        return web.json_response({"choices": [choice], "usage": usage})

    async def embed(self, request):
        texts = (await request.json())["input"]
        await self.work(tokens := tokens_of(*texts), 0)
        vectors = (b64encode(array("f", embed(text))).decode() for text in texts)
        data = [{"index": index, "embedding": vector} for index, vector in enumerate(vectors)]
        return web.json_response({"data": data, "usage": {"prompt_tokens": tokens}})

    async def work(self, prompt_tokens, tokens):
        self.first, flags = self.first or time.monotonic(), self.flags
        if seconds := flags.request_seconds + tokens * flags.token_seconds + prompt_tokens * flags.prompt_token_seconds:
            async with self.slots:
                began = time.monotonic()
                await asyncio.sleep(seconds)
                self.busy += time.monotonic() - began
        self.requests, self.tokens, self.last = self.requests + 1, self.tokens + tokens, time.monotonic()

    def spoiled(self, line):
        """Other words of the same lengths, which no rule notices. The same lines, in a pack or alone."""
        is_wrong = zlib.crc32(re.sub("[^A-Za-z]", "", line).encode()) % 1000 < self.flags.wrong_share * 1000
        return codecs.encode(line, "rot13") if is_wrong else line

    async def page(self, request):
        if request.path != "/figures":
            return web.json_response({"data": [{"id": "slots"}]})
        seconds = self.last - self.first if self.last else 0
        busy = self.busy / self.flags.max_num_seqs / seconds if seconds else 0
        figures = {"seconds": seconds, "requests": self.requests, "tokens": self.tokens, "busy": busy}
        self.reset()
        return web.json_response(figures)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--max-num-seqs", type=int, required=True)
    parser.add_argument("--token-seconds", type=float, default=0)
    parser.add_argument("--prompt-token-seconds", type=float, default=0)
    parser.add_argument("--wrong-share", type=float, default=0)
    parser.add_argument("--request-seconds", type=float, default=0)
    server, app = SlotServer(parser.parse_known_args()[0]), web.Application()
    app.router.add_post("/v1/chat/completions", server.complete)
    app.router.add_post("/v1/embeddings", server.embed)
    app.router.add_get("/{page:.*}", server.page)
    web.run_app(app, host="127.0.0.1", port=server.flags.port, print=None, access_log=None, backlog=2048)
