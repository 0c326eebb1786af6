"""What a supervisor is told: how to start a server, and how to end it."""

import json
from dataclasses import asdict, dataclass, field, replace

from translation_pipeline.serving.redaction import hide


@dataclass(frozen=True)
class Program:
    argv: list[str]
    env: dict[str, str] = field(default_factory=dict, repr=False)  # on top of the run's own
    gpus: list[int] | None = None  # its share, as positions among the server's GPUs; None for all
    on_every_node: bool = False  # otherwise on the first only
    needs_entry_point: bool = False  # in a container, it runs through the image's entry point

    def seeing(self, gpus: list[str]) -> "Program":
        """Limited to its share of the server's `gpus`."""
        share = gpus if self.gpus is None else [gpus[position] for position in self.gpus]
        return replace(self, env=self.env | {"CUDA_VISIBLE_DEVICES": ",".join(share)})


@dataclass(frozen=True)
class Ending:
    """What ends a server that is not among our processes, such as a container. It is stored, so it holds no secret."""

    commands: list[list[str]] = field(default_factory=list)
    remains: list[str] = field(default_factory=list)  # a command that prints something while anything is left
    patience: float = 0  # seconds for which something may remain, while the commands are repeated
    folder: str | None = None  # private to this start: made before it, and removed last


@dataclass(frozen=True)
class Order:
    programs: list[Program]  # the server is over when any of them exits
    ending: Ending = field(default_factory=Ending)
    # Rootless Podman leaves a helper behind that all the user's containers share, so there strays are spared.
    ends_strays: bool = True
    secrets: list[str] = field(default_factory=list, repr=False)  # to keep out of the log
    files: dict[str, str] = field(default_factory=dict, repr=False)  # texts by their paths in the ending's folder
    within: list[Program] = field(default_factory=list)  # what `programs` have run elsewhere, to be shown

    @property
    def shown(self) -> list[Program]:
        return [*self.programs, *self.within]

    def hide_secrets(self, text: str) -> str:
        return hide(text, self.secrets)

    def to_json(self) -> str:
        return json.dumps(asdict(replace(self, within=[])))

    @classmethod
    def from_json(cls, line: str) -> "Order":
        values = json.loads(line)
        values["programs"] = [Program(**program) for program in values["programs"]]
        values["ending"] = Ending(**values["ending"])
        return cls(**values)
