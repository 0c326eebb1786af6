"""What lasts from one step of a run to the next: its locks, and its state in the memory's folder."""

import time
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field

from translation_pipeline.corpus.folder import Folder, storing
from translation_pipeline.dispatch.stats import StageStats
from translation_pipeline.errors import SettingsError
from translation_pipeline.locks import Lock
from translation_pipeline.pipeline.scan import ShardScan
from translation_pipeline.pipeline.stages import STAGES
from translation_pipeline.settings import Settings

_FILE = "run.json"  # one is enough, since runs on one memory take turns


class RunState(BaseModel):
    run_id: str
    started_at: datetime = Field(default_factory=lambda: datetime.now(UTC))
    scan: ShardScan = Field(default_factory=ShardScan)
    stats: dict[str, StageStats] = Field(default_factory=lambda: {kind.name: StageStats() for kind in STAGES})
    checked_servers: set[str] = set()
    ran_out_of_time: bool = False

    @classmethod
    def load(cls, settings: Settings, run_id: str) -> Self | None:
        """None unless an earlier step of this very run has left it."""
        with suppress(OSError, ValueError):
            state = cls.model_validate_json((settings.memory_folder / _FILE).read_bytes())
            return state if (state.run_id, state.scan.output) == (run_id, settings.output) else None
        return None

    def save(self, settings: Settings) -> None:
        Folder(str(settings.memory_folder)).write(_FILE, self.model_dump_json())


class RunLock:
    """The output's lock and the memory's, which a run holds from its beginning to its end."""

    def __init__(self, settings: Settings, run_id: str) -> None:
        self.run_id = run_id
        self.holder = f"run {run_id} writing {settings.output}"
        self._timeout = settings.lock_timeout
        self._locks = [Lock(settings.memory_folder / "lock", f"the memory {settings.memory_folder}")]
        if "://" not in settings.output:
            self._locks.insert(0, Lock(Path(settings.output, "_lock"), f"the output {settings.output}"))

    def take(self) -> Self:
        """Waits for any other run. May be called again, like `close`."""
        for lock in (lock for lock in self._locks if lock.descriptor is None):
            with storing(lock.path):
                lock.path.parent.mkdir(parents=True, exist_ok=True)
                if (lock.holder() or "").startswith(f"run {self.run_id} "):
                    raise SettingsError(f"Two corpora of this run share {lock.subject}. Run them one at a time.")
                for pause in lock.waits(self.holder, self._timeout):
                    time.sleep(pause)
        return self

    def close(self) -> None:
        for lock in self._locks:
            lock.release()


def active_run(settings: Settings) -> str | None:
    return Lock(settings.memory_folder / "lock", "the memory").holder()
