"""The files through which a run and its job talk. The folder is private, on a file system that both see."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

SCRIPT, JOB, SPEC, OUTPUT = "job.sh", "job.json", "spec.json", "output"
HEARTBEAT = "heartbeat"  # from the follower: a count, and the first node's address
WAITING = "waiting"  # from the follower: why the job has not begun
PROGRESS = "progress"  # from the job: one of the next two
LISTENING, ENDED = "listening", "ended"
# These exist from the start, since NFS remembers for a while that a file did not.
MESSAGES = (OUTPUT, HEARTBEAT, WAITING, PROGRESS)
PORT_TAKEN = 98  # the job's exit status, by which the run knows to try another


@dataclass(frozen=True)
class Job:
    head: str  # stands in the launch spec for the first node's address
    ports: list[int]  # the server's comes first
    heartbeat_timeout: float


class JobFolder:
    def __init__(self, path: str) -> None:
        self.path = Path(path)

    def read(self, name: str) -> str:
        try:
            return (self.path / name).read_text("utf-8")
        except OSError:
            return ""

    def write(self, name: str, text: str) -> None:
        with suppress(OSError):  # the other side then takes us for gone
            (self.path / name).write_text(f"{text}\n", "utf-8")

    def message(self, name: str) -> str:
        """Empty also while it is being written."""
        text = self.read(name)
        return text[:-1] if text.endswith("\n") else ""

    def head(self) -> str:
        return self.message(HEARTBEAT).partition(" ")[2]

    def job(self) -> Job:
        return Job(**json.loads(self.read(JOB)))
