"""CTranslate2 on the CPU, behind the small server in `serving/ctranslate2_server`."""

import sys
from importlib.util import find_spec

from translation_pipeline.errors import SettingsError
from translation_pipeline.serving.engines.engine import Engine
from translation_pipeline.serving.launch_spec import Placement, Program


class CTranslate2(Engine):
    uses_gpu = False
    takes_key = True
    has_embedding_route = True
    pins_commit = True
    unsupported = (
        *("lora", "server.prefix_caching", "server.gpu_memory_utilization", "server.gpu_memory_gib"),
        *("sampling.min_p", "sampling.frequency_penalty", "sampling.presence_penalty", "sampling.stop"),
        *("sampling.seed", "sampling.extra", "server.engine_options"),
    )

    def prepare(self) -> None:
        if self.stage.prompt != "t5" and not self.family.embeds:
            raise SettingsError(f"{self.family.name}.prompt: the ctranslate2 engine serves only t5.")

    def check_installed(self) -> None:
        if not self.server.command and self.server.launcher == "process" and not find_spec("ctranslate2"):
            raise SettingsError("The ctranslate2 engine needs the `cpu` extra: install translation-pipeline[cpu].")

    def programs(self, placement: Placement) -> list[Program]:
        command = self.server.command or [sys.executable, "-P", "-m", "translation_pipeline.serving.ctranslate2_server"]
        flags = ["--host", placement.host, "--port", str(placement.port), "--served-model-name", self.served_name]
        flags += ["--max-model-len", str(self.server.max_model_len), *["--embed"] * self.family.embeds]
        flags += self.revision_flags
        return [Program([*command, placement.model, *flags, *self.server.args], {"SERVER_API_KEY": placement.key})]
