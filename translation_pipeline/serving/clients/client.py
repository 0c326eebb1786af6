"""The narrow interface through which a run talks to any engine."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from translation_pipeline.errors import ServerError
from translation_pipeline.prompts import Reply, Request
from translation_pipeline.serving.launch_spec import LaunchSpec
from translation_pipeline.settings import ServerSettings


@dataclass(frozen=True)
class Load:
    """The server's own account of its work."""

    tokens: float  # grows while it makes progress
    running: float
    waiting: float


class Client(ABC):
    """Its errors may quote the server in full, and should do so last: `CheckedClient` cleans and cuts them."""

    @abstractmethod
    async def is_ready(self) -> bool:
        """Whether requests can be sent. Raises ServerError if waiting cannot help."""

    @abstractmethod
    async def send(self, request: Request) -> Reply:
        """One try. Raises a RequestError, or ServerError if no request can succeed."""

    async def is_up(self) -> bool:
        """Whether a server that is not ours answers, though it may lack the model."""
        return await self.is_ready()

    async def loading(self, name: str) -> LaunchSpec | None:
        """What puts the model on a server that is not ours, and takes it off again. `name` is unique."""
        return None

    async def load(self) -> Load | None:
        return None

    @abstractmethod
    async def close(self) -> None: ...


def key_refusal(url: str, said: str) -> ServerError:
    return ServerError(f"{url} refuses the API key. See server.api_key_env. It says {said}")


def known_context(server: ServerSettings) -> int | None:
    """The context's tokens by the settings. Their default says nothing about a server that we did not start."""
    return None if server.url and "max_model_len" not in server.model_fields_set else server.max_model_len
