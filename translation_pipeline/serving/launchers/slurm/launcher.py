"""One Slurm job for each start of a server, which runs processes or an Apptainer container."""

import asyncio
import json
import os
import shlex
import sys
import time
from dataclasses import asdict, replace
from pathlib import Path

from translation_pipeline.errors import BusyError, SettingsError
from translation_pipeline.log import get_logger
from translation_pipeline.serving.launch_spec import EVERY_ADDRESS, CleanupSpec, LaunchSpec, Placement, Program
from translation_pipeline.serving.launchers.apptainer import Apptainer, Singularity
from translation_pipeline.serving.launchers.launcher import Launcher
from translation_pipeline.serving.launchers.process import Process
from translation_pipeline.serving.launchers.slurm import job_folder
from translation_pipeline.serving.launchers.slurm.job_folder import Job, JobFolder
from translation_pipeline.serving.supervision.handle import SupervisorHandle
from translation_pipeline.serving.supervision.record import output_of
from translation_pipeline.settings import StageSettings

log = get_logger(__name__)
_CONTAINERS = {"apptainer": Apptainer, "singularity": Singularity}
_CLEANUP_SECONDS = 120  # a site's epilogue runs while the job is completing


class Slurm(Launcher):
    on_this_machine = False

    def __init__(self, name: str, stage: StageSettings) -> None:
        super().__init__(name, stage)
        self._slurm = self.server.slurm
        if "container" in self._slurm.model_fields_set and not self.server.image:
            raise SettingsError(f"{name}.server.image: slurm.container needs an image.")
        if not self.server.image and (self.server.mounts or self.server.container_args):
            raise SettingsError(f"{name}.server.image: mounts and container_args need an image.")
        self._inner = (_CONTAINERS[self._slurm.container] if self.server.image else Process)(name, stage)
        self.cache_folders = self._inner.cache_folders

    @property
    def is_exposed(self) -> bool:
        return True

    def folder(self, name: str) -> Path:
        return self._slurm.folder / name if self._slurm.folder else super().folder(name)

    def check(self, programs: list[Program]) -> None:
        """The engine's programs are not looked for: they may exist only on the nodes, or after the set-up lines."""
        for program in ("sbatch", "squeue", "scancel"):
            self.require(program, "launcher")
        self._inner.check_files()

    def place(self, placement: Placement) -> Placement:
        return replace(self._inner.place(placement), host=EVERY_ADDRESS, head=f"first-node-of-{placement.name}")

    def launch_spec(self, programs: list[Program], files: dict[str, str], placement: Placement) -> LaunchSpec:
        remote_programs = [self._on_node(program, placement) for program in programs]
        job = Job(placement.head, [placement.port, *placement.spare_ports], self._slurm.heartbeat_timeout)
        files = files | dict.fromkeys(job_folder.MESSAGES, "")
        files |= {
            job_folder.SCRIPT: self._script(placement),
            job_folder.JOB: json.dumps(asdict(job)),
            job_folder.SPEC: LaunchSpec(remote_programs, secrets=[placement.key]).to_json(),
        }
        follower = [sys.executable, "-P", "-m", f"{__package__}.follower", placement.folder, *self._sbatch(placement)]
        scancel = [self.locate("scancel"), *_ours(placement)]
        cleanup = CleanupSpec([scancel], self._squeue(placement, "--format=%i"), _CLEANUP_SECONDS)
        return LaunchSpec([Program(follower)], cleanup, files=files, remote_programs=remote_programs)

    async def address(self, placement: Placement, supervisor: SupervisorHandle) -> str | None:
        folder, told = JobFolder(placement.folder), ""
        deadline = time.monotonic() + self._slurm.queue_timeout
        while not supervisor.has_exited:
            if head := folder.head():
                return f"http://{head}:{placement.port}"
            if (waiting := folder.message(job_folder.WAITING)) and waiting != told:
                log.info("The %s server waits: %s.", self.name, waiting)
                told = waiting
            if time.monotonic() >= deadline:
                raise BusyError(
                    f"After {self._slurm.queue_timeout:g} s (slurm.queue_timeout), {told or 'Slurm has not answered'}."
                )
            await asyncio.sleep(0.1)
        return None

    def owns_port(self, placement: Placement, supervisor: SupervisorHandle) -> bool:
        return JobFolder(placement.folder).message(job_folder.PROGRESS) == job_folder.LISTENING

    def eviction(self, placement: Placement, was_ready: bool) -> str | None:
        answer = output_of(self._squeue(placement, "--states=all", "--Format=State,exit_code")).decode()
        state, status = [*answer.split(), "", ""][:2]
        if state == "PREEMPTED":
            return "was pre-empted"
        if state == "NODE_FAIL":
            return "lost its node"
        if state == "TIMEOUT" and was_ready:  # otherwise the next job would fare no better
            return "reached its job's time limit"
        if status == str(job_folder.PORT_TAKEN << 8) and not (was_ready or self.server.port):
            return "found its port taken on the node"
        return None

    def _on_node(self, program: Program, placement: Placement) -> Program:
        first, *rest = (wrapped := self._inner.wrap(program, placement)).argv
        return replace(wrapped, argv=[str(self.path(first)) if os.sep in first else first, *rest])

    def _script(self, placement: Placement) -> str:
        # -E: a module that the set-up loads may point Python at another's libraries.
        node = [self._slurm.python or sys.executable, "-E", "-P", "-m", f"{__package__}.node", placement.folder]
        if self._slurm.nodes > 1:
            node = ["srun", "--ntasks-per-node=1", "--kill-on-bad-exit", "--export=ALL", "--label", *node]
        return "\n".join(["#!/bin/bash", "set -e", *self._slurm.setup, f"exec {shlex.join(node)}", ""])

    def _sbatch(self, placement: Placement) -> list[str]:
        slurm, folder = self._slurm, placement.folder
        gres = placement.gpus and ":".join(filter(None, ("gpu", slurm.gpu_type, str(len(placement.gpus)))))
        chosen = {"partition": slurm.partition, "account": slurm.account, "time": slurm.time_limit, "gres": gres}
        # Ours come last, and so win. Slurm must not requeue: the address and the key belong to one start.
        return [
            self.locate("sbatch"),
            *slurm.sbatch_args,
            *(f"--{flag}={value}" for flag, value in chosen.items() if value),
            *("--parsable", "--no-requeue", f"--job-name={placement.name}", f"--nodes={slurm.nodes}"),
            *(f"--chdir={self.server.folder}", f"--output={folder.replace('%', '%%')}/{job_folder.OUTPUT}"),
            *("--open-mode=append", f"{folder}/{job_folder.SCRIPT}"),
        ]

    def _squeue(self, placement: Placement, *flags: str) -> list[str]:
        # --all: also in a hidden partition.
        return [self.locate("squeue"), "--all", "--noheader", *_ours(placement), *flags]


def _ours(placement: Placement) -> list[str]:
    """By its name, which unlike its number is known before the job is submitted."""
    return [f"--name={placement.name}", f"--user={os.getuid()}"]
