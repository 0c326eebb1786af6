"""A server with a fixed number of slots and a fixed time for each token, for the benchmarks.

`/figures` gives its own account of the requests since that page was last read.
"""

import argparse
import asyncio
import time

from aiohttp import web
from pseudo_japanese import translate

CHARS_IN_A_TOKEN = 4


class SlotServer:
    def __init__(self, flags):
        self.flags = flags
        self.slots = asyncio.Semaphore(flags.max_num_seqs)
        self.reset()

    def reset(self):
        self.first = self.last = None
        self.requests = self.tokens = self.busy = 0

    async def complete(self, request):
        self.first = self.first or time.monotonic()
        text = (await request.json())["messages"][-1]["content"]
        tokens = len(text) // CHARS_IN_A_TOKEN + 1
        if seconds := self.flags.request_seconds + tokens * self.flags.token_seconds:
            async with self.slots:
                began = time.monotonic()
                await asyncio.sleep(seconds)
                self.busy += time.monotonic() - began
        self.requests, self.tokens, self.last = self.requests + 1, self.tokens + tokens, time.monotonic()
        choice = {"message": {"role": "assistant", "content": translate(text)}, "finish_reason": "stop"}
        usage = {"prompt_tokens": tokens, "completion_tokens": tokens}
        return web.json_response({"choices": [choice], "usage": usage})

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
    parser.add_argument("--request-seconds", type=float, default=0)
    server, app = SlotServer(parser.parse_known_args()[0]), web.Application()
    app.router.add_post("/v1/chat/completions", server.complete)
    app.router.add_get("/{page:.*}", server.page)
    web.run_app(app, host="127.0.0.1", port=server.flags.port, print=None, access_log=None, backlog=2048)
