"""Where an engine runs."""

from translation_pipeline.serving.launchers.apptainer import Apptainer, Singularity
from translation_pipeline.serving.launchers.container import Docker, Podman
from translation_pipeline.serving.launchers.launcher import Launcher
from translation_pipeline.serving.launchers.process import Process
from translation_pipeline.serving.launchers.slurm.launcher import Slurm

LAUNCHERS: dict[str, type[Launcher]] = {
    "process": Process,
    "podman": Podman,
    "docker": Docker,
    "apptainer": Apptainer,
    "singularity": Singularity,
    "slurm": Slurm,
}
