"""A stage's `server` section."""

from pathlib import Path
from typing import Annotated, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    Field,
    JsonValue,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    PrivateAttr,
    ValidationInfo,
    field_validator,
    model_validator,
)

from translation_pipeline.settings.cluster import DynamoSettings, PyTritonSettings, SlurmSettings
from translation_pipeline.settings.values import AnyCase, OneOrMore, Section, Word, Words, resolve, settings_folder


class ServerSettings(Section):
    engine: Annotated[str, AnyCase] = "vllm"
    """`vllm`, `dynamo`, `triton`, `pytriton`, `tensorrt-llm`, or `ctranslate2` (the default with `prompt: t5`)."""
    launcher: Annotated[str, AnyCase] = "process"
    """`process`, `podman`, `docker`, `apptainer`, `singularity` or `slurm`."""
    command: Words = Field(default_factory=list)
    """The program, before the model and flags. Default: the engine's, such as `vllm serve`."""
    args: Words = Field(default_factory=list)
    """Further flags for the engine."""
    engine_options: dict[str, JsonValue] = Field(default_factory=dict)
    """Further keys for Triton's `model.json` or TensorRT-LLM's YAML."""
    env: dict[str, Word] = Field(default_factory=dict, repr=False)
    """Environment variables for the server. Tokens belong here."""
    url: str | None = None
    """A server that already runs. It is never stopped, but Triton loads and unloads the model."""
    api_key_env: str = "VLLM_API_KEY"
    """The environment variable with the key for `url`."""
    served_model_name: str | None = None
    """The model's name in requests. Default: `translator`, or with `url` the stage's `model`."""
    port: int | None = Field(None, ge=1, le=65535)
    """The first replica's port. Default: a free one."""
    trusted_network: bool = False
    """Lets an engine with no key listen beyond loopback, where anybody can use it."""

    image: str | None = None
    """The container's image."""
    mounts: Annotated[list[str], OneOrMore] = Field(default_factory=list)
    """Further `host:container[:options]` mounts."""
    pull: Annotated[Literal["never", "missing", "always"], AnyCase] = "never"
    """When the image may be downloaded."""
    container_args: Words = Field(default_factory=list)
    """Further flags for the container's `run` command."""

    max_num_seqs: PositiveInt = 8
    """Sequences that one replica works on at once. Default: what fits, up to 128; with `url`, llama.cpp's slots,
    or 16 for vLLM and SGLang; otherwise 8."""
    concurrency: PositiveInt | None = None
    """Requests in flight for each replica. Default: `max_num_seqs`, times the workers with `dynamo`."""
    max_model_len: int = Field(2048, ge=64)
    """Tokens for prompt and reply together. Default: mostly 4,096; 2,048 if the model's files cannot be read."""
    prefix_caching: bool = False
    """Reuses the work on a prompt's beginning. Default: on, if the model's files can be read."""
    end_loops: bool = True
    """Asks vLLM to end a looping reply."""

    replicas: PositiveInt = 1
    """The most servers at once."""
    gpus: Annotated[list[NonNegativeInt], OneOrMore] = Field(default_factory=list)
    """GPUs as `nvidia-smi` numbers them, divided among the replicas. `[]`: none. Default: the first allowed
    ones; one each, unless the model needs more."""
    gpu_memory_utilization: float | None = Field(None, gt=0, le=1)
    """The share of each GPU's memory to take. Default: what is needed, or 0.9 if unknown."""
    gpu_memory_gib: PositiveFloat | None = None
    """The same in GiB."""
    gpu_total_gib: PositiveFloat | None = None
    """One GPU's size, where NVML cannot tell."""

    lease_timeout: NonNegativeFloat = 86400
    """Seconds to wait for another run's GPU."""
    gpu_memory_timeout: NonNegativeFloat = 600
    """Seconds to wait for free GPU memory."""
    startup_timeout: PositiveFloat = 900
    """Seconds to wait for the server to start."""
    stall_timeout: PositiveFloat = 300
    """Seconds without progress before the server is restarted."""
    request_timeout: PositiveFloat = 3600
    """Seconds before one request is sent again."""
    max_restarts: NonNegativeInt = 5
    """Restarts of one replica, reset after 1,000 successive replies."""

    slurm: SlurmSettings = Field(default_factory=SlurmSettings)
    dynamo: DynamoSettings = Field(default_factory=DynamoSettings)
    pytriton: PyTritonSettings = Field(default_factory=PyTritonSettings)

    _folder: Path = PrivateAttr()

    @property
    def folder(self) -> Path:
        """The settings file's folder, where the server runs."""
        return self._folder

    @property
    def slots(self) -> int:
        return self.concurrency or self.max_num_seqs * self.workers_per_node * self.slurm.nodes

    @property
    def workers_per_node(self) -> int:
        return max(len(self.gpus_of(0)) // self.dynamo.gpus_per_worker, 1) if self.engine == "dynamo" else 1

    def gpus_of(self, replica: int) -> tuple[int, ...]:
        """Under Slurm, which chooses the GPUs, these are positions among those of each node."""
        if self.launcher == "slurm":
            return tuple(range(self.slurm.gpus))
        each = len(self.gpus) // self.replicas
        return tuple(self.gpus[replica * each : (replica + 1) * each])

    @field_validator("url")
    @classmethod
    def _server_root(cls, url: str) -> str:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("write an address such as http://127.0.0.1:8000")
        if parts.username or parts.query:
            raise ValueError("keep keys out of the address; put one in the variable that api_key_env names")
        return parts.geturl().rstrip("/").removesuffix("/v1")

    @field_validator("mounts")
    @classmethod
    def _host_paths(cls, mounts: list[str], info: ValidationInfo) -> list[str]:
        pairs = [mount.partition(":") for mount in mounts]
        if not all(host and inside.startswith("/") for host, _, inside in pairs):
            raise ValueError("write each mount as host:/container or host:/container:ro")
        return [f"{resolve(host, info)}:{inside}" for host, _, inside in pairs]

    @model_validator(mode="after")
    def _consistent(self, info: ValidationInfo) -> Self:
        self._folder = settings_folder(info)
        if "gpus" not in self.model_fields_set:
            self.gpus.extend(range(len(self.gpus), self.replicas))
        if len(set(self.gpus)) < len(self.gpus):
            raise ValueError("gpus names a GPU twice")
        if len(self.gpus) % self.replicas:
            raise ValueError(f"{len(self.gpus)} gpus cannot be divided evenly among {self.replicas} replicas")
        if self.gpu_memory_utilization and self.gpu_memory_gib:
            raise ValueError("give gpu_memory_utilization or gpu_memory_gib, not both")
        if self.url and self.replicas > 1:
            raise ValueError("url names one server, so replicas must be 1; raise concurrency instead")
        return self

    @model_validator(mode="after")
    def _sections_in_use(self) -> Self:
        for section, key in (("slurm", "launcher"), ("dynamo", "engine"), ("pytriton", "engine")):
            if getattr(self, section).model_fields_set and getattr(self, key) != section:
                raise ValueError(f"the {section} section needs `{key}: {section}`")
        if self.launcher == "slurm" and "gpus" in self.model_fields_set:
            raise ValueError("Slurm chooses the GPUs, so leave gpus out and say how many in slurm.gpus")
        return self
