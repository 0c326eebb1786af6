"""Whether a port is free, and who listens on it."""

import socket
from collections.abc import Iterable
from contextlib import suppress

import psutil


def try_port(host: str, port: int) -> int:
    """The port, or for 0 a free one. Raises OSError if it cannot be bound."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind((host, port))
        return int(probe.getsockname()[1])


def any_listens(pids: Iterable[int], port: int) -> bool:
    for pid in pids:
        with suppress(psutil.NoSuchProcess):
            try:
                sockets = psutil.Process(pid).net_connections("tcp")
            except psutil.AccessDenied:  # as under sudo: there is no telling
                return True
            if any(one.status == psutil.CONN_LISTEN and one.laddr[1:] == (port,) for one in sockets):
                return True
    return False
