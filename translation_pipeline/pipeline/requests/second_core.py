"""Gives the checks a process of their own, once the run's one core is its limit."""

import asyncio
import gc
import os
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import Pipe
from multiprocessing.connection import Connection
from typing import Any, NamedTuple, TypeVar

T = TypeVar("T")
WATCHED_SECONDS, BUSY_SHARE = 0.5, 0.7
LONGEST_WAIT_SECONDS = 0.1


class _Call(NamedTuple):
    function: Callable[..., Any]
    values: tuple[Any, ...]
    result: asyncio.Future[list[Any]]  # empty if it was not worked out


class SecondCore:
    """The process ends with its pipe, even after a kill. Whatever it does not answer is worked out here."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None
        self._may_start = len(os.sched_getaffinity(0)) > 1
        self._watched = time.monotonic(), time.thread_time()
        self._is_ready, self._waiting_since = False, 0.0
        self._waiting, self._sent = list[_Call](), list[_Call]()

    async def call(self, function: Callable[..., T], *values: Any) -> T:
        """`function` must be pure, and stand at the top level of a module."""
        if self._has_room():
            loop = asyncio.get_running_loop()
            if not self._waiting:
                self._waiting_since = time.monotonic()
                loop.call_soon(self._send)  # with the other replies of this turn
            self._waiting.append(call := _Call(function, values, loop.create_future()))
            if found := await call.result:
                result: T = found[0]
                return result
        elif self._may_start and self._is_busy():
            self._start()
        return function(*values)

    def close(self) -> None:
        if self._child:
            asyncio.get_running_loop().remove_reader(self._pipe)
            self._pipe.close()
            self._child.kill()
            self._child.wait()
        self._child, self._is_ready, self._may_start = None, False, False
        self._sent, self._waiting = self._sent + self._waiting, []
        self._answer([[]] * len(self._sent))

    def _has_room(self) -> bool:
        """While it is behind, this process does the checks too, so both stay busy."""
        if self._waiting and time.monotonic() - self._waiting_since > LONGEST_WAIT_SECONDS:
            self._receive()
            self._send()
            return self._is_ready and not self._waiting
        return self._is_ready

    def _is_busy(self) -> bool:
        then, cpu_then = self._watched
        if (seconds := time.monotonic() - then) < WATCHED_SECONDS:
            return False
        self._watched = time.monotonic(), time.thread_time()
        return self._watched[1] - cpu_then >= BUSY_SHARE * seconds

    def _start(self) -> None:
        self._may_start, (self._pipe, theirs) = False, Pipe()
        with theirs, suppress(OSError):
            self._child = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
                env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            )
            asyncio.get_running_loop().add_reader(self._pipe, self._receive)

    def _send(self) -> None:
        """One batch at a time, so that neither side waits for a full pipe."""
        if self._waiting and not self._sent:
            self._sent, self._waiting = self._waiting, []
            try:
                self._pipe.send([one[:2] for one in self._sent])
            except OSError:
                self.close()

    def _receive(self) -> None:
        try:
            if not self._pipe.poll():
                return
            results = self._pipe.recv()
        except (EOFError, OSError):
            self.close()
            return
        self._is_ready = True
        self._answer(results)
        self._send()

    def _answer(self, results: list[list[Any]]) -> None:
        for call, result in zip(self._sent, results, strict=True):
            if not call.result.done():
                call.result.set_result(result)
        self._sent = []


def _serve(pipe: "Connection[Any, Any]") -> None:
    """An exception ends it, and the run then meets that itself."""
    import translation_pipeline.pipeline.requests.checking  # noqa: F401

    gc.set_threshold(100_000)
    pipe.send([])
    while True:
        pipe.send([[function(*values)] for function, values in pipe.recv()])


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
