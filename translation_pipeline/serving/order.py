"""What a supervisor is told: how to start a server, and how to end it."""

import json
from dataclasses import asdict, dataclass, field


@dataclass(frozen=True)
class Program:
    argv: list[str]
    env: dict[str, str] = field(default_factory=dict, repr=False)  # on top of the run's own


@dataclass(frozen=True)
class Ending:
    """What ends a server that is not among our processes, such as a container. It is stored, so it holds no secret."""

    commands: list[list[str]] = field(default_factory=list)
    remains: list[str] = field(default_factory=list)  # a command that prints something while anything is left


@dataclass(frozen=True)
class Order:
    programs: list[Program]  # the server is over when any of them exits
    ending: Ending = field(default_factory=Ending)
    # Rootless Podman leaves a helper behind that all the user's containers share, so there strays are spared.
    ends_strays: bool = True
    secrets: list[str] = field(default_factory=list, repr=False)  # to keep out of the log

    def hide_secrets(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, "[hidden]")
        return text

    def to_json(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def from_json(cls, line: str) -> "Order":
        values = json.loads(line)
        programs = [Program(**program) for program in values["programs"]]
        return cls(programs, Ending(**values["ending"]), values["ends_strays"], values["secrets"])
