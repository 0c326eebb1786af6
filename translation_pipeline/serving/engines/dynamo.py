"""NVIDIA Dynamo: a frontend and its workers as one server, on one node or many.

`command` is the Python that has Dynamo, and `args` go to the workers.
"""

import json
import re
from dataclasses import replace
from functools import cached_property
from typing import Any
from urllib.parse import quote

from translation_pipeline.errors import SettingsError
from translation_pipeline.prompts import Request
from translation_pipeline.serving.clients.chat_template import added_start_token
from translation_pipeline.serving.clients.client import Client, Load
from translation_pipeline.serving.clients.openai_protocol import OpenAIClient
from translation_pipeline.serving.clients.responses import MALFORMED
from translation_pipeline.serving.engines.engine import Engine
from translation_pipeline.serving.engines.vllm import Vllm, capacity_flags
from translation_pipeline.serving.launch_spec import LOOPBACK, Placement, Program
from translation_pipeline.settings import ServerSettings

_BOUND_ADDRESSES = ("DYN_TCP_RPC_HOST", "DYN_TCP_RESPONSE_STREAM_HOST", "DYN_EVENT_PLANE_HOST", "DYN_SYSTEM_HOST")
_METRIC = re.compile(r"^dynamo_frontend_(output_tokens_total|inflight_requests|queued_requests)(?:\{.*\})? (\S+)", re.M)


class Dynamo(Engine):
    spans_nodes = True
    spare_ports = 3  # etcd's two, and NATS's
    unsupported = ("lora", "server.end_loops", "server.engine_options")
    own_flags = Vllm.own_flags | {
        "--api-key": "Dynamo takes no key",
        "--model": "set model",
        "--discovery-backend": "set server.dynamo.discovery",
    }

    def prepare(self) -> None:
        self._dynamo = self.server.dynamo
        self._discovery = Discovery(self.family.name, self.server)
        if (count := len(self.server.gpus_of(0))) % self._dynamo.gpus_per_worker:
            raise SettingsError(
                f"{self.family.name}.server.dynamo.gpus_per_worker: "
                f"{count} GPUs cannot be divided among workers of {self._dynamo.gpus_per_worker}."
            )

    @property
    def binds_every_address(self) -> bool:
        return self._discovery.by_file  # without NATS, each worker publishes its events on ZeroMQ sockets

    def programs(self, placement: Placement) -> list[Program]:
        python, env = self.server.command or ["python3"], self._discovery.env(placement) | {"NO_COLOR": "1"}
        address = ["--http-host", placement.host, "--http-port", str(placement.port)]
        frontend = [*python, "-m", "dynamo.frontend", *address, *self._dynamo.frontend_args]
        each = self._dynamo.gpus_per_worker if placement.gpus else 0
        worker = [*python, "-m", f"dynamo.{self._dynamo.backend}", *self._worker_flags(placement, each)]
        shares = [list(range(n * each, (n + 1) * each)) for n in range(self.server.workers_per_node)]
        workers = [Program(worker, env | {"VLLM_NO_USAGE_STATS": "1"}, gpus, on_every_node=True) for gpus in shares]
        return [*self._discovery.programs(placement), Program(frontend, env, gpus=[]), *workers]

    def client(self, url: str, key: str | None) -> Client:
        return DynamoClient(url, key, self)

    def _worker_flags(self, placement: Placement, gpu_count: int) -> list[str]:
        if self._dynamo.backend == "mocker":
            flags = ["--model-path", placement.model, "--model-name", self.served_name]
            return [*flags, *capacity_flags(self, placement, 0), *self.server.args]
        flags = ["--model", placement.model, "--served-model-name", self.served_name]
        return [*flags, *capacity_flags(self, placement, gpu_count), *self.server.args]


class Discovery:
    def __init__(self, stage_name: str, server: ServerSettings) -> None:
        self._settings = dynamo = server.dynamo
        self._many_nodes = server.slurm.nodes > 1
        needs_etcd = self._many_nodes or bool(dynamo.etcd_url or dynamo.nats_url)
        if needs_etcd and dynamo.discovery == "file":
            raise SettingsError(f"{stage_name}.server.dynamo.discovery: file is for one node, with no etcd or NATS.")
        self.by_file = not needs_etcd and dynamo.discovery != "etcd"

    def env(self, placement: Placement) -> dict[str, str]:
        # In an etcd that others use too, the namespace keeps their workers and ours apart.
        env = {"DYN_NAMESPACE": placement.name}
        if not self._many_nodes:
            env |= dict.fromkeys(_BOUND_ADDRESSES, LOOPBACK)
        if self.by_file:
            return env | {"DYN_DISCOVERY_BACKEND": "file", "DYN_FILE_KV": f"{placement.scratch}/discovery"}
        etcd, _, nats = placement.spare_ports
        return env | {
            "DYN_DISCOVERY_BACKEND": "etcd",
            "DYN_EVENT_PLANE": "nats",
            "ETCD_ENDPOINTS": self._settings.etcd_url or f"http://{self._reached_at(placement)}:{etcd}",
            "NATS_SERVER": self._settings.nats_url or f"nats://{self._reached_at(placement)}:{nats}",
        }

    def programs(self, placement: Placement) -> list[Program]:
        """Dynamo's own programs try again until these answer, so all can start together."""
        if self.by_file:
            return []
        etcd, peer, nats = placement.spare_ports
        bound, peers = placement.host if self._many_nodes else LOOPBACK, f"http://{LOOPBACK}:{peer}"
        commands = []
        if not self._settings.etcd_url:
            flags = {
                "data-dir": f"{placement.scratch}/etcd",
                "listen-client-urls": f"http://{bound}:{etcd}",
                "advertise-client-urls": f"http://{self._reached_at(placement)}:{etcd}",
                "listen-peer-urls": peers,
                "initial-advertise-peer-urls": peers,
                "initial-cluster": f"default={peers}",
                "log-level": "warn",
                "unsafe-no-fsync": "true",  # its data ends with it, and may lie on a slow shared disk
            }
            commands.append(["etcd", *(f"--{flag}={value}" for flag, value in flags.items())])
        if not self._settings.nats_url:
            storage = ["--jetstream", "--store_dir", f"{placement.scratch}/nats"]
            commands.append(["nats-server", "--addr", bound, "--port", str(nats), *storage])
        return [Program(command, gpus=[]) for command in commands]

    def _reached_at(self, placement: Placement) -> str:
        return placement.head if self._many_nodes else LOOPBACK


class DynamoClient(OpenAIClient):
    def __init__(self, url: str, key: str | None, engine: Engine) -> None:
        super().__init__(url, key, engine.served_name, engine.server)
        self._engine = engine

    async def is_ready(self) -> bool:
        """The frontend is healthy long before a worker has the model."""
        # The list comes first, since each question about an absent model puts an error in the frontend's log.
        if not (await super().is_ready() and self.model in self._served):
            return False
        answer = await self.get(f"/v1/models/{quote(self.model, safe='')}/ready")
        try:
            return json.loads(answer or "")["ready"] is True
        except MALFORMED:
            return False

    def route(self, request: Request) -> tuple[str, dict[str, Any]]:
        # Unlike vLLM, it adds no start token to a text.
        if isinstance(request.prompt, str):
            request = replace(request, prompt=self._start_token + request.prompt)
        elif template := self._engine.template:
            request = template.rendered(request)
        return super().route(request)

    @cached_property
    def _start_token(self) -> str:
        return added_start_token(self._engine.stage, download=False)  # a worker that we started has downloaded it

    async def load(self) -> Load | None:
        if not (sums := await self.metrics(_METRIC)):
            return None
        waiting = sums["queued_requests"]
        return Load(sums["output_tokens_total"], max(sums["inflight_requests"] - waiting, 0), waiting)
