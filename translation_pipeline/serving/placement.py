"""Where one server runs, as its launcher tells its engine."""

from dataclasses import dataclass, field

LOOPBACK, EVERY_ADDRESS = "127.0.0.1", "0.0.0.0"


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
    folder: str  # holds the engine's files, and has the same path for the server
    scratch: str  # a folder that the server may create and write to
    spare_ports: tuple[int, ...] = ()
    host: str = LOOPBACK  # the address to bind
    head: str = LOOPBACK  # the address at which the server's programs reach its first node
