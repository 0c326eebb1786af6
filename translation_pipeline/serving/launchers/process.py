"""Runs the engine as processes on this machine."""

from contextlib import suppress

import psutil

from translation_pipeline.serving.launchers.launcher import Launcher
from translation_pipeline.serving.order import Order, Program
from translation_pipeline.serving.placement import Placement
from translation_pipeline.serving.supervised import Supervised


class Process(Launcher):
    cannot_honour = ("image", "mounts", "container_args")

    def check(self, programs: list[Program]) -> None:
        for program in programs:
            self.require(program.argv[0], "command")

    def order(self, programs: list[Program], placement: Placement) -> Order:
        # In bus order CUDA numbers GPUs as NVML does, so the one that was leased is the one that is used.
        gpus = {"CUDA_DEVICE_ORDER": "PCI_BUS_ID", "CUDA_VISIBLE_DEVICES": ",".join(map(str, placement.gpus))}
        return Order(
            [Program([self.find(one.argv[0]) or one.argv[0], *one.argv[1:]], one.env | gpus) for one in programs]
        )

    def is_ours(self, placement: Placement, supervised: Supervised) -> bool:
        for pid in supervised.pids():
            with suppress(psutil.NoSuchProcess):
                try:
                    sockets = psutil.Process(pid).net_connections("tcp")
                except psutil.AccessDenied:  # as under sudo: there is no telling
                    return True
                if any(one.status == psutil.CONN_LISTEN and one.laddr[1:] == (placement.port,) for one in sockets):
                    return True
        return False
