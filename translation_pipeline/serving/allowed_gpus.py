"""The GPUs that this job may use, by CUDA_VISIBLE_DEVICES, and those of them that a server takes."""

import os
from itertools import takewhile

from translation_pipeline.errors import SettingsError
from translation_pipeline.serving.nvml import Gpu, gpu_count, gpu_number
from translation_pipeline.settings import ServerSettings

VARIABLE = "CUDA_VISIBLE_DEVICES"


def allowed_gpus() -> list[Gpu]:
    """In the order in which servers take them. `gpu_memory` may be unable to tell the size of one."""
    if VARIABLE not in os.environ:
        return list(range(gpu_count()))
    entries = (entry.strip() for entry in os.environ[VARIABLE].split(","))
    # CUDA stops at the first entry that names no device, such as -1 or Slurm's NoDevFiles.
    named = takewhile(lambda entry: entry.isdecimal() or entry.startswith(("GPU-", "MIG-")), entries)
    return list(dict.fromkeys(map(_gpu, named)))


def taken_gpus(name: str, server: ServerSettings) -> list[Gpu]:
    """Those of all replicas of the stage called `name`."""
    if VARIABLE not in os.environ:
        return list(server.gpus)
    allowed, said = allowed_gpus(), f"{VARIABLE} is {os.environ[VARIABLE]!r}"
    if "gpus" not in server.model_fields_set:
        if 0 < len(allowed) < server.replicas:
            raise SettingsError(f"{name}.server.replicas: {server.replicas} replicas need a GPU each, and {said}.")
        return allowed[: server.replicas]
    by_number = {gpu_number(gpu): gpu for gpu in reversed(allowed)}
    for number in server.gpus:
        if number not in by_number:
            raise SettingsError(
                f"{name}.server.gpus: GPU {number} is not one of this job's, as {said}. "
                "Leave gpus out to take what the job was given."
            )
    return [by_number[number] for number in server.gpus]


def _gpu(entry: str) -> Gpu:
    """A whole GPU goes by its number, so that it has one lease however it was named."""
    if entry.isdecimal():
        return int(entry)
    number = gpu_number(entry) if entry.startswith("GPU-") else None
    return entry if number is None else number
