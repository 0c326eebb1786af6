"""The program that calls the user's function. It is run as a script, and imports nothing of ours."""

import faulthandler
import inspect
import signal
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from types import ModuleType
from typing import Any


def serve(run: Connection) -> None:
    """Answers first with why the function cannot be loaded, or None, and then each pair of rows with its messages."""
    for number in (signal.SIGINT, signal.SIGTERM):  # they are meant for the run, and must not flag a row
        signal.signal(number, lambda *_: None)
    file, name, code, sys.path[:], seconds = run.recv()
    faulthandler.dump_traceback_later(seconds, exit=True)
    try:
        verify = _load(Path(file), name, code)
    except BaseException as error:
        run.send(_described(error, file))
        return
    reply = None
    while True:
        faulthandler.cancel_dump_traceback_later()
        run.send(reply)
        rows = run.recv()
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            reply = _messages(verify(*rows))
        except BaseException as error:
            reply = [f"raised {_described(error, file)}"]


def _load(file: Path, name: str, code: bytes) -> Callable[..., Any]:
    sys.path.insert(0, str(file.parent))
    module = sys.modules["_verifier"] = ModuleType("_verifier")
    module.__file__ = str(file)
    exec(compile(code, file, "exec"), vars(module))
    if not callable(verify := getattr(module, name, None)):
        raise LookupError(f"{file.name} has no function {name}")
    try:
        inspect.signature(verify).bind({}, {})
    except TypeError:
        raise TypeError(f"{name} must take two arguments, source_row and translated_row") from None
    return verify  # type: ignore[no-any-return]


def _messages(result: object) -> list[str]:
    if result is None or isinstance(result, str):
        result = [result]
    if not isinstance(result, Iterable) or isinstance(result, Mapping):
        raise TypeError(f"it must return messages, not {result!r:.60}")
    return [text for one in result if one is not None and (text := str(one).strip())]


def _described(error: BaseException, file: str) -> str:
    lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == file]
    place = f" ({Path(file).name}, line {lines[-1]})" if lines else ""
    return f"{type(error).__name__}: {error}{place}"


if __name__ == "__main__":
    with suppress(EOFError, ConnectionError):  # the run has ended
        serve(Connection(int(sys.argv[1])))
