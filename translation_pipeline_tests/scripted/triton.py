"""A stand-in for `tritonserver` with the vLLM backend, or with `--served-model-name` for a PyTriton server.

It follows $SCRIPT as the scripted server does. The start's event is followed by one with the model's files.
"""

import argparse
import json
from pathlib import Path
from types import SimpleNamespace

from aiohttp import web
from server import Server

INPUTS = {"prompts": "BYTES", "max_tokens": "INT32", "temperature": "FP32"}


class Triton(Server):
    async def completion(self, request, prompt, sampling):
        async def body():
            return {"model": request.match_info["model"], "prompt": prompt, **sampling}

        return await self.complete(SimpleNamespace(json=body, path=request.path, transport=request.transport))

    async def generate(self, request):
        body = await request.json()
        answer = await self.completion(request, body["text_input"], json.loads(body["sampling_parameters"]))
        if "choices" not in json.loads(answer.text):
            return answer
        (choice,), usage = json.loads(answer.text).values()
        counts = {"num_input_tokens": usage["prompt_tokens"], "num_output_tokens": usage["completion_tokens"]}
        return web.json_response({"text_output": choice["text"], "finish_reason": choice["finish_reason"], **counts})

    async def infer(self, request):
        given = {tensor["name"]: tensor["data"][0] for tensor in (await request.json())["inputs"]}
        answer = await self.completion(request, given.pop("prompts"), given)
        if "choices" not in json.loads(answer.text):
            return answer
        text = json.loads(answer.text)["choices"][0]["text"]
        return web.json_response({"outputs": [{"name": "responses", "data": [text]}]})

    async def describe(self, _):
        inputs = [{"name": name, "datatype": kind, "shape": [-1, 1]} for name, kind in INPUTS.items()]
        return web.json_response({"inputs": inputs, "outputs": [{"name": "responses"}]})


def main():
    parser = argparse.ArgumentParser(allow_abbrev=False)
    parser.add_argument("--port", "--http-port", type=int, required=True)
    parser.add_argument("--model-repository", type=Path)
    parser.add_argument("--served-model-name")
    flags = parser.parse_known_args(namespace=argparse.Namespace(lora_modules=[]))[0]
    files = {}
    if flags.model_repository:
        (model,) = flags.model_repository.iterdir()
        flags.served_model_name = model.name
        files = {file.name: json.loads(file.read_text()) for file in model.glob("1/*.json")}
    server = Triton(flags)
    server.begin()
    server.note("files", **files)
    app = web.Application()
    app.router.add_post("/v2/models/{model}/generate", server.generate)
    app.router.add_post("/v2/models/{model}/infer", server.infer)
    app.router.add_get("/v2/{page:.*}", server.describe)
    web.run_app(app, host="127.0.0.1", port=flags.port, print=None, handle_signals=False)


if __name__ == "__main__":
    main()
