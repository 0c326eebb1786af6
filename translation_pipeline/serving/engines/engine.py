"""What every engine has."""

from abc import ABC, abstractmethod
from operator import attrgetter
from typing import ClassVar

from translation_pipeline.errors import SettingsError
from translation_pipeline.prompts import Family
from translation_pipeline.serving.client import Client
from translation_pipeline.serving.order import Program
from translation_pipeline.serving.placement import Placement


class Engine(ABC):
    uses_gpu: ClassVar[bool] = True
    cannot_honour: ClassVar[tuple[str, ...]] = ()  # keys of the stage's settings, which are then refused
    own_flags: ClassVar[dict[str, str]] = {}  # flags that `args` may not repeat, and the setting for each

    def __init__(self, family: Family) -> None:
        self.family = family
        self.stage = family.stage
        self.server = family.stage.server
        for key in self.cannot_honour:
            if attrgetter(key)(self.stage):
                raise SettingsError(f"{family.name}.{key}: the {self.server.engine} engine cannot honour it.")
        for flag in self.given_flags() & self.own_flags.keys():
            raise SettingsError(f"{family.name}.server.args: leave {flag} out; {self.own_flags[flag]}.")
        self.prepare()

    def prepare(self) -> None:  # noqa: B027
        """Refuses what else the engine cannot do."""

    def check_installed(self) -> None:  # noqa: B027
        """Refuses if something besides the program is missing. It is called only when a server is needed."""

    @abstractmethod
    def programs(self, placement: Placement) -> list[Program]: ...

    @abstractmethod
    def client(self, url: str, key: str | None) -> Client: ...

    @property
    def served_name(self) -> str:
        return self.server.served_model_name or (self.stage.model if self.server.url else "translator")

    def given_flags(self) -> set[str]:
        return {word.partition("=")[0].replace("_", "-") for word in (*self.server.command, *self.server.args)}
