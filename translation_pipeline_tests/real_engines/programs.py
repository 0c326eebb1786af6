"""Where `make test-engines` puts the real programs, and how a test runs one in the background."""

import os
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from translation_pipeline_tests.project import wait_for

ROOT = Path(__file__).parents[2]
PROGRAMS = ROOT / ".venvs/programs/bin"
DYNAMO_PYTHON = ROOT / ".venvs/dynamo/bin/python"
TRITON = ROOT / ".venvs/triton"


@contextmanager
def running(log, *command, port=None, **options):
    """Returns once the program listens on `port`, and ends its whole group afterwards."""
    with log.open("a") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, start_new_session=True, **options)
    try:
        if port:
            wait_for(lambda: process.poll() is not None or listens(port))
            assert process.poll() is None, log.read_text()
        yield process
    finally:
        process.terminate()
        with suppress(subprocess.TimeoutExpired):
            process.wait(3)
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def listening_addresses():
    """All of this network namespace."""
    table = subprocess.run(["ss", "--listening", "--tcp", "--numeric", "--no-header"], capture_output=True, text=True)
    return {line.split()[3].rpartition(":")[0] for line in table.stdout.splitlines()}


def container_settings(folder):
    """An image that is all but empty, with this machine's Python and the scripted programs mounted into it."""
    image = folder / "image"
    for name in ("usr", "etc", "tmp", "proc", "sys", "dev"):
        (image / name).mkdir(parents=True)
    for name in ("bin", "sbin", "lib", "lib64"):
        (image / name).symlink_to(f"usr/{name}")
    outside = sorted({"/usr", sys.base_prefix, sys.prefix, str(ROOT), str((ROOT / ".venvs").resolve())})
    mounts = [*(f"{path}:{path}:ro" for path in outside), f"{folder}:{folder}"]
    return {"image": "image", "mounts": mounts, "container_args": ["--no-privs", "--home", str(folder)]}
