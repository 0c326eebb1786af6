"""What every engine has."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar, NoReturn

from translation_pipeline.errors import SettingsError
from translation_pipeline.prompts import Family
from translation_pipeline.serving.clients.chat_template import ChatTemplate
from translation_pipeline.serving.clients.client import Client
from translation_pipeline.serving.clients.openai_protocol import OpenAIClient
from translation_pipeline.serving.launch_spec import Placement, Program

COMMON_FLAGS = {
    "--host": "the launcher chooses the address",
    "--port": "set server.port",
    "--served-model-name": "set server.served_model_name",
}
CAPACITY_FLAGS = {"--max-num-seqs": "set server.max_num_seqs", "--max-model-len": "set server.max_model_len"}


class Engine(ABC):
    uses_gpu: ClassVar[bool] = True
    takes_key: ClassVar[bool] = False  # from a file or its environment, as a command line is public
    takes_template_file: ClassVar[bool] = False
    has_chat_route: ClassVar[bool] = True
    has_embedding_route: ClassVar[bool] = False
    pins_commit: ClassVar[bool] = False  # it can be told which commit of a model on the Hub to load
    spans_nodes: ClassVar[bool] = False
    spare_ports: ClassVar[int] = 0  # how many it needs besides its own
    unsupported: ClassVar[tuple[str, ...]] = ()  # keys of the stage's settings, which are then refused
    own_flags: ClassVar[dict[str, str]] = {}  # flags that `args` may not repeat, and the setting for each

    def __init__(self, family: Family) -> None:
        self.family = family
        self.stage = family.stage
        self.server = family.stage.server
        if family.embeds and not self.has_embedding_route:
            raise SettingsError(f"{family.name}.server.engine: an embedding model needs vllm or ctranslate2.")
        for key in self.unsupported:
            *section, leaf = key.split(".")
            owner = getattr(self.stage, *section) if section else self.stage
            if leaf in owner.model_fields_set and getattr(owner, leaf):
                self.refuse(key)
        for flag in self.given_flags() & self.own_flags.keys():
            raise SettingsError(f"{family.name}.server.args: leave {flag} out; {self.own_flags[flag]}.")
        if self.server.slurm.nodes > 1 and not self.spans_nodes:
            raise SettingsError(f"{family.name}.server.slurm.nodes: only dynamo spans nodes; raise replicas instead.")
        if self.stage.chat_template and not (self.renders_chats or self.takes_template_file):
            self.refuse("chat_template", "it with route: chat")
        if self.stage.route == "chat" and not self.has_chat_route:
            self.refuse("route")
        self.prepare()

    def prepare(self) -> None:  # noqa: B027
        """Refuses what else the engine cannot do."""

    def check_installed(self) -> None:  # noqa: B027
        """Refuses if something besides the program is missing. It is called only when a server is needed."""

    @abstractmethod
    def programs(self, placement: Placement) -> list[Program]: ...

    def files(self, placement: Placement) -> dict[str, str]:
        """Texts by their paths within `placement.folder`, written before the programs start."""
        return {}

    def client(self, url: str, key: str | None) -> Client:
        return OpenAIClient(url, key, self.served_name, self.server, self.template)

    @property
    def binds_every_address(self) -> bool:
        """Whether it does so on some port even when it is told to keep to loopback."""
        return False

    @property
    def renders_chats(self) -> bool:
        """Whether chats are made into text here, and not by the server."""
        if not self.has_chat_route:
            return True
        if self.stage.route != "auto":
            return self.stage.route == "completions"
        # Most servers take no template file, and drop the fields that a family adds to a message.
        return bool(self.stage.chat_template or self.family.chat_route_since)

    @cached_property
    def template(self) -> ChatTemplate | None:
        return ChatTemplate(self.stage) if self.family.chats and self.renders_chats else None

    @property
    def served_name(self) -> str:
        return self.server.served_model_name or (self.stage.model if self.server.url else "translator")

    @property
    def requested_name(self) -> str:
        return self.served_name

    @property
    def revision_flags(self) -> list[str]:
        commit = self.stage.commit
        return ["--revision", commit] if commit and "--revision" not in self.given_flags() else []

    def refuse(self, key: str, what: str = "it") -> NoReturn:
        raise SettingsError(f"{self.family.name}.{key}: the {self.server.engine} engine cannot honour {what}.")

    def refuse_options(self, **settings: str) -> None:
        """Refuses those of `engine_options` that have a setting of their own."""
        for key in self.server.engine_options.keys() & settings.keys():
            raise SettingsError(
                f"{self.family.name}.server.engine_options: leave {key} out; set server.{settings[key]}."
            )

    def given_flags(self) -> set[str]:
        return {word.partition("=")[0].replace("_", "-") for word in (*self.server.command, *self.server.args)}
