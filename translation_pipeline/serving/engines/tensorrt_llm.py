"""TensorRT-LLM's OpenAI-compatible server, `trtllm-serve`."""

import yaml

from translation_pipeline.errors import SettingsError
from translation_pipeline.serving.engines.engine import COMMON_FLAGS, Engine
from translation_pipeline.serving.launch_spec import Placement, Program

_OPTIONS_FILE = "options.yaml"


class TensorRtLlm(Engine):
    # Its own memory fraction is of what the weights leave free, so it cannot keep to a share of the whole.
    unsupported = ("lora", "server.end_loops", "server.gpu_memory_utilization", "server.gpu_memory_gib")
    own_flags = COMMON_FLAGS | {
        "--max-batch-size": "set server.max_num_seqs",
        "--max-seq-len": "set server.max_model_len",
        "--extra-llm-api-options": "put that file's keys in server.engine_options",
        "--config": "put that file's keys in server.engine_options",
    }

    def prepare(self) -> None:
        self.refuse_options(max_batch_size="max_num_seqs", max_seq_len="max_model_len")
        cache = self.server.engine_options.get("kv_cache_config", {})
        if not isinstance(cache, dict) or "enable_block_reuse" in cache:
            raise SettingsError(
                f"{self.family.name}.server.engine_options: kv_cache_config holds further keys, "
                "but for enable_block_reuse set server.prefix_caching."
            )
        self._cache = cache | {"enable_block_reuse": self.server.prefix_caching}

    def programs(self, placement: Placement) -> list[Program]:
        server = self.server
        flags = ["--host", placement.host, "--port", str(placement.port), "--served_model_name", self.served_name]
        flags += ["--max_batch_size", str(server.max_num_seqs), "--max_seq_len", str(server.max_model_len)]
        flags += ["--extra_llm_api_options", f"{placement.folder}/{_OPTIONS_FILE}"]
        if len(placement.gpus) > 1 and not self.given_flags() & {"--tp-size", "--pp-size", "--tensor-parallel-size"}:
            flags += ["--tp_size", str(len(placement.gpus))]
        argv = [*(server.command or ["trtllm-serve"]), placement.model, *flags, *server.args]
        return [Program(argv, needs_entry_point=True)]  # its images set the library path there

    def files(self, placement: Placement) -> dict[str, str]:
        return {_OPTIONS_FILE: yaml.safe_dump(self.server.engine_options | {"kv_cache_config": self._cache})}
