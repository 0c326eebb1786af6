"""What a job runs on each of its nodes: `python -m ...slurm.node FOLDER`.

It supervises the node's share of the server for as long as the run's heartbeat goes on.
"""

import os
import sys
import time
from dataclasses import replace
from pathlib import Path

import psutil

from translation_pipeline.serving.launch_spec import EVERY_ADDRESS, LaunchSpec
from translation_pipeline.serving.launchers.slurm import job_folder
from translation_pipeline.serving.launchers.slurm.job_folder import JobFolder
from translation_pipeline.serving.sockets import any_listens, try_port
from translation_pipeline.serving.supervision.supervisor import Supervisor

_PAUSE_SECONDS = 0.25


class Node:
    def __init__(self, folder: JobFolder, rank: int) -> None:
        self._folder = folder
        self._job = folder.job()
        self._rank = rank
        self._beat = folder.message(job_folder.HEARTBEAT)
        self._beat_at = time.monotonic()  # by our own clock, as the machines' may differ
        self._heard = self._listening = False

    def run(self) -> int:
        # After a long wait in the queue the run may be gone, so nothing starts before a fresh beat.
        while not (self._heard and self._head):
            if not self._run_is_alive():
                return 1
        for port in self._job.ports if self._rank == 0 else ():
            try:
                try_port(EVERY_ADDRESS, port)
            except OSError as error:
                print(f"The port {port} cannot be used on this node: {error.strerror}.", flush=True)
                return job_folder.PORT_TAKEN
        # As on the run's machine, a program may lie beside Python.
        os.environ["PATH"] = f"{os.environ.get('PATH', os.defpath)}{os.pathsep}{Path(sys.executable).parent}"
        with open(sys.stdout.fileno(), "wb", buffering=0, closefd=False) as log:
            Supervisor(self._spec(), self._folder.path / f"node-{self._rank}.json", log, self._keep_running).run()
        return 1

    @property
    def _head(self) -> str:
        return self._beat.partition(" ")[2]

    def _spec(self) -> LaunchSpec:
        spec = LaunchSpec.from_json(self._folder.read(job_folder.SPEC).replace(self._job.head, self._head))
        granted = [gpu for gpu in os.environ.get("CUDA_VISIBLE_DEVICES", "").split(",") if gpu]
        programs = [
            one.limited_to(granted or [str(gpu) for gpu in range(max(one.gpus or [0]) + 1)])
            if granted or one.gpus is not None
            else one
            for one in (program.finding_modules(os.environ) for program in spec.programs)
            if one.on_every_node or self._rank == 0
        ]
        return replace(spec, programs=programs)

    def _keep_running(self) -> bool:
        if self._rank == 0 and not self._listening:
            pids = [child.pid for child in psutil.Process().children(recursive=True)]
            self._listening = any_listens(pids, self._job.ports[0])
            if self._listening:
                self._folder.write(job_folder.PROGRESS, job_folder.LISTENING)
        return self._run_is_alive()

    def _run_is_alive(self) -> bool:
        time.sleep(_PAUSE_SECONDS)
        if (beat := self._folder.message(job_folder.HEARTBEAT)) and beat != self._beat:
            self._beat, self._beat_at, self._heard = beat, time.monotonic(), True
        if time.monotonic() - self._beat_at < self._job.heartbeat_timeout:
            return True
        print(f"The run has given no sign of life for {self._job.heartbeat_timeout:g} s, so the job ends.", flush=True)
        return False


def main() -> int:
    folder = JobFolder(sys.argv[1])
    try:
        return Node(folder, int(os.environ.get("SLURM_NODEID", "0"))).run()
    finally:
        folder.write(job_folder.PROGRESS, job_folder.ENDED)


if __name__ == "__main__":
    sys.exit(main())
