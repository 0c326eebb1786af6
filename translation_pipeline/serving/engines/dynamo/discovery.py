"""How Dynamo's programs find each other: through files on one node, or through etcd and NATS."""

from translation_pipeline.errors import SettingsError
from translation_pipeline.serving.order import Program
from translation_pipeline.serving.placement import LOOPBACK, Placement
from translation_pipeline.settings import ServerSettings

PORTS = 3  # etcd's two, and NATS's
_BOUND_ADDRESSES = ("DYN_TCP_RPC_HOST", "DYN_TCP_RESPONSE_STREAM_HOST", "DYN_EVENT_PLANE_HOST", "DYN_SYSTEM_HOST")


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
