"""Docker, with NVIDIA's container toolkit."""

from translation_pipeline.serving.launchers.container import Container


class Docker(Container):
    program = "docker"

    def gpu_flags(self, gpus: tuple[int, ...]) -> list[str]:
        # Docker reads the value as CSV, so a list of devices needs quotes of its own.
        devices = f"device={','.join(map(str, gpus))}"
        return ["--gpus", f'"{devices}"' if len(gpus) > 1 else devices] if gpus else []
