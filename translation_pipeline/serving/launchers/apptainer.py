"""Apptainer, also called Singularity. Its containers are ordinary processes on the host's network."""

from dataclasses import replace
from typing import ClassVar

from translation_pipeline.errors import SettingsError
from translation_pipeline.serving.launchers.mounts import HF_HOME, Mounts
from translation_pipeline.serving.launchers.process import Process
from translation_pipeline.serving.order import Program
from translation_pipeline.serving.placement import Placement
from translation_pipeline.settings import StageSettings

# The home folder is mounted, and the packages in it would shadow the image's.
_DEFAULTS = {"HF_HOME": HF_HOME, "PYTHONNOUSERSITE": "1"}


class Apptainer(Process):
    program: ClassVar[str] = "apptainer"
    cannot_honour = ()

    def __init__(self, name: str, stage: StageSettings) -> None:
        super().__init__(name, stage)
        image, pull = self.server.image, self.server.pull
        if not image:
            raise SettingsError(f"{name}.server.image: the {self.program} launcher needs an image.")
        self._file = None if "://" in image else self.path(image)
        if self._file and pull != "never":
            raise SettingsError(f"{name}.server.pull: {image} is a file. To download, name docker://{image}.")
        if not self._file and pull == "never":
            raise SettingsError(
                f"{name}.server.image: {image} would be downloaded. "
                f"Make a file of it with `{self.program} pull`, or set pull: missing."
            )
        self._image = str(self._file or image)
        self._mounts = Mounts(name, stage)

    def check(self, programs: list[Program]) -> None:
        self.require(self.program, "launcher")
        self.check_files()

    def check_files(self) -> None:
        if self._file and not self._file.exists():
            raise SettingsError(f"{self.name}.server.image: {self._file} does not exist.")
        self._mounts.check()

    def place(self, placement: Placement) -> Placement:
        return self._mounts.seen(placement)

    def wrap(self, program: Program, placement: Placement) -> Program:
        # Without --no-eval, a shell in the container expands $(...) in the variables' values.
        argv = [self.program, "exec", "--no-eval"]
        argv += ["--nv"] if placement.gpus else []
        argv += ["--disable-cache"] if self.server.pull == "always" else []
        for mount in (*self._mounts.specs, f"{placement.folder}:{placement.folder}"):
            # The value is read as CSV, in which a comma would begin another mount.
            argv += ["--bind", '"' + mount.replace('"', '""') + '"' if "," in mount or '"' in mount else mount]
        env = {f"{self.program.upper()}ENV_{key}": value for key, value in (_DEFAULTS | program.env).items()}
        return replace(program, argv=[*argv, *self.server.container_args, self._image, *program.argv], env=env)


class Singularity(Apptainer):
    program = "singularity"
