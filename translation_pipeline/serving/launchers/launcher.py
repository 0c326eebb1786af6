"""What every launcher has."""

import os
import shutil
import sys
from abc import ABC, abstractmethod
from pathlib import Path
from typing import ClassVar

from translation_pipeline.errors import SettingsError
from translation_pipeline.serving.launch_spec import LaunchSpec, Placement, Program
from translation_pipeline.serving.supervision.handle import SupervisorHandle
from translation_pipeline.serving.supervision.record import records_folder
from translation_pipeline.settings import StageSettings


class Launcher(ABC):
    on_this_machine: ClassVar[bool] = True  # so its GPUs are leased and watched here
    unsupported: ClassVar[tuple[str, ...]] = ()  # keys of the server's settings, which are then refused
    supervisor: ClassVar[type[SupervisorHandle]] = SupervisorHandle  # what runs its programs, and ends them

    def __init__(self, name: str, stage: StageSettings) -> None:
        self.name = name  # the stage's
        self.stage = stage
        self.server = stage.server
        self.cache_folders: list[Path] = []  # made before a start, and not by `check`, which `plan` calls
        for key in self.unsupported:
            if getattr(self.server, key):
                raise SettingsError(f"{name}.server.{key}: the {self.server.launcher} launcher has no use for it.")

    @property
    def is_exposed(self) -> bool:
        """Whether the server's own port can be reached from other machines."""
        return False

    @property
    def shares_network(self) -> bool:
        """Whether any other port that the server opens is one of the host's."""
        return True

    def folder(self, name: str) -> Path:
        """Where the files of the start called `name` go."""
        return records_folder() / name

    @abstractmethod
    def check(self, programs: list[Program]) -> None:
        """Refuses if a program or the image is missing."""

    def place(self, placement: Placement) -> Placement:
        """The placement as the server will see it."""
        return placement

    @abstractmethod
    def launch_spec(self, programs: list[Program], files: dict[str, str], placement: Placement) -> LaunchSpec: ...

    async def address(self, placement: Placement, supervisor: SupervisorHandle) -> str | None:
        """The server's address, once it has one. None if it ended before that."""
        return f"http://127.0.0.1:{placement.port}"

    def owns_port(self, placement: Placement, supervisor: SupervisorHandle) -> bool:
        """False if another program has taken the port since it was chosen."""
        return True

    def eviction(self, placement: Placement, was_ready: bool) -> str | None:
        """What happened to a server that has ended through no fault of its own, so that a new one should follow."""
        return None

    def path(self, typed: str) -> Path:
        return self.server.folder / Path(typed).expanduser()

    def find(self, program: str) -> str | None:
        """Also looks beside the running Python, where the `vllm` extra puts its program."""
        if os.sep in program:
            return shutil.which(str(self.path(program)))
        # The server's PATH may be one for inside a container, which leads to no podman or sbatch.
        paths = [self.server.env.get("PATH"), os.environ.get("PATH", os.defpath), str(Path(sys.executable).parent)]
        return shutil.which(program, path=os.pathsep.join(filter(None, paths)))

    def locate(self, program: str) -> str:
        return self.find(program) or program

    def require(self, program: str, key: str) -> str:
        if found := self.find(program):
            return found
        raise SettingsError(f"{self.name}.server.{key}: the program {program} is not installed, or not on PATH.")
