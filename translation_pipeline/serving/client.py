"""The narrow interface through which a run talks to any engine."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from translation_pipeline.prompts import Reply, Request


@dataclass(frozen=True)
class Load:
    """The server's own account of its work."""

    tokens: float  # grows while it makes progress
    running: float
    waiting: float


class Client(ABC):
    @abstractmethod
    async def is_ready(self) -> bool:
        """Whether requests can be sent. Raises ServerError if waiting cannot help."""

    @abstractmethod
    async def send(self, request: Request) -> Reply:
        """One try. Raises a RequestError, or ServerError if no request can succeed."""

    async def load(self) -> Load | None:
        return None

    @abstractmethod
    async def close(self) -> None: ...
