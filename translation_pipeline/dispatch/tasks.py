"""How a stage's tasks end: on the first error, or on a signal."""

import asyncio
import signal
import threading
from collections.abc import AsyncIterator, Coroutine, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager, suppress

_SIGNALS = (signal.SIGINT, signal.SIGTERM)


@asynccontextmanager
async def task_group() -> AsyncIterator[asyncio.TaskGroup]:
    """A task group that raises its first error as it is. Later ones are mostly echoes of it."""
    try:
        async with asyncio.TaskGroup() as group:
            yield group
    except BaseExceptionGroup as errors:
        raise errors.exceptions[0] from None


def is_cancelled() -> bool:
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0


def run_until_signalled(work: Coroutine[None, None, None]) -> None:
    """A signal cancels `work`, and reaches its usual handler once `work` has cleaned up.

    Dagster's handler raises wherever the thread happens to be, where an event loop may swallow it.
    """
    received: list[int] = []
    loop = asyncio.new_event_loop()
    task = loop.create_task(work)

    def cancel(number: int, _: object) -> None:
        if not received:
            with suppress(RuntimeError):  # the loop has just closed
                loop.call_soon_threadsafe(task.cancel)
        received.append(number)

    def run() -> None:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            runner.get_loop().run_until_complete(asyncio.wait([task]))

    previous = {number: signal.signal(number, cancel) for number in _SIGNALS if _in_main_thread()}
    try:
        if _has_running_loop():  # as a notebook has; a thread can run only one
            with ThreadPoolExecutor(1) as thread:
                thread.submit(run).result()
        else:
            run()
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
    if received:
        signal.raise_signal(received[0])
        raise KeyboardInterrupt  # the usual handler ignored it, but the work is not done
    task.result()


@contextmanager
def hang_up_terminates() -> Iterator[None]:
    """A closed terminal cancels the run as SIGTERM does, where it would kill it. Under `nohup` the run goes on."""
    if not _in_main_thread() or signal.getsignal(signal.SIGHUP) != signal.SIG_DFL:
        yield
        return
    signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    try:
        yield
    finally:
        signal.signal(signal.SIGHUP, signal.SIG_DFL)


def _in_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()


def _has_running_loop() -> bool:
    with suppress(RuntimeError):
        return bool(asyncio.get_running_loop())
    return False
