"""Dynamo's programs. `command` is the Python that has Dynamo, and `args` go to the workers."""

from typing import ClassVar

from translation_pipeline.errors import SettingsError
from translation_pipeline.serving.client import Client
from translation_pipeline.serving.engines.dynamo import discovery
from translation_pipeline.serving.engines.dynamo.client import DynamoClient
from translation_pipeline.serving.engines.engine import Engine
from translation_pipeline.serving.engines.vllm import Vllm, capacity_flags
from translation_pipeline.serving.order import Program
from translation_pipeline.serving.placement import Placement


class Dynamo(Engine):
    spans_nodes = True
    spare_ports = discovery.PORTS
    cannot_honour = ("lora", "server.end_loops", "server.engine_options")
    own_flags: ClassVar[dict[str, str]] = Vllm.own_flags | {
        "--api-key": "Dynamo takes no key",
        "--model": "set model",
        "--discovery-backend": "set server.dynamo.discovery",
    }

    def prepare(self) -> None:
        self._dynamo = self.server.dynamo
        self._discovery = discovery.Discovery(self.family.name, self.server)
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
        workers = [
            Program(
                worker, env | {"VLLM_NO_USAGE_STATS": "1"}, list(range(n * each, (n + 1) * each)), on_every_node=True
            )
            for n in range(self.server.workers_per_node)
        ]
        return [*self._discovery.programs(placement), Program(frontend, env, gpus=[]), *workers]

    def client(self, url: str, key: str | None) -> Client:
        return DynamoClient(url, key, self)

    def _worker_flags(self, placement: Placement, gpu_count: int) -> list[str]:
        if self._dynamo.backend == "mocker":
            flags = ["--model-path", placement.model, "--model-name", self.served_name]
            return [*flags, *capacity_flags(self, placement, 0), *self.server.args]
        flags = ["--model", placement.model, "--served-model-name", self.served_name]
        return [*flags, *capacity_flags(self, placement, gpu_count), *self.server.args]
