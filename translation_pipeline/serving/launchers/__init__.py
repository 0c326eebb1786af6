"""Where an engine runs."""

from translation_pipeline.serving.launchers.docker import Docker
from translation_pipeline.serving.launchers.launcher import Launcher
from translation_pipeline.serving.launchers.podman import Podman
from translation_pipeline.serving.launchers.process import Process

LAUNCHERS: dict[str, type[Launcher]] = {
    "process": Process,
    "podman": Podman,
    "docker": Docker,
}

__all__ = ["LAUNCHERS", "Launcher"]
