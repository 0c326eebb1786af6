"""A stand-in for `podman` and `docker`. As with those, the server lives outside the client's process group, and
ending the client does not end it. Its state is in $CONTAINERS."""

import argparse
import json
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

STATE = Path(os.environ["CONTAINERS"])
IMAGE = "example/vllm:1"


def run(words):
    parser = argparse.ArgumentParser(allow_abbrev=False)
    for flag in ("--name", "--pull", "--ipc", "--entrypoint", "--gpus", "--user"):
        parser.add_argument(flag)
    for flag in ("-p", "-v", "-e", "--device"):
        parser.add_argument(flag, action="append", default=[])
    parser.add_argument("--rm", action="store_true")
    parser.add_argument("image")
    parser.add_argument("command", nargs=argparse.REMAINDER)
    flags = parser.parse_args(words)
    env = dict(entry.split("=", 1) if "=" in entry else (entry, os.environ[entry]) for entry in flags.e)
    server = subprocess.Popen([*filter(None, [flags.entrypoint]), *flags.command], env=env, start_new_session=True)
    (STATE / f"{flags.name}.pid").write_text(str(server.pid))
    status = server.wait()
    remove(flags.name)
    return status


def send(name, number):
    with suppress(FileNotFoundError, ProcessLookupError, ValueError):
        os.killpg(int((STATE / f"{name}.pid").read_text()), number)


def remove(name):
    send(name, signal.SIGKILL)
    (STATE / f"{name}.pid").unlink(missing_ok=True)


def is_listed(name):
    """A removed container stays listed for the first $STALE_LISTINGS calls of `ps`."""
    listings = (STATE / "calls").read_text().count('["ps"')
    return (STATE / f"{name}.pid").exists() or listings <= int(os.environ.get("STALE_LISTINGS", 0))


def main(verb, *words):
    with (STATE / "calls").open("a") as calls:
        print(json.dumps([verb, *words]), file=calls)
    if verb == "run":
        return run(words)
    if verb == "image" and words[-1] != IMAGE:
        return f"Error: {words[-1]}: image not known"
    if verb == "stop":
        send(words[-1], signal.SIGTERM)
        time.sleep(0.1)
    if verb == "rm":
        remove(words[-1])
    if verb == "ps" and is_listed(words[-1].removeprefix("name=")):
        print("0123456789ab")
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
