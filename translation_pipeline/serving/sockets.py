"""Whether a port is free, who listens on it, and whether an address is this machine's own."""

import socket
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_address
from urllib.parse import urlsplit

import psutil


def try_port(host: str, port: int) -> int:
    """The port, or for 0 a free one. Raises OSError if it cannot be bound."""
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        probe.bind((host, port))
        return int(probe.getsockname()[1])


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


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
