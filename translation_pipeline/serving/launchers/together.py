"""Several programs as one, for a container, which runs a single command."""

import shlex

from translation_pipeline.serving.order import Program


def together(programs: list[Program], gpu_count: int) -> Program:
    """It exits when the first of them does. The variables that they share, and so all secrets, stay variables."""
    if len(programs) == 1:
        return programs[0]
    shared = {key: value for key, value in programs[0].env.items() if all(p.env.get(key) == value for p in programs)}
    gpus = [str(gpu) for gpu in range(gpu_count)]  # a container numbers its own from 0
    lines = ["trap 'exit 143' TERM"]  # a container's first process ignores what it does not trap
    for program in programs:
        own = [f"{key}={value}" for key, value in program.seeing(gpus).env.items() if shared.get(key) != value]
        lines.append(f"{shlex.join(['env', *own, *program.argv])} &")
    return Program(["bash", "-c", "\n".join([*lines, "wait -n"])], shared)
