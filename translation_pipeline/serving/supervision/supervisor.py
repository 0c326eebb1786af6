"""The process that owns a server: `python -m translation_pipeline.serving.supervision.supervisor RECORD LOG`.

It reads a launch spec from standard input and ends the server when that pipe closes, as it does however the run dies.
It inherits the GPU leases, so they last until the server is gone.
"""

import ctypes
import os
import select
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

import psutil

from translation_pipeline.serving.launch_spec import LaunchSpec
from translation_pipeline.serving.supervision.record import (
    GRACE_SECONDS,
    MARK_VARIABLE,
    Record,
    group_of,
    identity,
    is_live,
)

_PR_SET_CHILD_SUBREAPER = 36
_TICK_SECONDS = 0.05
_TICKS_BETWEEN_RECORDS = 10


class Supervisor:
    def __init__(self, spec: LaunchSpec, record_path: Path, log: BinaryIO, keep_running: Callable[[], bool]) -> None:
        """`keep_running` is called in a loop, so it must pause for a moment."""
        self._keep_running = keep_running
        self._spec = spec
        self._record = Record(
            spec.cleanup, identity(psutil.Process()), mark=os.urandom(8).hex() * spec.ends_all_descendants
        )
        self._record_path = record_path
        self._log = log
        self._children: list[subprocess.Popen[bytes]] = []
        self._signalled = False

    def run(self) -> bool:
        """Says whether the server is gone."""
        for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, self._on_signal)
        if sys.platform == "linux":  # orphans become our children, so none can slip away
            ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
        output, into_output = os.pipe()
        copier = threading.Thread(target=self._copy_to_log, args=(output,), daemon=True)
        copier.start()
        try:
            self._record.write(self._record_path)
            self._write_files()
            self._start(into_output)
            self._watch()
        except OSError as error:
            self._write_log(f"The server cannot be started: {error}")
        finally:
            os.close(into_output)
            copier.join(0.1 if self._exited() else 0)
            gone = self._end()
        copier.join(0.5)
        return gone

    def _write_files(self) -> None:
        if folder := self._spec.cleanup.folder:
            Path(folder).mkdir(parents=True, mode=0o700)
            for name, text in self._spec.files.items():
                path = Path(folder, name)
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch(0o600)
                path.write_text(text, "utf-8")
                if self._spec.files_are_public:
                    path.chmod(0o644)
                    path.parent.chmod(0o755)

    def _start(self, output: int) -> None:
        for program in self._spec.programs:
            env = os.environ | program.env | {MARK_VARIABLE: self._record.mark}
            env["PATH"] = _path_with_folder_of(program.argv[0], env.get("PATH", os.defpath))
            self._children.append(
                subprocess.Popen(
                    program.argv, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=output, process_group=0
                )
            )

    def _watch(self) -> None:
        tick = 0
        while not self._signalled and not self._exited():
            if tick % _TICKS_BETWEEN_RECORDS == 0:
                self._record_processes()
            if not self._keep_running():
                return
            tick += 1

    def _end(self) -> bool:
        exited = self._exited()
        self._record_processes()
        for child in self._children:
            with suppress(OSError):
                os.killpg(child.pid, signal.SIGTERM)
        deadline = time.monotonic() + GRACE_SECONDS
        while len(self._exited()) < len(self._children) and time.monotonic() < deadline:
            time.sleep(0.01)
        self._record_processes()
        gone = self._record.end()
        if self._record_processes():  # born while the others were killed
            gone = self._record.end()
        with suppress(ChildProcessError):
            while os.waitpid(-1, os.WNOHANG)[0]:
                pass
        for child in exited:
            self._write_log(f"The server's process exited with status {child.returncode}.")
        if gone:
            self._record_path.unlink(missing_ok=True)
        return gone

    def _record_processes(self) -> bool:
        groups = {child.pid for child in self._children}
        ours = [
            identity(process)
            for process in psutil.Process().children(recursive=True)
            if is_live(process) and (self._spec.ends_all_descendants or group_of(process.pid) in groups)
        ]
        if ours != self._record.processes:
            self._record.processes = ours
            with suppress(OSError):  # a full disk must not stop the cleanup
                self._record.write(self._record_path)
        return bool(ours)

    def _exited(self) -> list[subprocess.Popen[bytes]]:
        return [child for child in self._children if child.poll() is not None]

    def _on_signal(self, *_: object) -> None:
        self._signalled = True

    def _copy_to_log(self, output: int) -> None:
        for line in os.fdopen(output, "rb"):
            self._write_log(line.decode(errors="replace").rstrip("\n"))

    def _write_log(self, line: str) -> None:
        with suppress(OSError, ValueError):
            self._log.write(f"{self._spec.hide_secrets(line)}\n".encode())


def _path_with_folder_of(program: str, path: str) -> str:
    """A server runs tools that are installed beside it, as FlashInfer runs `ninja`. `program` may be a link to it."""
    if not (found := shutil.which(program, path=path)):
        return path
    folders = dict.fromkeys(str(file.parent) for file in (Path(found).absolute(), Path(found).resolve()))
    return os.pathsep.join([*(folder for folder in folders if folder not in path.split(os.pathsep)), path])


def _pipe_is_open() -> bool:
    return not select.select([sys.stdin], [], [], _TICK_SECONDS)[0]


def main() -> int:
    line = sys.stdin.readline()
    if not line.endswith("\n"):  # the run died before it sent the spec
        return 0
    with Path(sys.argv[2]).open("ab", buffering=0) as log:
        return 0 if Supervisor(LaunchSpec.from_json(line), Path(sys.argv[1]), log, _pipe_is_open).run() else 1


if __name__ == "__main__":
    sys.exit(main())
