"""The package's log. A listener hears all of it, whatever levels the program around us has set."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

Listener = Callable[[logging.LogRecord], object]
_listeners: ContextVar[tuple[Listener, ...]] = ContextVar("listeners", default=())
logging.getLogger(__package__).addHandler(logging.NullHandler())


class _Log(logging.LoggerAdapter[logging.Logger]):
    def log(self, level: int, msg: object, *args: object, **options: Any) -> None:
        self.logger.log(level, msg, *args, stacklevel=3, **options)
        record = self.logger.makeRecord(self.name, level, "", 0, msg, args, None, extra=options.get("extra"))
        for listener in _listeners.get():
            listener(record)


def get_logger(name: str) -> _Log:
    return _Log(logging.getLogger(name))


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    token = _listeners.set((*_listeners.get(), listener))
    try:
        yield
    finally:
        _listeners.reset(token)
