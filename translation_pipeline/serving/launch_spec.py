"""One start of a server: where it runs, which programs start, and how they are cleaned up."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, replace

from translation_pipeline.serving.redaction import hide

LOOPBACK, EVERY_ADDRESS = "127.0.0.1", "0.0.0.0"


@dataclass(frozen=True)
class Placement:
    name: str  # unique to this start
    port: int
    key: str = field(repr=False)
    gpus: tuple[int | str, ...]
    memory_share: float | None
    model: str  # this and the next two as the server sees them
    lora: str | None
    chat_template: str | None
    folder: str  # holds the engine's files, and has the same path for the server
    scratch: str  # a folder that the server may create and write to
    spare_ports: tuple[int, ...] = ()
    host: str = LOOPBACK  # the address to bind
    head: str = LOOPBACK  # the address at which the server's programs reach its first node


@dataclass(frozen=True)
class Program:
    argv: list[str]
    env: dict[str, str] = field(default_factory=dict, repr=False)  # on top of the run's own
    gpus: list[int] | None = None  # its share, as positions among the server's GPUs; None for all
    on_every_node: bool = False  # otherwise on the first only
    needs_entry_point: bool = False  # in a container, it runs through the image's entry point
    modules: str | None = None  # a folder from which it must be able to import
    env_prefix: str = ""  # that carries a variable into its container, even if that starts with a clean environment

    def limited_to(self, gpus: list[str]) -> "Program":
        """The program with only its share of the server's `gpus` visible."""
        share = gpus if self.gpus is None else [gpus[position] for position in self.gpus]
        return self.with_variable("CUDA_VISIBLE_DEVICES", ",".join(share))

    def with_variable(self, name: str, value: str) -> "Program":
        return replace(self, env=self.env | {name: value, self.env_prefix + name: value})

    def finding_modules(self, inherited: Mapping[str, str]) -> "Program":
        """The program with `modules` added to the PYTHONPATH that it would have."""
        if not self.modules:
            return self
        paths = self.modules, self.env.get("PYTHONPATH", inherited.get("PYTHONPATH"))
        return replace(self, env=self.env | {"PYTHONPATH": ":".join(filter(None, paths))}, modules=None)


@dataclass(frozen=True)
class CleanupSpec:
    """What ends a server that is not among our processes, such as a container. It is stored, so it holds no secret."""

    commands: list[list[str]] = field(default_factory=list)
    remains: list[str] = field(default_factory=list)  # a command that prints something while anything is left
    timeout: float = 0  # seconds for which something may remain, while the commands are repeated
    folder: str | None = None  # private to this start: made before it, and removed last


@dataclass(frozen=True)
class LaunchSpec:
    programs: list[Program]  # the server is over when any of them exits
    cleanup: CleanupSpec = field(default_factory=CleanupSpec)
    # Rootless Podman leaves a helper behind that all the user's containers share, so it is spared.
    ends_all_descendants: bool = True
    secrets: list[str] = field(default_factory=list, repr=False)  # to keep out of the log
    files: dict[str, str] = field(default_factory=dict, repr=False)  # texts by their paths in the cleanup's folder
    files_are_public: bool = False  # so that a container's other users can read them
    remote_programs: list[Program] = field(default_factory=list)  # what `programs` run on other machines

    @property
    def all_programs(self) -> list[Program]:
        return [*self.programs, *self.remote_programs]

    def hide_secrets(self, text: str) -> str:
        return hide(text, self.secrets)

    def to_json(self) -> str:
        return json.dumps(asdict(replace(self, remote_programs=[])))

    @classmethod
    def from_json(cls, line: str) -> "LaunchSpec":
        values = json.loads(line)
        values["programs"] = [Program(**program) for program in values["programs"]]
        values["cleanup"] = CleanupSpec(**values["cleanup"])
        return cls(**values)
