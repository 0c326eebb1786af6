"""Runs the engine as processes."""

import os
from dataclasses import replace
from typing import ClassVar

from translation_pipeline.serving.launch_spec import LaunchSpec, Placement, Program
from translation_pipeline.serving.launchers.launcher import Launcher
from translation_pipeline.serving.sockets import any_listens
from translation_pipeline.serving.supervision.handle import SupervisorHandle


class Process(Launcher):
    unsupported: ClassVar[tuple[str, ...]] = ("image", "mounts", "container_args")

    def check(self, programs: list[Program]) -> None:
        for program in programs:
            self.require(program.argv[0], "command")

    def launch_spec(self, programs: list[Program], files: dict[str, str], placement: Placement) -> LaunchSpec:
        gpus = [str(gpu) for gpu in placement.gpus]
        ready = []
        for program in (self.wrap(one, placement).limited_to(gpus).finding_modules(os.environ) for one in programs):
            argv = [self.locate(program.argv[0]), *program.argv[1:]]
            # In bus order CUDA numbers GPUs as NVML does, so the one that was leased is the one that is used.
            ready.append(replace(program, argv=argv).with_variable("CUDA_DEVICE_ORDER", "PCI_BUS_ID"))
        return LaunchSpec(ready, files=files)

    def wrap(self, program: Program, placement: Placement) -> Program:
        """The process that runs `program`, here or on a cluster's node."""
        return program

    def check_files(self) -> None:
        """The part of `check` that also holds for a node, which shares our files but not our programs."""

    def owns_port(self, placement: Placement, supervisor: SupervisorHandle) -> bool:
        return any_listens(supervisor.pids(), placement.port)
