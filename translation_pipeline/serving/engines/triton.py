"""Triton with its vLLM backend, and a model repository that is written for each start."""

import json
from typing import Any, ClassVar

from translation_pipeline.errors import ForbiddenError, RequestError, ServerError, TransientError
from translation_pipeline.prompts import Reply, Request
from translation_pipeline.serving import triton_guest
from translation_pipeline.serving.clients.client import Client, key_refusal
from translation_pipeline.serving.clients.responses import MALFORMED, reply_of
from translation_pipeline.serving.clients.triton_protocol import TritonProtocolClient
from translation_pipeline.serving.engines.engine import Engine
from translation_pipeline.serving.engines.vllm import ADAPTER_NAME, max_lora_rank
from translation_pipeline.serving.launch_spec import LaunchSpec, Placement, Program
from translation_pipeline.serving.supervision.record import records_folder

# KIND_MODEL leaves the GPUs to vLLM. The backend fills in the inputs and outputs.
_CONFIG = 'backend: "vllm"\ninstance_group [{ count: 1, kind: KIND_MODEL }]\n'
_SWITCHES = ("exclude_input_in_output", "return_finish_reason", "return_num_input_tokens", "return_num_output_tokens")


class Triton(Engine):
    has_chat_route = False
    pins_commit = True
    unsupported = ("server.end_loops",)
    own_flags: ClassVar[dict[str, str]] = {
        "--http-address": "the launcher chooses the address",
        "--http-port": "set server.port",
        "--model-repository": "one is written for each start; to use your own, run Triton and set server.url",
        "--allow-grpc": "it would open a port that nothing here uses",
        "--allow-metrics": "it would open a port that nothing here uses",
        "--http-restricted-api": "its key would be public in the command line",
    }

    def prepare(self) -> None:
        own = ("max_num_seqs", "max_model_len", "gpu_memory_utilization")
        self.refuse_options(enable_prefix_caching="prefix_caching", **{key: key for key in own})
        if "/" in self.served_name and not self.server.url:
            self.refuse("server.served_model_name", "a name with a slash")

    def programs(self, placement: Placement) -> list[Program]:
        flags = [f"--model-repository={placement.folder}/models", "--allow-grpc=false", "--allow-metrics=false"]
        flags += [f"--http-address={placement.host}", f"--http-port={placement.port}"]
        command = self.server.command or ["tritonserver"]
        return [Program([*command, *flags, *self.server.args], {"VLLM_NO_USAGE_STATS": "1"})]

    def files(self, placement: Placement) -> dict[str, str]:
        server = self.server
        options: dict[str, Any] = {
            "model": placement.model,
            "max_num_seqs": server.max_num_seqs,
            "max_model_len": server.max_model_len,
            "enable_prefix_caching": server.prefix_caching,
        }
        files = {"config.pbtxt": _CONFIG}
        if self.stage.commit:
            options["revision"] = self.stage.commit
        if placement.memory_share:
            options["gpu_memory_utilization"] = placement.memory_share
        if len(placement.gpus) > 1:
            options["tensor_parallel_size"] = len(placement.gpus)
        if placement.lora:
            options["enable_lora"] = True
            files["1/multi_lora.json"] = json.dumps({ADAPTER_NAME: placement.lora})
        if rank := max_lora_rank(self.stage.lora):
            options["max_lora_rank"] = rank
        files["1/model.json"] = json.dumps(options | server.engine_options)
        return {f"models/{self.served_name}/{name}": text for name, text in files.items()}

    def client(self, url: str, key: str | None) -> Client:
        return TritonClient(url, key, self)


class TritonClient(TritonProtocolClient):
    def __init__(self, url: str, key: str | None, engine: Triton) -> None:
        super().__init__(url, key, engine.served_name, engine.server, engine.template)
        lora = engine.stage.lora
        self._adapter = {"lora_name": lora.name if engine.server.url else ADAPTER_NAME} if lora else {}

    async def is_up(self) -> bool:
        return await self.answers("/v2/health/live")

    async def send(self, request: Request) -> Reply:
        prompt, fields = self.as_text(request)
        body = {"text_input": prompt, "sampling_parameters": json.dumps(fields | self._adapter)}
        answer = await self.call(f"{self.model_path}/generate", body | dict.fromkeys(_SWITCHES, True))
        try:
            tokens = answer.get("num_input_tokens"), answer.get("num_output_tokens")
            return reply_of(answer["text_output"], answer.get("finish_reason"), *tokens)
        except MALFORMED:
            raise TransientError(f"the server's answer is not a completion: {answer}") from None

    async def loading(self, name: str) -> LaunchSpec | None:
        """Only from Triton's own repository: it does not tell when a model that was sent to it is gone."""
        if await self.is_ready():
            return None  # somebody else's, so it stays
        try:
            states = {str(one["name"]): one.get("state") for one in await self.call("/v2/repository/index", {})}
        except ForbiddenError as error:  # no text was sent, so it is the key
            raise key_refusal(self.url, str(error)) from None
        except (RequestError, *MALFORMED) as error:
            raise ServerError(f"{self.url} does not list its models ({error}).") from None
        if self.model not in states:
            raise ServerError(
                f"{self.url} has no model {self.model!r} in its repository. "
                f"It lists {', '.join(states) or 'none'}; see server.served_model_name."
            )
        if states[self.model] in ("READY", "LOADING"):
            return None
        guest = triton_guest.GuestModel(self.url, self.model, self.key)
        return triton_guest.launch_spec(guest, records_folder() / name, self._server.startup_timeout)
