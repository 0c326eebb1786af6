"""Apptainer, also called Singularity. Its containers are ordinary processes on the host's network."""

from dataclasses import replace
from typing import ClassVar

from translation_pipeline.errors import SettingsError
from translation_pipeline.serving.launch_spec import Placement, Program
from translation_pipeline.serving.launchers.mounts import HF_HOME, Mounts
from translation_pipeline.serving.launchers.process import Process
from translation_pipeline.settings import StageSettings

# The home folder is mounted, and the packages in it would shadow the image's.
_DEFAULTS = {"PYTHONNOUSERSITE": "1"}
# Not HF_HOME, which must be writable, as an image is not.
_MOUNTED_CACHE = {"HF_HUB_CACHE": f"{HF_HOME}/hub"}


class Apptainer(Process):
    program: ClassVar[str] = "apptainer"
    unsupported = ()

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
        self.cache_folders = self._mounts.cache_folders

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
        argv = [self.program, "run" if program.needs_entry_point else "exec", "--no-eval"]
        argv += ["--nv"] if placement.gpus else []
        argv += ["--disable-cache"] if self.server.pull == "always" else []
        for mount in (*self._mounts.specs, f"{placement.folder}:{placement.folder}"):
            argv += _mount_flags(mount)
        program, prefix = program.finding_modules({}), f"{self.program.upper()}ENV_"
        inside = _DEFAULTS | ({} if "HF_HOME" in program.env else _MOUNTED_CACHE) | program.env
        argv += [*self.server.container_args, self._image, *program.argv]
        return replace(
            program, argv=argv, env={prefix + key: value for key, value in inside.items()}, env_prefix=prefix
        )


class Singularity(Apptainer):
    program = "singularity"


def _mount_flags(mount: str) -> list[str]:
    source, destination, *options = mount.split(":")
    if "," not in source + destination:
        return ["--bind", mount]
    # In --bind a comma begins another mount, while --mount is read as CSV.
    fields = ["type=bind", f"source={source}", f"destination={destination}", *options]
    return ["--mount", ",".join('"' + field.replace('"', '""') + '"' for field in fields)]
