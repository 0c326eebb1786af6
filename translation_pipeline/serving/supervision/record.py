"""A supervisor's record of what it runs, from which anyone can end it: the supervisor itself or, if it died, a run."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

import platformdirs
import psutil

from translation_pipeline.serving.launch_spec import CleanupSpec

GRACE_SECONDS = 3
MARK_VARIABLE = "TRANSLATION_SERVER_MARK"
_KILL_SECONDS = 5
_COMMAND_SECONDS = 30
_CLEANUP_KEYS = ("commands", "remains", "patience", "folder")  # as stored, which runs of other releases read too


def records_folder() -> Path:
    """One for each user, since a record holds commands, and for each host, since a home may be shared."""
    return platformdirs.user_state_path("translation-pipeline") / "servers" / socket.gethostname()


@dataclass
class Record:
    cleanup: CleanupSpec
    supervisor: tuple[int, float]
    processes: list[tuple[int, float]] = field(default_factory=list)  # an id with its start, as ids are reused
    mark: str = ""  # in the environment of all its processes, also of those born after the supervisor's death

    @classmethod
    def read(cls, path: Path) -> "Record":
        values = json.loads(path.read_bytes())
        cleanup = CleanupSpec(*(values["ending"][key] for key in _CLEANUP_KEYS))
        return cls(cleanup, values["supervisor"], values["processes"], values["mark"])

    def write(self, path: Path) -> None:
        unfinished = path.with_suffix(".tmp")
        values = asdict(self)
        values["ending"] = dict(zip(_CLEANUP_KEYS, values.pop("cleanup").values(), strict=True))
        unfinished.write_text(json.dumps(values))
        unfinished.replace(path)

    def is_abandoned(self) -> bool:
        return not _alive([self.supervisor])

    def end(self) -> bool:
        """Ends all that is recorded, and says whether it is gone."""
        groups: set[int | None] = set()
        self._kill_processes(groups)
        gone = self._run_cleanup() and not self._processes_left(groups)
        if gone and self.cleanup.folder:
            shutil.rmtree(self.cleanup.folder, ignore_errors=True)
        return gone

    def _run_cleanup(self) -> bool:
        began = time.monotonic()
        while True:
            for command in self.cleanup.commands:
                output_of(command)
            if not (self.cleanup.remains and output_of(self.cleanup.remains)):
                return True
            waited = time.monotonic() - began
            if waited >= self.cleanup.timeout:
                return False
            time.sleep(min(0.2 + waited / 10, 2))

    def _kill_processes(self, groups: set[int | None]) -> None:
        deadline = time.monotonic() + _KILL_SECONDS
        while (left := self._processes_left(groups)) and time.monotonic() < deadline:
            for process in left:
                with suppress(psutil.Error):
                    process.kill()
            time.sleep(0.02)

    def _processes_left(self, groups: set[int | None]) -> set[psutil.Process]:
        """What descends from the server. `groups` collects its process groups, which outlive their known members."""
        recorded = _alive(self.processes)
        marked, descendants = [], []
        if self.mark and self.is_abandoned():
            marked = [process for process in psutil.process_iter() if _mark_of(process) == self.mark]
            for process in (*recorded, *marked):
                with suppress(psutil.Error):
                    descendants += process.children(recursive=True)
        # Another program can pass the mark on, so a marked process's group is ours only in a session that we began.
        sessions = {self.supervisor[0], *(process.pid for process in (*recorded, *marked))}
        in_our_sessions = [process for process in marked if group_of(process.pid, session=True) in sessions]
        groups |= {group_of(process.pid) for process in (*recorded, *in_our_sessions)}
        members = [process for process in psutil.process_iter() if group_of(process.pid) in groups]
        spared = (None, os.getpgrp())
        return {one for one in (*members, *marked, *descendants) if is_live(one) and group_of(one.pid) not in spared}


def end_abandoned_servers() -> list[str]:
    """Ends what dead supervisors left, and returns those servers' names."""
    ended = []
    for path in records_folder().glob("*.json"):
        with suppress(OSError, ValueError):  # another run may be doing the same
            record = Record.read(path)
            if record.is_abandoned() and record.end():
                path.unlink()
                ended.append(path.stem)
    return ended


def identity(process: psutil.Process) -> tuple[int, float]:
    try:
        # Counted from the boot, so that setting the clock changes nothing.
        return process.pid, round(process.create_time() - psutil.boot_time(), 1)
    except psutil.Error:
        return process.pid, -1.0


def is_live(process: psutil.Process) -> bool:
    try:
        # A process whose first thread has exited shows as a zombie while the others still free its memory.
        return process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
    except psutil.Error:
        return False


def group_of(pid: int, session: bool = False) -> int | None:
    try:
        return os.getsid(pid) if session else os.getpgid(pid)
    except OSError:
        return None


def _mark_of(process: psutil.Process) -> str | None:
    try:
        return process.environ().get(MARK_VARIABLE)
    except (psutil.Error, OSError):
        return None


def _alive(identities: list[tuple[int, float]]) -> list[psutil.Process]:
    found = []
    for pid, started in identities:
        with suppress(psutil.Error):
            process = psutil.Process(pid)
            if abs(identity(process)[1] - started) < 1.5 and is_live(process):
                found.append(process)
    return found


def output_of(command: list[str]) -> bytes:
    try:
        done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_COMMAND_SECONDS)
    except FileNotFoundError:
        return b""
    except subprocess.TimeoutExpired:
        return b"no answer"
    return done.stdout.strip()
