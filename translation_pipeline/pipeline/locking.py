"""Who may write an output: one whole run, or parts of one count."""

import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Self

from translation_pipeline.corpus.folder import Folder, storing
from translation_pipeline.errors import BusyError, SettingsError, StorageError
from translation_pipeline.locks import Lock, lock_fault
from translation_pipeline.log import get_logger
from translation_pipeline.settings import Settings

log = get_logger(__name__)
_MARKS = "_running"
_MARK_SECONDS, _MARK_LASTS_SECONDS = 15, 60


class RunLock:
    """The output's lock and the memory's, which a run holds from its beginning to its end.

    Parts share those two, and each has two of its own.
    """

    def __init__(self, settings: Settings, run_id: str) -> None:
        if fault := lock_fault(settings.memory_root):
            raise SettingsError(
                f"The translation memory cannot be kept safely in {settings.memory_root}: {fault}. Set `memory` to a "
                "folder on a disk that has locks, such as a local one, and move any memory there. The output may stay."
            )
        part, has_locks = settings.part, "://" not in settings.output and not lock_fault(Path(settings.output))
        self.run_id = run_id
        self.holder = f"run {run_id} writing {f'part {part} of ' * bool(part)}{settings.output}"
        self._settings = settings
        self._mark = None if has_locks else _Mark(settings)
        self._is_taken = False
        output, memory = f"the output {settings.output}", f"the memory {settings.memory_root}"
        self._locks = [
            *[Lock(Path(settings.output, "_lock"), output, is_shared=bool(part))] * has_locks,
            Lock(settings.memory_root / "lock", memory, is_shared=bool(part)),
        ]
        if part:
            self._locks += [Lock(Path(settings.output, "_parts", str(part), "lock"), f"part {part}")] * has_locks
            self._locks += [Lock(settings.memory_folder / "lock", f"the memory {settings.memory_folder}")]

    def take(self) -> Self:
        """Waits for any run that it cannot run beside. May be called again, like `close`."""
        deadline, announced = time.monotonic() + self._settings.lock_timeout, None
        while not self._is_taken and (obstacle := self._try_take()):
            self.close()  # or two runs could wait for each other
            subject, other = obstacle
            if other.startswith(f"run {self.run_id} "):
                raise SettingsError(f"Two corpora of this run share {subject}. Run them one at a time.")
            if time.monotonic() >= deadline:
                raise BusyError(f"After {self._settings.lock_timeout:g} s, {subject} is still held by {other}.")
            if other != announced:
                log.info("Waiting for %s, which is held by %s.", subject, announced := other)
            time.sleep(random.uniform(0.05, 0.15) * (20 if self._mark and subject.startswith("the output") else 1))
        self._is_taken = True
        return self

    def close(self) -> None:
        if self._mark:
            self._mark.remove()
        for lock in self._locks:
            lock.release()
        self._is_taken = False

    def _try_take(self) -> tuple[str, str] | None:
        """What is held, and by whom."""
        settings, part = self._settings, self._settings.part
        for lock in self._locks:
            with storing(lock.path):
                lock.path.parent.mkdir(parents=True, exist_ok=True)
                if not lock.try_take(self.holder):
                    return lock.subject, lock.holder() or active_run(settings) or "another run"
        rivals = _part_holders(settings, lambda name: not part.runs_beside(name)) if part else iter(())
        rival = next(rivals, None) or (self._mark and self._mark.set(self.holder))
        return (f"the output {settings.output}", rival) if rival else None


def active_run(settings: Settings) -> str | None:
    whole = Lock(settings.memory_root / "lock", "the memory").holder()
    return whole or next(_part_holders(settings, lambda _: True), None)


def _part_holders(settings: Settings, is_wanted: Callable[[str], bool]) -> Iterator[str]:
    paths = [*settings.memory_root.glob("parts/*/lock"), *Path(settings.output).glob("_parts/*/lock")]
    return filter(None, (Lock(path, "a part").holder() for path in paths if is_wanted(path.parent.name)))


class _Mark:
    """A bucket has no locks, nor have some mounts. A run renews a file there, which tells other machines of it."""

    def __init__(self, settings: Settings) -> None:
        self._output, self._part = Folder(settings.output), settings.part
        self._name = f"{_MARKS}/{settings.part or 'whole'}"
        self._ended = threading.Event()
        self._renewing: threading.Thread | None = None

    def set(self, holder: str) -> str | None:
        """Returns a run that is in the way. A mark of the same name is taken for that of a killed run."""
        self._output.write(self._name, holder)
        self._ended.clear()
        self._renewing = threading.Thread(target=self._renew, args=(holder,), daemon=True)
        self._renewing.start()
        marks = {file.name: file.modified for file in self._output.list(_MARKS)}
        now = marks.pop(self._name, time.time())  # by the bucket's clock
        for name, renewed in marks.items():
            if now - renewed < _MARK_LASTS_SECONDS and not (self._part and self._part.runs_beside(name)):
                return f"the run that renews {name}"
        return None

    def remove(self) -> None:
        if self._renewing:
            self._ended.set()
            self._renewing.join()
            self._renewing = None
            with suppress(StorageError):  # it expires
                self._output.delete(self._name)

    def _renew(self, holder: str) -> None:
        while not self._ended.wait(_MARK_SECONDS):
            with suppress(StorageError):
                self._output.write(self._name, holder)
