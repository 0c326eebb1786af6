"""What the loads share: a slot server, and ways to run each contender against it."""

import compileall
import json
import re
import resource
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.request import urlopen

from translation_pipeline_tests.project import CLI, SCRIPTED, Project, wait_for
from translation_pipeline_tests.public_data import ntrex

SLOT_SERVER = [sys.executable, str(SCRIPTED / "slot_server.py")]
_ROOT = Path(__file__).parents[2]
_PEER = [_ROOT / ".venvs/peers/bin/python", Path(__file__).with_name("datatrove_job.py")]


@dataclass(frozen=True)
class Result:
    what: str
    value: float
    goal: float
    detail: str
    at_most: bool = False

    @property
    def holds(self) -> bool:
        return self.value <= self.goal if self.at_most else self.value >= self.goal


@dataclass(frozen=True)
class Served:
    """The server's own account, from the first request to the last reply."""

    seconds: float
    requests: int
    tokens: int
    busy: float


@contextmanager
def slot_server(
    project: Project, slots: int, token_seconds: float = 0, stage: str = "draft"
) -> Iterator[Callable[[], Served]]:
    """Points the project at a new slot server. Yields a function that reads and resets its figures."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"

    def figures() -> Served | None:
        with suppress(OSError), urlopen(f"{url}/figures") as page:
            return Served(**json.load(page))
        return None

    flags = ["--port", str(port), "--max-num-seqs", str(slots), "--token-seconds", str(token_seconds)]
    with subprocess.Popen([*SLOT_SERVER, *flags]) as server:
        try:
            wait_for(figures)
            project.set(**{stage: {"server": {"url": url, "max_num_seqs": slots}}})
            yield lambda: wait_for(figures)
        finally:
            server.kill()


def run_ours(project: Project) -> float:
    """Runs the command as a user would. Returns its peak memory in MB."""
    run = project.start(*CLI, "run")
    peak = 0.0
    while run.poll() is None:  # its rusage would count this process's memory too, from before the exec
        peak = max(peak, peak_memory(run.pid))
        time.sleep(0.05)
    if run.returncode:
        raise RuntimeError(run.printed())
    return peak


def release(project: Project, commit: str) -> Callable[[], None]:
    """A function that runs the project with a release's code, which it takes from git."""
    (code := project.folder / "release-code").mkdir()
    archive = subprocess.check_output(["git", "archive", commit, "translation_pipeline"], cwd=_ROOT)
    subprocess.run(["tar", "-x", "-C", code], input=archive, check=True)
    # Both as if installed: under PYTHONDONTWRITEBYTECODE each start would compile the package.
    for package in (code, _ROOT / "translation_pipeline"):
        compileall.compile_dir(package, quiet=1)

    def run() -> None:
        status, printed = project.call(*CLI, "run", env={"PYTHONPATH": str(code)})
        if status:
            raise RuntimeError(printed)

    return run


def peak_memory(pid: int) -> float:
    """In MB; 0 for a process that has just ended."""
    found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1000 if found else 0


def run_datatrove(project: Project) -> None:
    settings = project.settings()
    server = settings.draft.server
    status, printed = project.call(*_PEER, project.input, server.url, str(server.slots), *settings.columns)
    if status:
        raise RuntimeError(printed)


def different_sentences(count: int) -> Iterator[str]:
    """NTREX's sentences, numbered so that none is a hit in the memory."""
    english = ntrex("en")
    return (f"Item {number}, {english[number % len(english)]}" for number in range(count))


def processor_seconds(run: Callable[[], object]) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    run()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
