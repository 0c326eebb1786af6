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
    """Where the engine runs: `process`, `podman`, `docker`, `apptainer`, `singularity` or `slurm`."""
    command: Words = Field(default_factory=list)
    """The program, to which the model and the flags are appended. Default: the engine's own, such as `vllm serve`."""
    args: Words = Field(default_factory=list)
    """Further flags for the engine, as they are."""
    engine_options: dict[str, JsonValue] = Field(default_factory=dict)
    """Further keys for the engine's own file: Triton's `model.json`, or TensorRT-LLM's YAML."""
    env: dict[str, Word] = Field(default_factory=dict, repr=False)
    """Environment variables for the server. Tokens belong here."""
    url: str | None = None
    """A server that already runs. It is neither started nor stopped; a Triton has the model loaded and unloaded."""
    api_key_env: str = "VLLM_API_KEY"
    """With `url`: the environment variable that holds the server's key."""
    served_model_name: str | None = None
    """The model's name in requests. Default: `translator`, or with `url` the stage's `model`."""
    port: int | None = Field(None, ge=1, le=65535)
    """The first replica's port. Default: a free one."""
    trusted_network: bool = False
    """Lets an engine that takes no key listen beyond loopback, where anybody who reaches it can use it."""

    image: str | None = None
    """The container's image."""
    mounts: Annotated[list[str], OneOrMore] = Field(default_factory=list)
    """Further `host:container[:options]` mounts. The model, adapter and chat template are mounted for you."""
    pull: Annotated[Literal["never", "missing", "always"], AnyCase] = "never"
    """When the image may be downloaded."""
    container_args: Words = Field(default_factory=list)
    """Further flags for the container's `run` command."""

    max_num_seqs: PositiveInt = 8
    """Sequences that one replica works on at once. Default: what its memory holds, up to 128; with `url`,
    llama.cpp's slots, or 16 for vLLM and SGLang; otherwise 8."""
    concurrency: PositiveInt | None = None
    """Requests in flight for each replica. Default: `max_num_seqs`, times the workers with `dynamo`."""
    max_model_len: int = Field(2048, ge=64)
    """Tokens of context, for prompt and reply together. Default: what the family needs, mostly 4,096, within the
    model's limit; 2,048 where its files cannot be read."""
    prefix_caching: bool = False
    """Whether the engine reuses the work on a prompt's beginning. Default: yes, where the model's files can be read."""
    end_loops: bool = True
    """Whether vLLM is asked to end a reply that has begun to loop."""

    replicas: PositiveInt = 1
    """The most servers that run side by side."""
    gpus: Annotated[list[NonNegativeInt], OneOrMore] = Field(default_factory=list)
    """GPUs as `nvidia-smi` numbers them, divided evenly among the replicas. `[]`: none. Default: one each,
    the first that `CUDA_VISIBLE_DEVICES` allows."""
    gpu_memory_utilization: float | None = Field(None, gt=0, le=1)
    """The share of each GPU's memory to take. Default: what the model and its cache need; 0.9 where that is unknown."""
    gpu_memory_gib: PositiveFloat | None = None
    """The same in GiB."""
    gpu_total_gib: PositiveFloat | None = None
    """One GPU's size, which turns `gpu_memory_gib` into a share where NVML cannot tell."""

    lease_timeout: NonNegativeFloat = 86400
    """Seconds to wait for another run to give a GPU back."""
    gpu_memory_timeout: NonNegativeFloat = 600
    """Seconds to wait for the memory asked for to be free."""
    startup_timeout: PositiveFloat = 900
    """Seconds that the server may take to become ready."""
    stall_timeout: PositiveFloat = 300
    """Seconds with requests in flight and no progress, after which the server is restarted."""
    request_timeout: PositiveFloat = 3600
    """Seconds after which one request is sent again, even if others make progress."""
    max_restarts: NonNegativeInt = 5
    """Restarts of one replica, counted afresh after 1,000 replies in a row."""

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
