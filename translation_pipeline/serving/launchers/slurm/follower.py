"""Submits a job and lives as long as it does: `python -m ...slurm.follower FOLDER SBATCH [FLAG...]`.

It keeps the heartbeat and passes the job's output on, so that to a supervisor the job looks like a process.
"""

import itertools
import os
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from translation_pipeline.serving.launchers.slurm import job_folder
from translation_pipeline.serving.launchers.slurm.job_folder import JobFolder
from translation_pipeline.serving.supervision.record import MARK_VARIABLE

_TICK_SECONDS = 0.25
_LONGEST_POLL_SECONDS = 15  # the controller serves everybody
_ANSWER_SECONDS = 60


class Follower:
    def __init__(self, folder: JobFolder, sbatch: list[str]) -> None:
        self._folder = folder
        self._sbatch = sbatch
        self._supervisor = os.getppid()
        self._head = ""
        self._copied = 0
        self._over = threading.Event()

    def run(self) -> None:
        # With the mark, a job on this very machine would be killed as a leftover before it could end its server.
        # The GPUs that we were given here say nothing about those of the job's node.
        env = {name: value for name, value in os.environ.items() if name not in (MARK_VARIABLE, "CUDA_VISIBLE_DEVICES")}
        submitted = subprocess.run(self._sbatch, stdout=subprocess.PIPE, text=True, env=env)
        if submitted.returncode:
            return
        job = submitted.stdout.split()[-1].partition(";")[0]
        print(f"Submitted the Slurm job {job}.", flush=True)
        # In a thread, so that a slow controller does not stop the heartbeat.
        threading.Thread(target=self._poll, args=(job,), daemon=True).start()
        for beat in itertools.count():
            if self._over.wait(_TICK_SECONDS) or os.getppid() != self._supervisor:
                break
            if beat % 2 == 0:
                self._folder.write(job_folder.HEARTBEAT, f"{beat} {self._head}")
            self._copy_output()
        self._copy_output()

    def _poll(self, job: str) -> None:
        began = time.monotonic()
        while (answer := self._ask("squeue", f"--jobs={job}", "--format=%T|%B|%r")) != "":
            if answer:
                self._note(job, *answer.splitlines()[0].split("|", 2))
            due = time.monotonic() + min((time.monotonic() - began) / 20, _LONGEST_POLL_SECONDS)
            time.sleep(2 * _TICK_SECONDS)
            while time.monotonic() < due and self._folder.message(job_folder.PROGRESS) != job_folder.ENDED:
                time.sleep(_TICK_SECONDS)
        self._over.set()

    def _note(self, job: str, state: str, node: str, reason: str) -> None:
        if state != "RUNNING":
            self._folder.write(job_folder.WAITING, f"Slurm's job {job} is {state.lower()} ({reason})")
        elif not self._head:
            address = self._ask("sinfo", "--all", f"--nodes={node}", "--format=%o")
            self._head = address.split()[0] if address else node

    def _ask(self, program: str, *flags: str) -> str | None:
        """None if the controller gives no answer, which says nothing about the job."""
        command = [str(Path(self._sbatch[0]).with_name(program)), "--noheader", *flags]
        with suppress(subprocess.TimeoutExpired, OSError):
            done = subprocess.run(command, capture_output=True, text=True, timeout=_ANSWER_SECONDS)
            if done.returncode == 0 or "Invalid job id" in done.stderr:
                return done.stdout.strip()
        return None

    def _copy_output(self) -> None:
        # Opened anew each time: only then does NFS show what another machine has added.
        with suppress(OSError), (self._folder.path / job_folder.OUTPUT).open("rb") as output:
            output.seek(self._copied)
            self._copied += sys.stdout.buffer.write(output.read())
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    Follower(JobFolder(sys.argv[1]), sys.argv[2:]).run()
    sys.exit(1)  # a job never ends because its work is done
