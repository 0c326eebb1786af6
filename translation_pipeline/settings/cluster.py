"""The sections within `server` that belong to one launcher or one engine."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from translation_pipeline.settings.values import AnyCase, LocalPath, OneOrMore, Section, Words


class SlurmSettings(Section):
    partition: str | None = None
    """The partition to submit to."""
    account: str | None = None
    """The account to charge."""
    nodes: PositiveInt = 1
    """Nodes in each job. Only `dynamo` can use several."""
    gpus: NonNegativeInt = 1
    """GPUs on each node."""
    gpu_type: str | None = None
    """The GPUs' type in `--gres`, such as `h100`."""
    time_limit: str | None = Field(None, pattern=r"^(\d+-)?\d+(:\d+){0,2}$")
    """Each job's `sbatch --time`, in quotes."""
    setup: Annotated[list[str], OneOrMore] = Field(default_factory=list)
    """Shell lines that run before the server."""
    sbatch_args: Words = Field(default_factory=list)
    """Further flags for `sbatch`, such as `--mem=64G`."""
    container: Annotated[Literal["apptainer", "singularity"], AnyCase] = "apptainer"
    """The program that runs `image` on the node."""
    folder: LocalPath | None = None
    """A shared folder for the jobs' files. Default: below `~/.local/state`."""
    python: str | None = None
    """The nodes' Python, which needs this package. Default: the pipeline's."""
    queue_timeout: PositiveFloat = 86400
    """Seconds that a job may wait in the queue."""
    heartbeat_timeout: float = Field(120, ge=3)
    """Seconds without contact from the run before a job exits."""

    @field_validator("time_limit", mode="before")
    @classmethod
    def _quoted(cls, limit: object) -> object:
        # YAML reads a bare 4:00:00 as the number 14400, which Slurm would take for minutes.
        if isinstance(limit, int):
            raise ValueError('put it in quotes, as in "4:00:00", or "240" for minutes')
        return limit


class DynamoSettings(Section):
    backend: Annotated[Literal["vllm", "mocker"], AnyCase] = "vllm"
    """The workers. `mocker` tests a cluster with no GPU."""
    gpus_per_worker: PositiveInt = 1
    """GPUs for each worker."""
    discovery: Annotated[Literal["auto", "file", "etcd"], AnyCase] = "auto"
    """`etcd` uses etcd and NATS. `auto` does so across nodes, or when either's address is given."""
    etcd_url: str | None = Field(None, pattern=r"^[^@]+$")
    """A running etcd, with its password in `env`. Default: one is started."""
    nats_url: str | None = Field(None, pattern=r"^[^@]+$")
    """A running NATS, with its password in `env`. Default: one is started."""
    frontend_args: Words = Field(default_factory=list)
    """Further flags for the frontend. `args` go to the workers."""


class PyTritonSettings(Section):
    prompt_tensor: str = "prompts"
    """The input that takes the prompt."""
    response_tensor: str = "responses"
    """The output that holds the reply."""
    sampling_tensors: dict[str, str] = Field(default_factory=dict)
    """Inputs that are not named after their sampling key, such as `{max_tokens: max_output_len}`."""
