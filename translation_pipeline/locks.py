"""File locks that say who holds them. The kernel frees one when the last process that has it open ends."""

import fcntl
import os
import socket
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from translation_pipeline.errors import BusyError
from translation_pipeline.log import get_logger

log = get_logger(__name__)


class Lock:
    """A bare `flock`, because a lease is handed to a child process and must outlive its taker."""

    def __init__(self, path: Path, subject: str, is_shared: bool = False) -> None:
        """A shared lock has several holders, and names none."""
        self._is_shared = is_shared
        self.path = path
        self.subject = subject
        self.descriptor: int | None = None

    def try_take(self, holder: str) -> bool:
        descriptor = self._open()
        try:
            fcntl.flock(descriptor, (fcntl.LOCK_SH if self._is_shared else fcntl.LOCK_EX) | fcntl.LOCK_NB)
        except BlockingIOError:
            os.close(descriptor)
            return False
        self.descriptor = descriptor
        if self._is_shared:
            return True
        with suppress(OSError):  # on a full disk the lock still holds, without a name
            os.ftruncate(descriptor, 0)
            user = os.environ.get("USER") or os.getuid()
            who = f"{holder} (user {user}, process {os.getpid()} on {socket.gethostname()})"
            os.write(descriptor, who.encode())
        return True

    def waits(self, holder: str, timeout: float) -> Iterator[float]:
        """Takes the lock, yielding the seconds that the caller must sleep between tries."""
        deadline, announced = time.monotonic() + timeout, None
        while not self.try_take(holder):
            other = self.holder() or announced or "another run"
            if time.monotonic() >= deadline:
                raise BusyError(f"After {timeout:g} s, {self.subject} is still held by {other}.")
            if other != announced:
                log.info("Waiting for %s, which is held by %s.", self.subject, other)
                announced = other
            yield 0.1

    def holder(self) -> str | None:
        """Who holds the lock now, or None."""
        with suppress(FileNotFoundError), self.path.open("rb") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return file.read(1000).decode(errors="replace") or "another run"
        return None

    def release(self) -> None:
        if self.descriptor is not None:
            os.close(self.descriptor)
            self.descriptor = None

    def _open(self) -> int:
        # In a sticky folder Linux refuses O_CREAT on another user's file, so create only what is missing.
        with suppress(FileExistsError):
            created = os.open(self.path, os.O_RDWR | os.O_CREAT | os.O_EXCL)
            os.fchmod(created, 0o666)
            return created
        return os.open(self.path, os.O_RDWR | os.O_NOFOLLOW)
