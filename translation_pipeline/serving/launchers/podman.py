"""Podman, which finds GPUs through the Container Device Interface."""

from translation_pipeline.serving.launchers.container import Container


class Podman(Container):
    program = "podman"

    def gpu_flags(self, gpus: tuple[int, ...]) -> list[str]:
        return [word for gpu in gpus for word in ("--device", f"nvidia.com/gpu={gpu}")]
