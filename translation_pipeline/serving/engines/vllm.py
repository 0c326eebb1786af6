"""vLLM's OpenAI-compatible server."""

import json
import os
import re
from pathlib import Path
from typing import Any, ClassVar

from translation_pipeline.errors import SettingsError
from translation_pipeline.log import get_logger
from translation_pipeline.prompts import Request
from translation_pipeline.serving import vllm_guard
from translation_pipeline.serving.clients.chat_template import ChatTemplate
from translation_pipeline.serving.clients.client import Client, Load
from translation_pipeline.serving.clients.openai_protocol import OpenAIClient
from translation_pipeline.serving.clients.other_server import LLAMA_CPP, OLLAMA, OtherServer
from translation_pipeline.serving.engines.engine import CAPACITY_FLAGS, COMMON_FLAGS, Engine
from translation_pipeline.serving.launch_spec import Placement, Program
from translation_pipeline.units import some

log = get_logger(__name__)
ADAPTER_NAME = "adapter"
_KEY_FILE, _GUARD_MODULE = "key.yaml", "translation_guard"
_LORA_RANKS = (8, 16, 32, 64, 128, 256, 320, 512)
# Twelve equal runs of up to 20 tokens: well past a long number, a row of dots or a real refrain.
_LOOP = {"max_pattern_size": 20, "min_pattern_size": 2, "min_count": 12}
_VERSION = re.compile(r'"version":\s*"(\d{1,9})\.(\d{1,9})')
_METRIC = re.compile(
    r"^vllm:(prompt_tokens_total|generation_tokens_total|num_requests_running|num_requests_waiting)(?:\{.*\})? (\S+)",
    re.M,
)


class Vllm(Engine):
    takes_key = True
    takes_template_file = True
    has_embedding_route = True
    pins_commit = True
    unsupported = ("server.engine_options",)
    own_flags: ClassVar[dict[str, str]] = {
        **COMMON_FLAGS,
        **CAPACITY_FLAGS,
        "--api-key": "each start gets a random key",
        "--hf-token": "a command line is public, so set HF_TOKEN in the environment",
        "--gpu-memory-utilization": "set server.gpu_memory_utilization",
    }

    def prepare(self) -> None:
        if self.stage.prompt == "t5" and not (self.server.url or self.server.command):
            raise SettingsError(f"{self.family.name}.server.engine: vLLM cannot serve T5; use ctranslate2.")

    @property
    def renders_chats(self) -> bool:
        return self.stage.route == "completions"  # for `auto`, the client asks the server's version

    def programs(self, placement: Placement) -> list[Program]:
        command = self.server.command or ["vllm", "serve"]
        address = ["--host", placement.host, "--port", str(placement.port)]
        flags = [*self.flags(placement), "--middleware", f"{_GUARD_MODULE}.{vllm_guard.Guard.__name__}"]
        env = {"VLLM_NO_USAGE_STATS": "1", vllm_guard.DIGEST_VARIABLE: vllm_guard.digest(placement.key.encode())}
        if not self._reads_key_file:
            env["VLLM_API_KEY"] = placement.key
        else:
            flags += ["--config", f"{placement.folder}/{_KEY_FILE}"]
            if "VLLM_API_KEY" in os.environ:  # another server's key, which must stay out of the cache too
                env["VLLM_API_KEY"] = ""
        return [
            Program([*command, placement.model, *address, *flags, *self.server.args], env, modules=placement.folder)
        ]

    def files(self, placement: Placement) -> dict[str, str]:
        guard = {f"{_GUARD_MODULE}.py": Path(vllm_guard.__file__).read_text("utf-8")}
        # Not in VLLM_API_KEY: 0.18 makes that part of its compile cache's key, and writes it into the cache.
        return guard | ({_KEY_FILE: f'api-key: "{placement.key}"\n'} if self._reads_key_file else {})

    def flags(self, placement: Placement) -> list[str]:
        flags = ["--served-model-name", self.served_name, *capacity_flags(self, placement, len(placement.gpus))]
        if placement.lora:
            flags += ["--enable-lora", "--lora-modules", f"{ADAPTER_NAME}={placement.lora}"]
        if rank := max_lora_rank(self.stage.lora):
            flags += ["--max-lora-rank", str(rank)]
        if placement.chat_template:
            flags += ["--chat-template", placement.chat_template]
        return [*flags, *self.revision_flags, *self.family.vllm_flags]

    def client(self, url: str, key: str | None) -> Client:
        return VllmClient(url, key, self)

    @property
    def requested_name(self) -> str:
        if self.stage.lora and self.server.url:
            return self.server.served_model_name or self.stage.lora.name
        return ADAPTER_NAME if self.stage.lora else self.served_name

    @property
    def _reads_key_file(self) -> bool:
        """vLLM takes only one --config, and a container's other users cannot read our file."""
        other_user = any(re.match(r"-u|--user(=|$)", word) for word in self.server.container_args)
        return not other_user and "--config" not in self.given_flags()


def max_lora_rank(lora: Path | None) -> int | None:
    """vLLM refuses an adapter above rank 16 unless it is told."""
    try:
        rank = json.loads((lora / "adapter_config.json").read_bytes())["r"] if lora else None
        return next(allowed for allowed in _LORA_RANKS if allowed >= rank) if rank else None
    except (OSError, ValueError, LookupError, TypeError, StopIteration):
        return None  # vLLM says what is wrong with it


def capacity_flags(engine: Engine, placement: Placement, gpu_count: int) -> list[str]:
    """Our settings as the flags of any program that takes vLLM's."""
    server, given = engine.server, engine.given_flags()
    flags = ["--max-num-seqs", str(server.max_num_seqs), "--max-model-len", str(server.max_model_len)]
    if not given & {"--enable-prefix-caching", "--no-enable-prefix-caching"}:
        flags.append("--enable-prefix-caching" if server.prefix_caching else "--no-enable-prefix-caching")
    if placement.memory_share:
        flags += ["--gpu-memory-utilization", str(placement.memory_share)]
    if gpu_count > 1 and not given & {"--tensor-parallel-size", "-tp", "--pipeline-parallel-size", "-pp"}:
        flags += ["--tensor-parallel-size", str(gpu_count)]
    return flags


class VllmClient(OpenAIClient):
    def __init__(self, url: str, key: str | None, engine: Vllm) -> None:
        super().__init__(url, key, engine.requested_name, engine.server, engine.template)
        self._engine = engine
        self._is_identified = False

    async def is_ready(self) -> bool:
        if not await super().is_ready():
            return False
        if not self._is_identified:
            await self._identify()
            self._is_identified = True
        return True

    def route(self, request: Request) -> tuple[str, dict[str, Any]]:
        path, body = super().route(request)
        if self._engine.server.end_loops and not (request.may_loop or request.to_embed):
            body.setdefault("repetition_detection", _LOOP)
        return path, body

    async def load(self) -> Load | None:
        if not (sums := await self.metrics(_METRIC)):
            return None
        tokens = sums["prompt_tokens_total"] + sums["generation_tokens_total"]
        return Load(tokens, sums["num_requests_running"], sums["num_requests_waiting"])

    async def _identify(self) -> None:
        """Finds out which server this is, and which route leaves our prompts unchanged."""
        family, stage = self._engine.family, self._engine.stage
        found = _VERSION.search(await self.get("/version") or "")
        if stage.server.url and (kind := await self._kind(has_version=bool(found))) != "vllm":
            self.other_server = OtherServer(kind, family)
            # A server with one model answers to any name. Ollama lists a name with its tag.
            if not {self.model, f"{self.model}:latest"} & self._served.keys():
                log.warning("%s.server.url lists %s, and not %s.", family.name, some(list(self._served)), self.model)
        is_too_old = found is not None and (int(found[1]), int(found[2])) < family.chat_route_since
        drops_fields = is_too_old or (self.other_server and family.chat_route_since)
        if stage.route == "auto" and (drops_fields or (self.other_server and stage.chat_template)):
            try:
                self.template = ChatTemplate(stage, download=False)
                log.info("This server would change the prompt, so the chat template is rendered here.")
            except SettingsError as error:
                log.warning("This server may drop the message's fields. %s", error)
        if stage.server.url and stage.chat_template and not self.template:
            log.warning("%s.chat_template is not used, as the server has its own. Set route: completions.", family.name)
        if self.other_server:
            self.other_server.check_prompts(renders_chats=self.template is not None)

    async def _kind(self, has_version: bool) -> str:
        listed = self._served.get(self.model) or next(iter(self._served.values()), {})
        owner = str(listed.get("owned_by") or "")
        if owner in ("vllm", LLAMA_CPP):
            return owner
        if has_version and not owner:
            return "vllm"
        return OLLAMA if owner == "library" or _VERSION.search(await self.get("/api/version") or "") else owner
