"""A stand-in for `vllm serve` that does what the JSON file in $SCRIPT says, and keeps a journal beside it.

The script's keys:
  start: "die" | "hang" | seconds;  dies_in_lives: which starts die;  child: "stubborn" | "daemon"
  delay, token_seconds: a reply's time;  slots: how many it works on at once;  version;  metrics: false
  context_chars: longer texts get 400;  polish: it is a refiner;  judge: it is a judge;
  dictionary: the translations of whole lines;
  harmony: it reasons first;  channels: it drops their markers unless asked;
  pages: what a GET of each path gives instead, as JSON or a status
  rules: a list, of which the first that matches a request decides. A rule matches by `contains`, `nth`, `every`,
    `after`, `life`, `gpu`, `below_tokens`, `longer_than` and `has_field`, at most `times` in a life. It then gives a
    `status` with a `message` and `param`, or a whole `body`, or a `reply` (with {text} and {translation}) with `finish`
    and `usage`, or does "crash", "stall", "hang", "drop" or "garble".
"""

import argparse
import asyncio
import json
import math
import os
import pkgutil
import signal
import subprocess
import sys
import time
from pathlib import Path

from aiohttp import web

if __package__:
    from .pseudo_japanese import polish, translate
    from .pseudo_vectors import embed
else:  # run as a program, where importing the tests' package would take longer than all the rest
    from pseudo_japanese import polish, translate
    from pseudo_vectors import embed

STUBBORN = "import signal, time; signal.signal(signal.SIGTERM, signal.SIG_IGN); time.sleep(600)"
LAST_WORDS = "RuntimeError: the weights are unreadable"


class Server:
    def __init__(self, flags, argv=None, env=os.environ):
        self.argv, self.env = argv or sys.argv[1:], env
        self.path = path = Path(env["SCRIPT"])
        self.flags, self.script = flags, json.loads(path.read_text())
        journal = path.with_suffix(".journal")
        self.life = 1 + (journal.read_text().count('"event": "start"') if journal.exists() else 0)
        self.journal = journal.open("a", buffering=1)
        self.key = env.get("VLLM_API_KEY") or env.get("SERVER_API_KEY")
        if "--config" in self.argv:
            config = Path(self.argv[self.argv.index("--config") + 1]).read_text()
            self.key = config.partition("api-key:")[2].strip(' "\n') or self.key
        self.names = [flags.served_model_name, *(module.partition("=")[0] for module in flags.lora_modules)]
        self.gpu = env.get("CUDA_VISIBLE_DEVICES")
        self.slots = asyncio.Semaphore(self.script.get("slots", 10_000))
        self.count = self.in_flight = self.tokens = 0
        self.stalled = False
        start = self.script.get("start", 0)
        self.dies_starting = start == "die" or self.life in self.script.get("dies_in_lives", ())
        self.start_seconds = {"hang": 600, "die": 0}.get(start, start)

    def note(self, event, **facts):
        self.journal.write(json.dumps({"event": event, "time": time.time(), "life": self.life, **facts}) + "\n")

    def begin(self):
        pids = [os.getpid()]
        if kind := self.script.get("child"):
            pids.append(subprocess.Popen([sys.executable, "-c", STUBBORN], start_new_session=kind == "daemon").pid)
        self.announce(pids)
        if self.script.get("child"):
            signal.signal(signal.SIGTERM, signal.SIG_IGN)
        if self.dies_starting:
            sys.exit(LAST_WORDS)
        time.sleep(self.start_seconds)

    def announce(self, pids):
        token = self.env.get("HF_TOKEN")
        self.note("start", pids=pids, argv=self.argv, key=self.key, gpu=self.gpu, token=token)
        self.say(f"loading with the key {self.key} and the token {token}")

    def say(self, line):
        print(line, flush=True)

    async def crash(self):
        os._exit(0)

    def application(self):
        app = web.Application(middlewares=[self.guard])
        app.router.add_post("/v1/chat/completions", self.complete)
        app.router.add_post("/v1/completions", self.complete)
        app.router.add_post("/v1/embeddings", self.complete)
        app.router.add_get("/{page:.*}", self.page)
        return app

    def rule_for(self, text, body):
        tests = {
            "contains": lambda part: part in text,
            "nth": lambda number: self.count == number,
            "every": lambda number: self.count % number == 0,
            "after": lambda number: self.count > number,
            "life": lambda life: self.life == life,
            "gpu": lambda gpu: self.gpu == str(gpu),
            "below_tokens": lambda tokens: body["max_tokens"] < tokens,
            "longer_than": lambda chars: len(text) > chars,
            "has_field": lambda name: name in body,
            "times": lambda times: times > 0,
        }
        for rule in self.script.get("rules", []):
            if all(test(rule[key]) for key, test in tests.items() if key in rule):
                if "times" in rule:
                    rule["times"] -= 1
                return rule
        return {}

    async def complete(self, request):
        body = await request.json()
        if body["model"] not in self.names:
            return error(404, f"The model {body['model']} does not exist.")
        text = text_of(body)
        self.count += 1
        self.in_flight += 1
        self.note("request", text=text, body=body, path=request.path, in_flight=self.in_flight, gpu=self.gpu)
        try:
            return await self.answer(request, body, text, self.rule_for(text, body))
        finally:
            self.in_flight -= 1

    async def answer(self, request, body, text, rule):
        action = rule.get("do")
        self.stalled |= action == "stall"
        if action == "crash":
            await self.crash()
        if action == "hang" or self.stalled:
            await asyncio.sleep(600)
        if action == "drop":
            request.transport.abort()
        if action == "garble":
            return web.Response(text="<html>Bad gateway</html>")
        if "body" in rule:
            return web.json_response(rule["body"], status=rule.get("status", 200))
        if "status" in rule:
            message = rule.get("message", f"scripted fault with the key {self.key}")
            return error(rule["status"], message, rule.get("param"))
        if len(text) > self.script.get("context_chars", 10**9):
            return error(400, "too many tokens", "input_tokens")
        if "input" in body:
            await self.work(rule.get("delay", self.script.get("delay", 0)))
            data = [{"index": index, "embedding": embed(one)} for index, one in enumerate(body["input"])]
            return web.json_response({"data": data, "usage": {"prompt_tokens": len(text)}})
        translation = polish(text) if self.script.get("polish") else translate(text)
        if known := self.script.get("dictionary"):
            translation = "\n".join(known.get(line) or translate(line) for line in text.split("\n"))
        reply = rule.get("reply", verdict() if self.script.get("judge") else "{translation}")
        reply = reply and reply.replace("{text}", text).replace("{translation}", translation)
        if reply and "{quote}" in reply:
            reply = reply.replace("{quote}", json.dumps(json.loads(text)["texts"][0]["translation"][:6])[1:-1])
        if self.script.get("harmony") and "reply" not in rule:
            reply = (
                f"<|channel|> analysis<|message|> Hmm.<|end|><|start|> assistant<|channel|> final<|message|> {reply}"
            )
        if self.script.get("channels"):
            reply = (
                f"<|channel|> final<|message|> {reply}"
                if body.get("skip_special_tokens") is False
                else f" final {reply}"
            )
        usage = {"prompt_tokens": len(text), "completion_tokens": len(reply or "")}
        async with self.slots:
            seconds = rule.get("delay", self.script.get("delay", 0))
            await self.work(seconds + self.script.get("token_seconds", 0) * usage["completion_tokens"])
        if self.stalled:
            await asyncio.sleep(600)
        self.note("reply", text=text, **usage)
        choice = {"text": reply} if "prompt" in body else {"message": {"role": "assistant", "content": reply}}
        choice["finish_reason"] = rule.get("finish", "stop")
        return web.json_response({"choices": [choice], "usage": rule.get("usage", usage)})

    async def work(self, seconds):
        until = time.monotonic() + seconds
        while not self.stalled and (left := until - time.monotonic()) > 0:
            await asyncio.sleep(min(left, 0.1))
            self.tokens += 1

    async def page(self, request):
        if request.path == "/metrics" and self.script.get("metrics", True):
            figures = {"generation_tokens_total": self.tokens, "num_requests_running": self.in_flight}
            return web.Response(text="".join(f'vllm:{name}{{engine="0"}} {n}\n' for name, n in figures.items()))
        pages = {
            "/health": {},
            "/version": {"version": self.script.get("version", "0.32.0")},
            "/v1/models": {"data": [{"id": name, "max_model_len": self.flags.max_model_len} for name in self.names]},
        } | self.script.get("pages", {})
        page = pages.get(request.path, 404)
        return error(page, "no such page") if isinstance(page, int) else web.json_response(page)

    @web.middleware
    async def guard(self, request, handler):
        if self.key and request.path.startswith("/v1") and request.headers.get("Authorization") != f"Bearer {self.key}":
            return error(401, "Unauthorized")
        return await handler(request)


def text_of(body):
    """The segment, whichever family sent it. Chat families are given the template "{text}" or "{draft}"."""
    if "input" in body:
        return "\n".join(body["input"])
    if "prompt" in body:
        prompt = body["prompt"]
        last = (
            prompt[max(prompt.rfind("\n\nEnglish: "), 0) :]
            if prompt.endswith("\nJapanese:")
            else prompt.rpartition("\n\n")[2]
        )
        return last.partition(": ")[2].rpartition("\n")[0] or last.partition(": ")[2]
    content = body["messages"][-1]["content"]
    return content if isinstance(content, str) else content[0]["text"]


def verdict(score=100, reason="A negation is lost.", quote="{quote}"):
    """With the errors that give a short row about this score. The server fills in the translation's first words."""
    severity, left = ("minor", 0.95) if score >= 70 else ("major", 0.4)
    reasons = [reason + "!" * number for number in range(round(math.log(score / 100, left)))]
    return json.dumps({"errors": [{"quote": quote, "severity": severity, "reason": one} for one in reasons]})


def error(status, message, param=None):
    return web.json_response({"error": {"message": message, "param": param}}, status=status)


def parse(argv):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, required=True)
    parser.add_argument("--served-model-name", default="translator")
    parser.add_argument("--max-model-len", type=int, default=2048)
    parser.add_argument("--lora-modules", nargs="*", default=[])
    parser.add_argument("--middleware")
    return parser.parse_known_args(argv)[0]


def main():
    server = Server(parse(sys.argv[1:]))
    if server.flags.middleware:  # vLLM does not start either if it cannot load it
        pkgutil.resolve_name(server.flags.middleware)(app=None)
    server.begin()
    app = server.application()
    # Loopback, whatever it was told: in a scripted container it is told to bind every address.
    web.run_app(app, host="127.0.0.1", port=server.flags.port, print=None, handle_signals=False, backlog=1024)


if __name__ == "__main__":
    main()
