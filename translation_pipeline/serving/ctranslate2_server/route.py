"""What the route of every kind of model has."""

import argparse
from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any, ClassVar

from aiohttp import web

from translation_pipeline.serving.ctranslate2_server.batcher import Batcher, Job


class Route(ABC):
    path: ClassVar[str]

    def __init__(self, flags: argparse.Namespace) -> None:
        self.batcher = Batcher(self.work, flags.batch_size)

    @abstractmethod
    async def answer(self, body: dict[str, Any]) -> web.Response: ...

    @abstractmethod
    def work(self, batch: list[Job]) -> Iterable[Any]:
        """Runs on a thread."""


def error(status: int, message: str, param: str | None = None) -> web.Response:
    return web.json_response({"error": {"message": message, "param": param}}, status=status)
