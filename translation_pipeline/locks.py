"""File locks that say who holds them. The kernel frees one when the last process that has it open ends."""

import errno
import fcntl
import os
import socket
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from pathlib import Path

import psutil

from translation_pipeline.errors import BusyError
from translation_pipeline.log import get_logger

log = get_logger(__name__)
_UNSUPPORTED = (errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP)
# With these options of NFS and Lustre a lock is granted, but no other machine hears of it.
_LOCAL_ONLY = {"nolock", "local_lock=all", "local_lock=flock", "local_lock=posix", "localflock"}


def lock_fault(folder: Path) -> str | None:
    """Why a lock in this folder, which need not exist yet, would not keep all others out."""
    real = next(one for one in (folder.resolve(), *folder.resolve().parents) if os.path.exists(one))  # noqa: PTH110
    mounts = {Path(mount.mountpoint): mount for mount in psutil.disk_partitions(all=True)}
    mount = next((mounts[one] for one in (real, *real.parents) if one in mounts), None)
    if mount and (options := _LOCAL_ONLY.intersection(mount.opts.split(","))):
        return f"{mount.mountpoint} is mounted with {min(options)}, so its locks do not reach other machines"
    try:
        with ExitStack() as stack:
            stack.callback(os.close, descriptor := os.open(real, os.O_RDONLY))
            fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno in _UNSUPPORTED:
            return f"its file system has no locks ({error.strerror})"
    return None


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
        except OSError as error:
            os.close(descriptor)
            if isinstance(error, BlockingIOError):
                return False
            raise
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
            except OSError as error:
                if error.errno not in _UNSUPPORTED:
                    raise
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
