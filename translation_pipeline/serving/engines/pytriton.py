"""A PyTriton server of the user's own, whose model takes prompts and returns responses."""

from typing import Any

from translation_pipeline.errors import RequestError, ServerError, SettingsError, TransientError
from translation_pipeline.prompts import Reply, Request
from translation_pipeline.serving.clients.client import Client
from translation_pipeline.serving.clients.responses import MALFORMED
from translation_pipeline.serving.clients.triton_protocol import TritonProtocolClient
from translation_pipeline.serving.engines.engine import CAPACITY_FLAGS, COMMON_FLAGS, Engine
from translation_pipeline.serving.launch_spec import Placement, Program


class PyTriton(Engine):
    has_chat_route = False
    unsupported = (
        *("lora", "server.end_loops", "server.engine_options"),
        *("server.gpu_memory_utilization", "server.gpu_memory_gib"),
    )
    own_flags = COMMON_FLAGS | CAPACITY_FLAGS

    def prepare(self) -> None:
        if not (self.server.command or self.server.url):
            raise SettingsError(f"{self.family.name}.server.command: pytriton needs your server's command, or a url.")

    def programs(self, placement: Placement) -> list[Program]:
        server = self.server
        flags = ["--host", placement.host, "--port", str(placement.port), "--served-model-name", self.served_name]
        flags += ["--max-num-seqs", str(server.max_num_seqs), "--max-model-len", str(server.max_model_len)]
        if server.prefix_caching:
            flags.append("--enable-prefix-caching")
        if len(placement.gpus) > 1 and "--tensor-parallel-size" not in self.given_flags():
            flags += ["--tensor-parallel-size", str(len(placement.gpus))]
        return [Program([*server.command, placement.model, *flags, *server.args])]

    def client(self, url: str, key: str | None) -> Client:
        return PyTritonClient(url, key, self)


class PyTritonClient(TritonProtocolClient):
    """Sends those of a request's fields for which the model has an input."""

    def __init__(self, url: str, key: str | None, engine: PyTriton) -> None:
        super().__init__(url, key, engine.served_name, engine.server, engine.template)
        self._stage_name = engine.family.name
        self._names = engine.server.pytriton
        sampling = engine.stage.sampling
        # Stop strings can be applied here, afterwards.
        self._asked_for = (sampling.model_fields_set | sampling.extra.keys()) - {"stop", "extra"}
        self._inputs: dict[str, dict[str, Any]] = {}

    async def is_ready(self) -> bool:
        if not await super().is_ready():
            return False
        try:
            model = await self.call(self.model_path)
            self._inputs = {str(tensor["name"]): tensor for tensor in model["inputs"]}
            names, outputs = self._names, [str(tensor["name"]) for tensor in model["outputs"]]
        except (RequestError, *MALFORMED):
            return False
        self._require("server.pytriton.prompt_tensor", names.prompt_tensor, "input", list(self._inputs))
        self._require("server.pytriton.response_tensor", names.response_tensor, "output", outputs)
        for key in sorted(self._asked_for | names.sampling_tensors.keys()):
            setting = "server.pytriton.sampling_tensors" if key in names.sampling_tensors else f"sampling.{key}"
            self._require(setting, names.sampling_tensors.get(key, key), "input", list(self._inputs))
        return True

    async def send(self, request: Request) -> Reply:
        prompt, fields = self.as_text(request)
        values = {self._names.sampling_tensors.get(key, key): value for key, value in fields.items()}
        values[self._names.prompt_tensor] = prompt
        inputs = [_tensor(self._inputs[name], value) for name, value in values.items() if name in self._inputs]
        body = {"inputs": inputs, "outputs": [{"name": self._names.response_tensor}]}
        answer = await self.call(f"{self.model_path}/infer", body)
        try:
            text = answer["outputs"][0]["data"][0].removeprefix(prompt)
        except MALFORMED:
            raise TransientError(f"the server's answer is not a text: {answer}") from None
        for stop in fields.get("stop", ()):
            text = text.partition(stop)[0]
        return Reply(text, finish_reason=None)

    def _require(self, setting: str, name: str, kind: str, known: list[str]) -> None:
        if name not in known:
            raise ServerError(
                f"{self._stage_name}.{setting}: the model has no {kind} {name!r}. It has {', '.join(known)}."
            )


def _tensor(declared: dict[str, Any], value: Any) -> dict[str, Any]:
    data = value if isinstance(value, list) else [value]
    shape = [1] * (len(declared["shape"]) - 1) + [len(data)]
    return {"name": declared["name"], "datatype": declared["datatype"], "shape": shape, "data": data}
