"""Where one server runs, as its launcher tells its engine."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Placement:
    name: str  # unique to this start
    port: int
    key: str = field(repr=False)
    gpus: tuple[int, ...]
    memory_share: float | None
    model: str  # this and the next two as the server sees them
    lora: str | None
    chat_template: str | None
    host: str = "127.0.0.1"  # the address to bind
