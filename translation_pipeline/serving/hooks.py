"""The moments in a server's life at which its stage may look at it."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Protocol

from translation_pipeline.prompts import Reply, Request
from translation_pipeline.serving.nvml import Gpu

Send = Callable[[Request], Awaitable[Reply]]


class Hooks(Protocol):
    def on_lease(self, gpus: Sequence[Gpu]) -> None:
        """No other run of ours holds these GPUs now, and the server is not started yet."""

    async def confirm_model(self) -> bool:
        """Raises if another model answers than the corpus's. False if the server does not say just now."""

    async def exchange(self, request: Request, send: Send) -> Reply:
        """Every request passes through here, as it leaves."""
