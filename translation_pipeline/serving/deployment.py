"""A stage's engine and launcher together: what would be started, and whether it can be."""

import os
import secrets
from dataclasses import replace

from translation_pipeline.errors import ServerError, SettingsError
from translation_pipeline.prompts import Family, Question
from translation_pipeline.serving.allowed_gpus import VARIABLE, taken_gpus
from translation_pipeline.serving.clients.checked import CheckedClient
from translation_pipeline.serving.clients.client import Client
from translation_pipeline.serving.embedding_modules import check_modules
from translation_pipeline.serving.engines import ENGINES
from translation_pipeline.serving.gpu_lease import memory_share
from translation_pipeline.serving.hooks import Hooks
from translation_pipeline.serving.launch_spec import LOOPBACK, LaunchSpec, Placement
from translation_pipeline.serving.launchers import LAUNCHERS
from translation_pipeline.serving.model_files import ModelFiles
from translation_pipeline.serving.nvml import Gpu, gpu_memory
from translation_pipeline.serving.redaction import find_secrets
from translation_pipeline.serving.sockets import try_port
from translation_pipeline.settings import choose
from translation_pipeline.text import Segment

_PROBE = Question(Segment("The library opens at nine."))
_NODE_PORTS = range(20000, 32000)  # below those that Linux hands out


class Deployment:
    def __init__(self, family: Family, hooks: Hooks | None = None) -> None:
        self.hooks = hooks
        self.name = family.name
        self.stage = family.stage
        self.server = family.stage.server
        self.engine = choose(ENGINES, self.server.engine, f"{self.name}.server.engine")(family)
        launcher = choose(LAUNCHERS, self.server.launcher, f"{self.name}.server.launcher")
        self.launcher = None if self.server.url else launcher(self.name, self.stage)
        self._refuse_exposure_without_key()
        if self.launcher and self.server.env.get(VARIABLE):
            raise SettingsError(f"{self.name}.server.env: leave {VARIABLE} out; name the GPUs in server.gpus.")

    def gpus_of(self, replica: int) -> tuple[int, ...]:
        """As the settings have them, for counting. `local_gpus_of` says which are really taken."""
        return self.server.gpus_of(replica) if self.launcher and self.engine.uses_gpu else ()

    def local_gpus_of(self, replica: int) -> tuple[Gpu, ...]:
        """Raises SettingsError if the settings ask for a GPU that is not this job's."""
        if not (self.launcher and self.launcher.on_this_machine and (each := len(self.gpus_of(replica)))):
            return ()
        return tuple(taken_gpus(self.name, self.server)[replica * each : (replica + 1) * each])

    @property
    def key_for_url(self) -> str | None:
        name = self.server.api_key_env
        key = (self.server.env.get(name) or os.environ.get(name, "")).strip()  # one read from a file ends in a newline
        if not (key.isascii() and key.isprintable()):
            raise SettingsError(f"{self.name}.server.api_key_env: {name} holds a character that no API key has.")
        return key or None

    def client(self, url: str, key: str | None) -> Client:
        hidden, probe = find_secrets(self.server.env, key), self.engine.family.request(_PROBE)
        return CheckedClient(self.engine.client(url, key), url, hidden, probe)

    def check(self) -> None:
        """Refuses if a program, an image, the weights or a GPU is missing."""
        _ = self.engine.template
        if not self.launcher:
            return
        self.engine.check_installed()
        self.launcher.check(self.engine.programs(self.placement(0, port=0)))
        for replica in range(self.server.replicas):
            for gpu in self.local_gpus_of(replica):
                gpu_memory(gpu)
        offline = self.server.env.get("HF_HUB_OFFLINE", "").lower() in ("1", "true")
        elsewhere = self.server.mounts or {"HF_HOME", "HF_HUB_CACHE"} & self.server.env.keys()
        is_at_hand = self.stage.weights or (offline and not elsewhere)
        folder = ModelFiles(self.stage, self.stage.commit, may_download=False).folder if is_at_hand else None
        if folder and self.engine.family.embeds:
            check_modules(self.name, folder)
        if offline and not (folder or elsewhere):
            raise SettingsError(
                f"{self.name}.model: {self.server.folder / self.stage.model} is not a folder, "
                "and with HF_HUB_OFFLINE set no model of that name can be downloaded."
            )

    def new_name(self) -> str:
        return f"translation-{self.name}-{secrets.token_hex(6)}"

    def placement(self, replica: int, port: int | None = None) -> Placement:
        """A new name, key and port for one start."""
        stage, name = self.stage, self.new_name()
        folder = str(self.launcher.folder(name)) if self.launcher else ""
        port = self._free_port(replica) if port is None else port
        spare: set[int] = set()
        while len(spare) < self.engine.spare_ports:
            spare |= {self._port(0)} - {port}
        local, is_remote = self.local_gpus_of(replica), self.launcher and not self.launcher.on_this_machine
        placement = Placement(
            name=name,
            port=port,
            spare_ports=tuple(spare),
            folder=folder,
            scratch=folder,
            key=secrets.token_hex(24),
            gpus=self.gpus_of(replica) if is_remote else local,
            memory_share=memory_share(self.server, local),
            model=str(stage.weights or stage.model),
            lora=str(stage.lora) if stage.lora else None,
            chat_template=str(stage.chat_template) if stage.chat_template else None,
        )
        return self.launcher.place(placement) if self.launcher else placement

    def launch_spec(self, placement: Placement) -> LaunchSpec | None:
        """None where nothing is started."""
        if not self.launcher:
            return None
        programs = [
            # The user's variables win over the engine's, but for the key.
            replace(one, env=one.env | self.server.env | {k: v for k, v in one.env.items() if v == placement.key})
            for one in self.engine.programs(placement)
        ]
        hidden = find_secrets(self.server.env, placement.key)
        spec = self.launcher.launch_spec(programs, self.engine.files(placement), placement)
        return replace(spec, cleanup=replace(spec.cleanup, folder=placement.folder), secrets=hidden)

    def _refuse_exposure_without_key(self) -> None:
        launcher, engine = self.launcher, self.engine
        if not launcher or engine.takes_key or self.server.trusted_network:
            return
        if launcher.is_exposed or (launcher.shares_network and engine.binds_every_address):
            raise SettingsError(
                f"{self.name}.server.trusted_network: with this launcher the {self.server.engine} engine listens "
                "beyond loopback, and it takes no key. Set trusted_network: true if all who can reach it may use it."
            )

    def _free_port(self, replica: int) -> int:
        return self._port(self.server.port + replica if self.server.port else 0)

    def _port(self, wanted: int) -> int:
        if self.launcher and not self.launcher.on_this_machine:  # the job finds out whether it is free
            return wanted or secrets.choice(_NODE_PORTS)
        try:
            return try_port(LOOPBACK, wanted)
        except OSError as error:
            raise ServerError(
                f"{self.name}.server.port: {wanted} cannot be used: {error.strerror}. Leave it out for a free one."
            ) from None
