"""Podman and Docker. Killing their client ends nothing, so the container is ended by its name."""

import os
import re
import shlex
import subprocess
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import platformdirs

from translation_pipeline.errors import SettingsError
from translation_pipeline.serving.allowed_gpus import VARIABLE
from translation_pipeline.serving.launch_spec import EVERY_ADDRESS, CleanupSpec, LaunchSpec, Placement, Program
from translation_pipeline.serving.launchers.launcher import Launcher
from translation_pipeline.serving.launchers.mounts import HF_HOME, Mounts
from translation_pipeline.serving.nvml import Gpu, name_for_container
from translation_pipeline.serving.supervision.record import GRACE_SECONDS
from translation_pipeline.settings import StageSettings

# These hold no secret, and in the client's own environment some would change how it works.
_GIVEN_BY_VALUE = ("HF_HOME", "HF_HUB_OFFLINE", "HOME", "PATH", "TMPDIR", "LD_", "XDG_", "PYTHON")
_INHERITED = ("HF_TOKEN", "HF_HUB_OFFLINE", "HF_ENDPOINT")
_REMOVAL_SECONDS = 60  # while `--rm` is at work, Docker's `rm -f` returns at once


class Container(Launcher):
    program: ClassVar[str]

    def __init__(self, name: str, stage: StageSettings) -> None:
        super().__init__(name, stage)
        if not self.server.image:
            raise SettingsError(f"{name}.server.image: the {self.program} launcher needs an image.")
        self._image = self.server.image
        self._mounts = Mounts(name, stage)
        # Compiling is a fifth of a start, so what vLLM compiles outlives the container.
        self._compiled = platformdirs.user_cache_path("translation-pipeline") / self.program / "vllm"
        self.cache_folders = [*self._mounts.cache_folders, self._compiled]

    @property
    def is_exposed(self) -> bool:
        return re.search(r"--net(work)?[= ]host\b", " ".join(self.server.container_args)) is not None

    @property
    def shares_network(self) -> bool:
        return self.is_exposed

    @abstractmethod
    def gpu_flags(self, gpus: Sequence[Gpu]) -> list[str]: ...

    def check(self, programs: list[Program]) -> None:
        client = self.require(self.program, "launcher")
        self._mounts.check()
        if self.server.pull == "never":
            found = subprocess.run([client, "image", "inspect", self._image], capture_output=True, text=True)
            if found.returncode:
                raise SettingsError(
                    f"{self.name}.server.image: {self.program} does not have {self._image} ({found.stderr.strip()}). "
                    "Pull or load it, or set pull: missing."
                )

    def place(self, placement: Placement) -> Placement:
        # Scratch stays inside: what Docker's root wrote on the host, we could not remove.
        return replace(self._mounts.seen(placement), host=EVERY_ADDRESS, scratch=f"/tmp/{placement.name}")

    def launch_spec(self, programs: list[Program], files: dict[str, str], placement: Placement) -> LaunchSpec:
        program = _as_one_program(programs, len(placement.gpus))
        is_public = bool(program.modules) and all(name.endswith(".py") for name in files)
        program = program.finding_modules({})
        gpus = [name_for_container(gpu) if VARIABLE in os.environ else gpu for gpu in placement.gpus]
        client, name = self.locate(self.program), placement.name
        inherited = {key: os.environ[key] for key in _INHERITED if key in os.environ}
        env = {"HF_HOME": HF_HOME} | inherited | program.env
        by_name = {key: value for key, value in env.items() if not key.startswith(_GIVEN_BY_VALUE)}
        argv = [client, "run", "--rm", "--name", name, f"--pull={self.server.pull}", "--ipc=host"]
        argv += ["-p", f"127.0.0.1:{placement.port}:{placement.port}", *self.gpu_flags(gpus)]
        written = [f"{placement.folder}:{placement.folder}:ro,z"] if files else []
        for mount in (*self._mounts.specs, *written, f"{self._compiled}:/root/.cache/vllm"):
            argv += ["-v", mount]
        for key, value in env.items():
            argv += ["-e", key if key in by_name else f"{key}={value}"]
        first, *rest = program.argv
        start = [self._image, first] if program.needs_entry_point else ["--entrypoint", first, self._image]
        argv += [*self.server.container_args, *start, *rest]
        cleanup = CleanupSpec(
            commands=[[client, "stop", "-t", str(GRACE_SECONDS), name], [client, "rm", "-f", name]],
            remains=[client, "ps", "-a", "-q", "--filter", f"name={name}"],
            timeout=_REMOVAL_SECONDS,
        )
        return LaunchSpec(
            [Program(argv, by_name)], cleanup, ends_all_descendants=False, files=files, files_are_public=is_public
        )


class Podman(Container):
    program = "podman"

    def gpu_flags(self, gpus: Sequence[Gpu]) -> list[str]:
        return [word for gpu in gpus for word in ("--device", f"nvidia.com/gpu={gpu}")]


class Docker(Container):
    program = "docker"

    def gpu_flags(self, gpus: Sequence[Gpu]) -> list[str]:
        # Docker reads the value as CSV, so a list of devices needs quotes of its own.
        devices = f"device={','.join(map(str, gpus))}"
        return ["--gpus", f'"{devices}"' if len(gpus) > 1 else devices] if gpus else []


def _as_one_program(programs: list[Program], gpu_count: int) -> Program:
    """A container runs one command. It exits when any program does. Shared variables, and so secrets, stay out."""
    if len(programs) == 1:
        return programs[0]
    shared = {key: value for key, value in programs[0].env.items() if all(p.env.get(key) == value for p in programs)}
    gpus = [str(gpu) for gpu in range(gpu_count)]  # a container numbers its own from 0
    lines = ["trap 'exit 143' TERM"]  # a container's first process ignores what it does not trap
    for program in programs:
        own = [f"{key}={value}" for key, value in program.limited_to(gpus).env.items() if shared.get(key) != value]
        lines.append(f"{shlex.join(['env', *own, *program.argv])} &")
    return Program(["bash", "-c", "\n".join([*lines, "wait -n"])], shared)
