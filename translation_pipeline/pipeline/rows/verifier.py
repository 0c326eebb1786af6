"""The user's own check of each finished row.

It has a process of its own. Such functions run generated code, print, and time out by signals, which only a main thread
may use; so in ours they could end a run, spoil `--json`, and behave differently on the review page.
"""

import subprocess
import sys
import threading
import time
import weakref
from multiprocessing import Pipe
from pathlib import Path
from typing import Any

import pyarrow as pa

from translation_pipeline.corpus.json_values import as_written
from translation_pipeline.errors import SettingsError
from translation_pipeline.pipeline.rows.assembly import TranslatedRow
from translation_pipeline.pipeline.rows.row import Row
from translation_pipeline.quality import Finding
from translation_pipeline.settings.source import Function
from translation_pipeline.units import shortened

RAISED = "verifier: raised "  # how the note on an exception or a crash begins
MOST_SECONDS = 300
_MESSAGE_CHARS = 500


class Verifier:
    def __init__(self, function: Function) -> None:
        self._function = function
        self._lock = threading.Lock()
        self._process: _Process | None = None

    def load(self) -> "_Process":
        """Raises SettingsError."""
        self._process = self._process or _Process(self._function)
        return self._process

    def findings(self, row: Row, translated: TranslatedRow) -> list[Finding]:
        if translated.status in ("failed", "skipped"):
            return []
        source = dict(row.source.whole)
        cells = {name: cell.final for name, cell in translated.cells.items()}
        finals = {name: as_written(cell, source.get(name), pa.json_()) for name, cell in cells.items()}
        finals |= row.source.exported(cells) if row.links.has_offsets else {}
        with self._lock:
            process = self.load()
            try:
                messages = process.ask((source, source | finals))
            except ChildProcessError as error:
                self._process, messages = None, [f"raised {type(error).__name__}: {error}"]
        return [Finding("verifier", shortened(_storable(one), _MESSAGE_CHARS)) for one in messages]


class _Process:
    def __init__(self, function: Function) -> None:
        self._connection, theirs = Pipe()
        with theirs:
            program = [sys.executable, "-P", "-u", str(Path(__file__).with_name("verifier_process.py"))]
            self._child = subprocess.Popen(
                [*program, str(theirs.fileno())], stdin=subprocess.DEVNULL, stdout=2, pass_fds=[theirs.fileno()]
            )
        self._end = weakref.finalize(self, _end, self._child)
        try:
            refusal = self.ask((str(function.file), function.name, function.code, sys.path, MOST_SECONDS))
        except ChildProcessError as error:
            refusal = error
        if refusal:
            self._end()
            raise SettingsError(f"verifier: {function.file}:{function.name} cannot be loaded. {refusal}.")

    def ask(self, question: object) -> Any:
        began = time.monotonic()
        try:
            self._connection.send(question)
            # What the function has forked may hold the connection open after its death.
            while not self._connection.poll(1):
                if self._child.poll() is not None:
                    raise EOFError
            return self._connection.recv()
        except (EOFError, ConnectionError):
            is_late, code = time.monotonic() - began >= MOST_SECONDS, self._child.wait()
            why = f"it took more than {MOST_SECONDS} s" if is_late else f"its process ended with code {code}"
            raise ChildProcessError(why) from None


def _end(child: "subprocess.Popen[bytes]") -> None:
    child.kill()
    child.wait()


def _storable(message: str) -> str:
    return " ".join(message.split()).encode(errors="backslashreplace").decode()
