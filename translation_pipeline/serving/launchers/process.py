"""Runs the engine as processes."""

from dataclasses import replace
from typing import ClassVar

from translation_pipeline.serving.launchers.launcher import Launcher
from translation_pipeline.serving.order import Order, Program
from translation_pipeline.serving.placement import Placement
from translation_pipeline.serving.sockets import any_listens
from translation_pipeline.serving.supervised import Supervised


class Process(Launcher):
    cannot_honour: ClassVar[tuple[str, ...]] = ("image", "mounts", "container_args")

    def check(self, programs: list[Program]) -> None:
        for program in programs:
            self.require(program.argv[0], "command")

    def order(self, programs: list[Program], files: dict[str, str], placement: Placement) -> Order:
        gpus = [str(gpu) for gpu in placement.gpus]
        ready = []
        for program in (self.wrap(one, placement).seeing(gpus) for one in programs):
            argv = [self.find(program.argv[0]) or program.argv[0], *program.argv[1:]]
            # In bus order CUDA numbers GPUs as NVML does, so the one that was leased is the one that is used.
            ready.append(replace(program, argv=argv, env=program.env | {"CUDA_DEVICE_ORDER": "PCI_BUS_ID"}))
        return Order(ready, files=files)

    def wrap(self, program: Program, placement: Placement) -> Program:
        """The process that runs `program`, here or on a cluster's node."""
        return program

    def check_files(self) -> None:
        """The part of `check` that also holds for a node, which shares our files but not our programs."""

    def is_ours(self, placement: Placement, supervised: Supervised) -> bool:
        return any_listens(supervised.pids(), placement.port)
