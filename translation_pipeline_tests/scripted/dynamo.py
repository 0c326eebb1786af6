"""A stand-in for a Python that has Dynamo. The frontend is the scripted server, and a worker only registers."""

import argparse
import json
import os
import signal
import sys
from pathlib import Path

import server
from aiohttp import web

REGISTERED = Path(os.environ["SCRIPT"]).with_name(f"{os.environ['DYN_NAMESPACE']}.workers")


class Frontend(server.Server):
    async def page(self, request):
        if request.path.endswith("/ready"):
            return web.json_response({"ready": REGISTERED.exists()})
        return await super().page(request)

    async def complete(self, request):
        if not REGISTERED.exists():
            return server.error(404, "Model not found")
        return await super().complete(request)


def work():
    facts = {"pid": os.getpid(), "argv": sys.argv[1:], "gpu": os.environ.get("CUDA_VISIBLE_DEVICES")}
    with REGISTERED.open("a") as workers:
        print(json.dumps(facts), file=workers)
    signal.pause()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("-m", choices=["dynamo.frontend", "dynamo.vllm"])
    parser.add_argument("--http-port")
    flags = parser.parse_known_args()[0]
    if flags.m == "dynamo.vllm":
        work()
    else:
        sys.argv += ["--port", flags.http_port]
        server.Server = Frontend
        server.main()
