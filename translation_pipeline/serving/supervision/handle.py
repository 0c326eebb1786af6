"""The run's end of the pipe to a supervisor."""

import asyncio
import os
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from translation_pipeline.corpus.folder import storing
from translation_pipeline.errors import ServerError
from translation_pipeline.serving.launch_spec import LaunchSpec
from translation_pipeline.serving.supervision.record import Record, records_folder
from translation_pipeline.serving.supervision.server_log import describe_log


class SupervisorHandle:
    def __init__(self, name: str, spec: LaunchSpec, folder: Path, log_path: Path, leases: Sequence[int]) -> None:
        self._name = name
        self._record_path = records_folder() / f"{name}.json"
        self._log_path = log_path
        with storing(self._record_path.parent):
            self._record_path.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        reading, self._pipe = os.pipe()
        with storing(log_path), log_path.open("ab") as output:
            self._log_start = output.tell()
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.supervisor", self._record_path, log_path],
                cwd=folder,
                stdin=reading,
                stdout=output,
                stderr=output,
                pass_fds=leases,
                start_new_session=True,  # out of reach of what kills the run's group
            )
        os.close(reading)
        with suppress(BrokenPipeError), open(self._pipe, "w", closefd=False) as pipe:
            print(spec.to_json(), file=pipe)

    @property
    def has_exited(self) -> bool:
        return self._process.poll() is not None

    def pids(self) -> set[int]:
        with suppress(psutil.Error):
            if not self.has_exited:
                return {child.pid for child in psutil.Process(self._process.pid).children(recursive=True)}
        return set()

    def describe_log(self) -> str:
        return describe_log(self._log_path, self._log_start)

    async def end(self) -> None:
        os.close(self._pipe)
        while not self.has_exited:
            await asyncio.sleep(0.01)
        if self._record_path.exists():  # the supervisor was killed, or could not end everything
            if not await asyncio.to_thread(Record.read(self._record_path).end):
                raise ServerError(f"The server {self._name} could not be ended; {self._record_path} lists its parts.")
            self._record_path.unlink(missing_ok=True)
